package channels

import (
	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

// Channels indexes all channels. It is a [txn.Rules] for the keys that it owns, and for those of [Followed].
type Channels struct {
	core   *txn.Core
	byName btree.Map[wire.Channel, *channel]
	// joined has the channels of each agent that has any.
	joined map[wire.Agent]*btree.Map[wire.Channel, *channel]
	// memberships, posts and bytes are totals over all channels.
	memberships, posts, bytes int
	// applying is set while the ledger has a part of an apply, which may yet be taken back.
	applying bool
}

// Followed returns the kinds of other roles that [Channels.Apply] must be shown, besides the settings.
func Followed() []wire.Kind { return []wire.Kind{wire.KindApply, wire.KindLineup} }

// The topics that requests wait for.
func postsTopic(name wire.Channel) txn.Topic { return txn.Topic("posts/" + name) }
func allTopic(name wire.Channel) txn.Topic   { return txn.Topic("all/" + name) }
func memberTopic(agent wire.Agent) txn.Topic { return txn.Topic("member/" + agent) }

// Apply implements [txn.Rules].
func (x *Channels) Apply(change ledger.Change) {
	switch change.Key.Kind() {
	case wire.KindChannel:
		state := ledger.Is[wire.ChannelState](change.State)
		x.edit(state.Name, func(c *channel) { c.state = unlessRemoved(change, state) })
	case wire.KindLineup:
		lineup := ledger.Is[wire.Lineup](change.State)
		x.edit(lineup.Name, func(c *channel) { c.lineup = unlessRemoved(change, lineup) })
	case wire.KindMember:
		member := ledger.Is[wire.Member](change.State)
		x.edit(member.Channel, func(c *channel) { x.applyMember(c, member, change.Removed) })
	case wire.KindPost:
		p := post{PostHeader: ledger.Is[wire.PostHeader](change.State), size: change.Text().Size}
		x.edit(p.Channel, func(c *channel) { x.applyPost(c, p, change.Removed) })
	case wire.KindApply:
		wasApplying := x.applying
		x.applying = !change.Removed
		if wasApplying {
			x.touchAll()
		}
	case wire.KindSettings:
		x.touchAll()
	default:
	}
}

func unlessRemoved[State any](change ledger.Change, state *State) *State {
	if change.Removed {
		return nil
	}
	return state
}

func (x *Channels) touchAll() {
	for _, name := range x.byName.Keys() {
		x.core.Touch(name.Key())
	}
}

// channel returns an empty one, which is in no index, if there is none of that name.
func (x *Channels) channel(name wire.Channel) *channel {
	if c, ok := x.byName.Get(name); ok {
		return c
	}
	return &channel{name: name, threads: map[thread]*btree.Set[wire.PostNumber]{}}
}

// edit changes a channel, which is indexed for as long as any key is about it.
func (x *Channels) edit(name wire.Channel, change func(*channel)) {
	c := x.channel(name)
	x.memberships, x.posts, x.bytes = x.memberships-c.members.Len(), x.posts-c.posts.Len(), x.bytes-c.bytes
	change(c)
	x.memberships, x.posts, x.bytes = x.memberships+c.members.Len(), x.posts+c.posts.Len(), x.bytes+c.bytes
	if c.state == nil && c.unused() {
		x.byName.Delete(name)
	} else {
		x.byName.Set(name, c)
	}
	x.core.Touch(name.Key())
	x.core.TouchLast(keyExcess)
}

func (x *Channels) applyMember(c *channel, m *wire.Member, removed bool) {
	joined := x.channelsOf(m.Agent)
	x.joined[m.Agent] = joined
	if removed {
		c.members.Delete(m.Agent)
		joined.Delete(c.name)
	} else {
		c.members.Set(m.Agent, m)
		joined.Set(c.name, c)
	}
	if joined.Len() == 0 {
		delete(x.joined, m.Agent)
	}
	x.core.Touch(c.name.MemberKey(m.Agent))
	x.core.Wake(memberTopic(m.Agent), nil)
}

func (x *Channels) channelsOf(agent wire.Agent) *btree.Map[wire.Channel, *channel] {
	if joined := x.joined[agent]; joined != nil {
		return joined
	}
	return &btree.Map[wire.Channel, *channel]{}
}

func (x *Channels) applyPost(c *channel, p post, removed bool) {
	c.remove(p.Number)
	if removed {
		return
	}
	c.add(p)
	x.core.Wake(postsTopic(c.name), nil)
	if p.All {
		x.core.Wake(allTopic(c.name), nil)
	}
	for _, agent := range p.Mentioned {
		x.core.Wake(memberTopic(agent), nil)
	}
}
