package channels

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

// keyExcess is tended like a key, but is in no ledger.
const keyExcess wire.Key = "excess"

// Tend implements [txn.Rules], and ignores a key that is not its own. A commit touches its channel again, so each call
// need take only one step.
func (x *Channels) Tend(tx *txn.Tx, key wire.Key) error {
	_, id, _ := strings.Cut(string(key), "/")
	name, agent, _ := strings.Cut(id, "/")
	switch {
	case key == keyExcess:
		return x.shed(tx)
	case key.Kind() == wire.KindChannel:
		return x.tendChannel(tx, x.channel(wire.Channel(name)))
	case key.Kind() == wire.KindMember:
		return x.tendMember(tx, x.channel(wire.Channel(name)), wire.Agent(agent))
	default:
		return nil
	}
}

func (x *Channels) tendChannel(tx *txn.Tx, c *channel) error {
	x.core.TendAt(c.name.Key(), time.Time{})
	if c.stored().Lineup != c.revision() && !x.applying {
		return c.matchLineup(tx)
	}
	if _, oldest, ok := c.posts.Min(); ok {
		until := oldest.At.Add(x.core.Settings().Retention.Duration())
		if c.posts.Len() > wire.KeptChannelPosts || !tx.Now.Before(until) {
			return c.forgetOldest(tx)
		}
		x.core.TendAt(c.name.Key(), until)
	}
	if c.state != nil && c.unused() {
		return tx.Commit(channelChange(wire.FactChannelForgotten, *c.state))
	}
	return nil
}

func (c *channel) forgetOldest(tx *txn.Tx) error {
	_, oldest, _ := c.posts.Min()
	forgotten := postChange(wire.FactPostForgotten, oldest.PostHeader)
	if c.posts.Len() > 1 {
		return tx.Commit(forgotten)
	}
	state := c.stored()
	state.Emptied = oldest.Number
	return tx.Commit(forgotten, channelChange(wire.FactChannelUpdated, state))
}

// shed forgets a post while the fleet has too many. It is of the largest channel, so a busy one costs no quiet one any.
// While there are too many channels it is of a deserted one, or an agent could use them all up by posting and leaving.
func (x *Channels) shed(tx *txn.Tx) error {
	var from *channel
	switch {
	case x.bytes > wire.KeptPostBytes:
		from = x.largest(func(c *channel) int { return c.bytes })
	case x.posts > wire.KeptPosts:
		from = x.largest(func(c *channel) int { return c.posts.Len() })
	case x.byName.Len() > wire.MaxChannels:
		from = x.longestDeserted()
	}
	if from == nil {
		return nil
	}
	return from.forgetOldest(tx)
}

func (x *Channels) largest(size func(*channel) int) *channel {
	return slices.MaxFunc(x.byName.Values(), func(a, b *channel) int { return cmp.Compare(size(a), size(b)) })
}

// longestDeserted returns, of the channels that have nothing but posts, the one that has been quiet longest, or nil.
func (x *Channels) longestDeserted() (found *channel) {
	var since time.Time
	for _, c := range x.byName.Values() {
		_, newest, ok := c.posts.Max()
		if ok && c.members.Len() == 0 && c.lineup == nil && (found == nil || newest.At.Before(since)) {
			found, since = c, newest.At
		}
	}
	return found
}

// tendMember tells the agent's other sessions when a hold on its posts has lapsed.
func (x *Channels) tendMember(tx *txn.Tx, c *channel, agent wire.Agent) error {
	key := c.name.MemberKey(agent)
	x.core.TendAt(key, time.Time{})
	switch m := c.member(agent); {
	case m == nil:
	case m.MentionPlace > c.last(): // Only a repair loses the newest posts, and the next ones take their numbers.
		mended := *m
		mended.Place, mended.MentionPlace = min(m.Place, c.last()), c.last()
		mended.Given, mended.Unmarked = nil, wire.PostExtent{}
		return tx.Commit(memberChange(wire.FactMemberMoved, &mended))
	case m.Given == nil || m.Given.Until.IsZero():
	case tx.Now.Before(m.Given.Until):
		x.core.TendAt(key, m.Given.Until)
	default:
		x.core.Wake(memberTopic(agent), nil)
	}
	return nil
}
