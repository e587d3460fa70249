package txn

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// ErrNotUpgraded refuses what an older leases could not store.
var ErrNotUpgraded = wire.Errorf(wire.CodeConflict,
	"the copy that serves leases is too old to store that; upgrade every copy of the mesh first")

// CheckUpgraded returns [ErrNotUpgraded] unless leases can store [ledger.TeamsFormat].
func (c *Core) CheckUpgraded() error {
	var leases *wire.Role
	c.Read(func(state *ledger.State) {
		leases = ledger.As[wire.Role](state.Get(wire.KindRole.Key(string(wire.ServiceLeases))))
	})
	if leases == nil || leases.Format < ledger.TeamsFormat {
		return ErrNotUpgraded
	}
	return nil
}
