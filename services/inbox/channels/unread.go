package channels

import (
	"cmp"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

// defaultLimit is that of a request for posts that gives none.
const defaultLimit = 100

// offer is what a session could be given now.
type offer struct {
	// posts is oldest first, and has more than the limit if there are.
	posts []post
	lost  []wire.Loss
	// more is set if channels were left out.
	more bool
	// topics are woken when there may be something more.
	topics []txn.Topic
}

func (o *offer) empty() bool { return len(o.posts)+len(o.lost) == 0 }

// offer takes from no more channels than one commit, and one mark, can hold.
func (x *Channels) offer(tx *txn.Tx, q wire.UnreadQuery) (o offer) {
	agent, taken := tx.Actor.Agent, 0
	o.topics = []txn.Topic{memberTopic(agent)}
	for _, c := range x.channelsOf(agent).Values() {
		m := c.member(agent)
		if x.heldByAnother(m.Given, tx.Actor.ID, tx.Now) {
			o.topics = append(o.topics, txn.SessionTopic(m.Given.Session))
			continue
		}
		own := c.offer(m, q)
		o.topics = append(o.topics, own.topics...)
		switch {
		case own.empty():
		case taken == wire.MaxAgentChannels:
			o.more = true
		default:
			taken++
			o.posts, o.lost = append(o.posts, own.posts...), append(o.lost, own.lost...)
		}
	}
	slices.SortStableFunc(o.posts, func(a, b post) int { return a.At.Compare(b.At) })
	return o
}

func (c *channel) offer(m *wire.Member, q wire.UnreadQuery) (o offer) {
	posts, topic := c.mentions(m.Agent, m.MentionPlace), allTopic(c.name)
	if !q.Mentions {
		posts, topic = c.unread(m), postsTopic(c.name)
		if lost := c.settled(*m).Lost; lost > m.Told {
			o.lost = []wire.Loss{{Channel: c.name, Count: lost - m.Told, Total: lost}}
		}
	}
	o.topics = []txn.Topic{topic}
	for p := range posts {
		o.posts = append(o.posts, p)
		if len(o.posts) > q.Limit {
			break
		}
	}
	return o
}

// Waiting reports whether the asker could be given posts or losses now, and what is woken when that may have changed.
func (x *Channels) Waiting(tx *txn.Tx) (bool, []txn.Topic) {
	o := x.offer(tx, wire.UnreadQuery{})
	return !o.empty(), o.topics
}

func (x *Channels) give(tx *txn.Tx, r *wire.UnreadRequest) (wire.Unread, error) {
	q := r.UnreadQuery
	q.Limit = cmp.Or(q.Limit, defaultLimit)
	o := x.offer(tx, q)
	if o.empty() {
		tx.Park(r.Wait, o.topics...)
		return wire.Unread{}, nil
	}
	posts, err := x.withTexts(tx, o.posts[:min(len(o.posts), q.Limit)])
	if err != nil {
		return wire.Unread{}, err
	}
	reply := wire.Unread{Posts: posts, Lost: o.lost, More: o.more || len(posts) < len(o.posts)}
	var changes []ledger.Change
	holders := map[wire.Channel]*wire.Member{}
	for _, mark := range reply.Marks() {
		before := x.channel(mark.Channel).member(tx.Actor.Agent)
		holders[mark.Channel] = holding(*before, newGiven(tx, q, mark.Posts))
		if after := holders[mark.Channel]; before.Given == nil || *before.Given != *after.Given {
			changes = append(changes, memberChange(wire.FactMemberGiven, after))
		}
	}
	for i := range posts {
		posts[i].Redelivery = covers(holders[posts[i].Channel].Unmarked, &posts[i].PostHeader, tx.Actor.Agent)
	}
	return reply, commitAny(tx, changes)
}

func (x *Channels) mark(tx *txn.Tx, r *wire.MarkRequest) (wire.EmptyReply, error) {
	var changes []ledger.Change
	for _, mark := range r.Marks {
		c := x.channel(mark.Channel)
		before := c.member(tx.Actor.Agent)
		if before == nil {
			continue
		}
		after, err := c.marked(before, mark)
		if err != nil {
			return wire.EmptyReply{}, err
		}
		if after != *before {
			changes = append(changes, memberChange(wire.FactMemberMoved, &after))
		}
	}
	return wire.EmptyReply{}, commitAny(tx, changes)
}

func commitAny(tx *txn.Tx, changes []ledger.Change) error {
	if len(changes) == 0 {
		return nil
	}
	return tx.Commit(changes...)
}
