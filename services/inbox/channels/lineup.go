package channels

import (
	"cmp"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

// revision returns that of the channel's lineup, or 0 if it has none.
func (c *channel) revision() wire.Fence {
	if c.lineup == nil {
		return 0
	}
	return c.lineup.Revision
}

// matchLineup adds the members that a fleet file declares, and removes those that it no longer does. It may take
// several commits. The revision is noted last, so a holder that follows a crash finishes it before any request.
func (c *channel) matchLineup(tx *txn.Tx) error {
	declared := map[wire.Agent]bool{}
	if c.lineup != nil {
		for _, agent := range c.lineup.Members {
			declared[agent] = true
			if err := c.declare(tx, agent); err != nil {
				return err
			}
		}
	}
	for _, m := range c.members.Values() {
		if m.Declared && !declared[m.Agent] {
			if err := tx.Commit(memberChange(wire.FactMemberLeft, m)); err != nil {
				return err
			}
		}
	}
	state := c.stored()
	state.Lineup = c.revision()
	return tx.Commit(channelChange(wire.FactChannelUpdated, state))
}

// declare makes an agent a member by a fleet file. One that had joined by hand keeps its place.
func (c *channel) declare(tx *txn.Tx, agent wire.Agent) error {
	m := *cmp.Or(c.member(agent), c.newMember(agent, tx.Now))
	if m.Declared {
		return nil
	}
	m.Declared = true
	return tx.Commit(memberChange(wire.FactMemberJoined, &m))
}
