package link

import (
	"fmt"

	"github.com/muster/muster/pkg/wire"
)

// Ordered adds to an error who ordered a retirement, and why.
func Ordered(retired error, order *wire.Retirement) error {
	if order.By != "" {
		retired = fmt.Errorf("%w by %q", retired, order.By)
	}
	if order.Note != "" {
		retired = fmt.Errorf("%w (%q)", retired, order.Note)
	}
	return retired
}
