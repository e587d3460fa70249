package leases

import (
	"testing"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

func TestABusyLedgerPutsItsCheckpointOffButNotForEver(t *testing.T) {
	k := &checkpointer{term: &term{writer: &writer{}}}
	for _, c := range []struct {
		facts     wire.Fence
		busy, due bool
	}{
		{facts: 50_000},
		{facts: 50_001, due: true},
		{facts: 200_000, busy: true},
		{facts: 201_000, busy: true, due: true},
	} {
		if due := k.due(standing{Position: ledger.Position{N: c.facts}}, c.busy); due != c.due {
			t.Errorf("after %d facts, and busy: %v, it is due: %v", c.facts, c.busy, due)
		}
	}
}
