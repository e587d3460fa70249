package ledger

import "github.com/muster/muster/pkg/wire"

// A fleet has one floor once it has removed a record. It is written in the commit of each removal.
const (
	KindFloor    wire.Kind     = "floor"
	KeyFloor     wire.Key      = "floor/record"
	FactFloorSet wire.FactType = "floor.set"
)

// Floor is the highest version that a removed record has had. Every new record starts above it, so no version of a
// resource repeats, though nothing is kept of each record that was removed.
type Floor struct {
	Version uint64 `json:"version"`
}
