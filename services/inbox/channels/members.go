package channels

import (
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

// newMember returns one whose place is at the end.
func (c *channel) newMember(agent wire.Agent, now time.Time) *wire.Member {
	return &wire.Member{Channel: c.name, Agent: agent, JoinedAt: now, Place: c.last(), MentionPlace: c.last()}
}

func (x *Channels) join(tx *txn.Tx, name wire.Channel, agent wire.Agent) (wire.MemberReply, error) {
	c := x.channel(name)
	m := c.newMember(agent, tx.Now)
	m.Declared = c.lineup != nil && slices.Contains(c.lineup.Members, agent)
	switch old := c.member(agent); {
	case old != nil:
		return wire.MemberReply{Member: *old}, nil
	case x.channelsOf(agent).Len() >= wire.MaxAgentChannels:
		return wire.MemberReply{}, wire.Errorf(wire.CodeFull,
			"agent %q is in %d channels, and may join no more than %d; leave one with: muster channel leave NAME",
			agent, x.channelsOf(agent).Len(), wire.MaxAgentChannels)
	case x.memberships >= wire.MaxMemberships:
		return wire.MemberReply{}, wire.Errorf(wire.CodeFull,
			"the fleet's channels have %d members together, and the limit is %d; see: muster channel ls",
			x.memberships, wire.MaxMemberships)
	}
	changes, err := x.opening(c)
	if err != nil {
		return wire.MemberReply{}, err
	}
	changes = slices.Insert(changes, 0, memberChange(wire.FactMemberJoined, m))
	return wire.MemberReply{Member: *m}, tx.Commit(changes...)
}

func (x *Channels) leave(tx *txn.Tx, name wire.Channel, agent wire.Agent) (wire.MemberReply, error) {
	m := x.channel(name).member(agent)
	if m == nil {
		return wire.MemberReply{}, wire.Errorf(wire.CodeNotFound,
			"agent %q is not a member of channel %s; see: muster channel ls --agent %[1]s", agent, name)
	}
	return wire.MemberReply{Member: *m}, tx.Commit(memberChange(wire.FactMemberLeft, m))
}
