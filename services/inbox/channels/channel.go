package channels

import (
	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/wire"
)

// post is one that is kept. Its text is in the ledger.
type post struct {
	*wire.PostHeader
	size int
}

// thread selects posts by their writer, and by whom they mention.
type thread struct{ from, to wire.Agent }

// These stand in a thread where an agent would, and are no agent's name.
const (
	anyone   wire.Agent = "*"
	everyone wire.Agent = "@all"
)

func (p post) threads() []thread {
	threads := []thread{{p.From, anyone}}
	for _, to := range mentioned(p.PostHeader) {
		threads = append(threads, thread{p.From, to}, thread{anyone, to})
	}
	return threads
}

// mentioned returns whom a post mentions, as threads have them.
func mentioned(p *wire.PostHeader) []wire.Agent {
	if p.All {
		return append([]wire.Agent{everyone}, p.Mentioned...)
	}
	return p.Mentioned
}

// channel is all the keys of one. Their states are shared with replies, and never changed.
type channel struct {
	name    wire.Channel
	state   *wire.ChannelState
	lineup  *wire.Lineup
	members btree.Map[wire.Agent, *wire.Member]
	posts   btree.Map[wire.PostNumber, post]
	bytes   int
	// threads has no empty set.
	threads map[thread]*btree.Set[wire.PostNumber]
}

func (c *channel) unused() bool { return c.lineup == nil && c.members.Len()+c.posts.Len() == 0 }

// stored returns a copy of its state, or what that is at first.
func (c *channel) stored() wire.ChannelState {
	if c.state == nil {
		return wire.ChannelState{Name: c.name}
	}
	return *c.state
}

// member returns nil if the agent is none.
func (c *channel) member(agent wire.Agent) *wire.Member {
	m, _ := c.members.Get(agent)
	return m
}

// last returns the number of the newest post, even if that has aged out.
func (c *channel) last() wire.PostNumber {
	if n, _, ok := c.posts.Max(); ok {
		return n
	}
	return c.stored().Emptied
}

// forgotten returns the number up to which posts have aged out.
func (c *channel) forgotten() wire.PostNumber {
	if n, _, ok := c.posts.Min(); ok {
		return n - 1
	}
	return c.stored().Emptied
}

// thread returns a set that must not be changed.
func (c *channel) thread(t thread) *btree.Set[wire.PostNumber] {
	if numbers := c.threads[t]; numbers != nil {
		return numbers
	}
	return &btree.Set[wire.PostNumber]{}
}

func (c *channel) add(p post) {
	c.posts.Set(p.Number, p)
	c.bytes += p.size
	for _, t := range p.threads() {
		c.threads[t] = c.thread(t)
		c.threads[t].Insert(p.Number)
	}
}

func (c *channel) remove(n wire.PostNumber) {
	p, ok := c.posts.Delete(n)
	if !ok {
		return
	}
	c.bytes -= p.size
	for _, t := range p.threads() {
		c.thread(t).Delete(n)
		if c.thread(t).Len() == 0 {
			delete(c.threads, t)
		}
	}
}
