//go:build unix

package chaos_test

import (
	"sync"
	"time"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

const (
	lounge   wire.Channel = "lounge"
	proofs   wire.Channel = "proofs"
	firehose wire.Channel = "firehose"
	laggard  wire.Agent   = "laggard"

	// overflowingRun is the length from which a run sends the firehose more than it keeps.
	overflowingRun = 30 * time.Second
)

// memberships are all made before the first post, and last.
var memberships = []struct {
	agent   wire.Agent
	channel wire.Channel
}{{"talker", lounge}, {"chatter", lounge}, {"proofreader", proofs}, {laggard, firehose}}

func (c *client) joinChannels() {
	for _, m := range memberships {
		c.insist(check.Call{Endpoint: wire.AdminChannelJoin, Channel: m.channel, Agent: m.agent})
	}
}

// announcing returns the call that posts as the operator, whom no rate stops.
func (c *client) announcing(channel wire.Channel, mention string) check.Call {
	return check.Call{Endpoint: wire.AdminChannelPost, Channel: channel, Text: c.unique(check.Confidential) + mention}
}

func (s session) peeking(query wire.UnreadQuery) check.Call {
	call := s.call(wire.ChannelUnread)
	call.Unread = query
	return call
}

// marking returns the call that marks all that another was given. It has no marks if that was nothing.
func (s session) marking(given check.Call) check.Call {
	call := s.call(wire.ChannelMark)
	call.Marks = wire.Unread{Posts: given.Reply.Posts, Lost: given.Reply.Lost}.Marks()
	return call
}

// readPosts takes a few posts and marks them, and reports whether the session can go on.
func (m *mortal) readPosts() bool {
	peek := m.peeking(wire.UnreadQuery{
		Limit: 1 + m.random.IntN(4), Mentions: m.random.IntN(4) == 0, WhileLive: m.random.IntN(2) == 0,
	})
	peek.Wait = idleWait
	given, ok := m.do(peek)
	if mark := m.marking(given); ok && len(mark.Marks) > 0 {
		_, ok = m.do(mark)
	}
	return ok
}

// talk is one session that reads and writes in turn. It pauses so that a long run stays within its agent's rate.
func talk(c *client) (talked bool) {
	m, ok := c.openMortal()
	if !ok {
		return false
	}
	defer m.leave()
	for turns := 0; ok && turns < 4 && m.readPosts(); turns++ {
		post := m.call(wire.ChannelPost)
		post.Channel, post.Text = lounge, m.unique(check.Confidential)
		if m.random.IntN(8) == 0 {
			post.Text += oneOf(m.random, " @all", " @talker", " @chatter")
		}
		_, ok = m.do(post)
		talked = talked || ok
		m.sleep(10 * pace)
	}
	return talked
}

// proofread has three posts written, of which the last is a mention. One session dies having been given the first two.
// The next reads the mention ahead of them, and then the rest.
func proofread(c *client) bool {
	c.rest()
	for _, mention := range []string{"", "", " @" + string(c.agent)} {
		c.insist(losing(c.announcing(proofs, mention)))
	}
	for _, queries := range [][]wire.UnreadQuery{{{Limit: 2}}, {{Mentions: true}, {}}} {
		s, ok := c.open(check.Call{Interval: calmInterval})
		if !ok {
			return false
		}
		for _, query := range queries {
			if given := c.insist(losing(s.peeking(query))); query.Limit == 0 {
				c.insist(losing(s.marking(given)))
			}
		}
		s.close(0)
	}
	return true
}

// overflow sends the firehose more than it keeps, and more than the laggard reads meanwhile.
func (c *client) overflow() {
	const senders, posts = 16, wire.KeptChannelPosts * 6 / 5
	var group sync.WaitGroup
	for range senders {
		group.Go(func() {
			for sent := 0; sent < posts/senders && c.sleep(pace); sent++ {
				c.send(c.announcing(firehose, ""), -1)
			}
		})
	}
	group.Wait()
}

// lag is one session that reads once.
func lag(c *client) bool {
	c.rest()
	m, ok := c.openMortal()
	if !ok {
		return false
	}
	defer m.leave()
	return m.readPosts()
}

// catchUp has each member read all that is left. No other session may be live.
func (r *run) catchUp() {
	c := r.connect("reader")
	for _, m := range memberships {
		c.agent = m.agent
		s, ok := c.open(check.Call{Interval: calmInterval})
		if !ok {
			continue // The checkers say what it has missed.
		}
		r.until("a member has read everything", func() bool {
			mark := s.marking(c.insist(s.peeking(wire.UnreadQuery{Limit: wire.MaxListLimit})))
			return len(mark.Marks) == 0 || !c.insist(mark).OK()
		})
		s.close(0)
	}
}
