package work

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// intake is what a new holder of the role needs to know of the last.
type intake struct {
	// Life is the one in which the items were last served. In any other, they have been restored.
	Life wire.Life `json:"life"`
	// From is the first serial of an import that is not yet whole, or 0.
	From uint64 `json:"from,omitzero"`
}

var (
	kindIntake = ledger.Private[intake]("intake")
	keyIntake  = kindIntake.Key("work")
)

const factIntakeMarked wire.FactType = "intake.marked"
