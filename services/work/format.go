package work

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

// upgraded must hold for any commit with a kind or a field that an older leases would refuse.
func (b *backlog) upgraded() bool { return b.leasesFormat >= ledger.TeamsFormat }

func (b *backlog) checkUpgraded() error {
	if !b.upgraded() {
		return txn.ErrNotUpgraded
	}
	return nil
}

// checkFormat is [backlog.checkUpgraded] if the item needs that.
func (b *backlog) checkFormat(item *wire.Item) error {
	if ledger.ItemFormat(item) == ledger.FirstFormat {
		return nil
	}
	return b.checkUpgraded()
}

func (b *backlog) applyRole(c ledger.Change) {
	if granted := ledger.Is[wire.Role](c.State); granted.Service == wire.ServiceLeases && !c.Removed {
		b.leasesFormat = granted.Format
		b.touchUnraised()
	}
}
