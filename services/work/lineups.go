package work

import (
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/declared"
)

func lineupChange(fact wire.FactType, lineup *wire.Lineup) ledger.Change {
	return ledger.Change{
		Type: fact, Key: wire.KindLineup.Key(string(lineup.Name)), State: ledger.Of(lineup),
		Removed: fact == wire.FactLineupRemoved,
	}
}

func (b *backlog) applyLineup(c ledger.Change) {
	lineup := ledger.Is[wire.Lineup](c.State)
	b.lineups.Set(lineup.Name, lineup)
	if c.Removed {
		b.lineups.Delete(lineup.Name)
	}
}

// admitChannels refuses a declaration with which all fleet files together would pass the limits on channels.
func (b *backlog) admitChannels(tx *txn.Tx, owner wire.Owner, entries []wire.Declared) error {
	var channels, members int
	for _, entry := range entries {
		if entry.Channel != nil {
			channels, members = channels+1, members+len(entry.Channel.Members)
		}
	}
	if channels == 0 {
		return nil
	}
	for _, lineup := range b.lineups.Values() {
		if lineup.Owner != owner {
			channels, members = channels+1, members+len(lineup.Members)
		}
	}
	if channels > wire.MaxChannels || members > wire.MaxMemberships {
		return wire.Errorf(wire.CodeFull,
			"the fleet's files would declare %d channels with %d members together, and the limits are %d and %d",
			channels, members, wire.MaxChannels, wire.MaxMemberships)
	}
	return tx.Confirm() // Who has left a channel is inbox's to say.
}

func (c *comparison) compareChannel(spec *wire.ChannelSpec) error {
	want := wire.ChannelSpec{Name: spec.Name, Members: slices.Compact(slices.Sorted(slices.Values(spec.Members)))}
	var have *declared.Entry[wire.ChannelSpec]
	if old, ok := c.lineups.Get(want.Name); ok {
		have = declared.Of(wire.ChannelSpec{Name: old.Name, Members: c.stillMembers(old)}, old.Owner)
	}
	changed, err := differs(c, wire.KindChannel, want.Name, have, want)
	if changed {
		lineup := &wire.Lineup{ChannelSpec: want, Owner: c.owner, Revision: c.tx.Fence()}
		c.changes = append(c.changes, lineupChange(wire.FactLineupSet, lineup))
	}
	return err
}

// stillMembers returns those of a lineup that have not left. Until inbox has matched it, none can have.
func (b *backlog) stillMembers(lineup *wire.Lineup) []wire.Agent {
	members := slices.Clone(lineup.Members)
	b.core.Read(func(state *ledger.State) {
		channel := ledger.As[wire.ChannelState](state.Get(lineup.Name.Key()))
		if channel != nil && channel.Lineup == lineup.Revision {
			members = slices.DeleteFunc(members, func(agent wire.Agent) bool {
				return state.Get(lineup.Name.MemberKey(agent)) == nil
			})
		}
	})
	return members
}
