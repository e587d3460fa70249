package base

import (
	"errors"

	"github.com/muster/muster/pkg/wire"
)

// ParseItemRef reads an item's id, its key or the end of its id.
func ParseItemRef(s string) (wire.ItemRef, error) {
	if s == "" {
		return "", errors.New("the item's name is empty; find its id with: muster work ls")
	}
	return wire.ItemRef(s), nil
}
