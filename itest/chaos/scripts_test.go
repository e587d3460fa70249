//go:build unix

package chaos_test

import (
	"time"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

// The parts in this file follow a script, on a queue of their own, in sessions that only they end.
// They repeat each call until it is answered, so every turn leaves the same evidence, whatever
// faults it meets. They also ask for what must be refused, and leave the answers to the checkers.

// rest keeps the scripts from taking the machine.
func (c *client) rest() { c.sleep(between(c.random, 0, 300*time.Millisecond)) }

func (c *client) ownQueue() wire.Queue { return wire.Queue(c.agent) }

// next takes an item from the client's own queue.
func (s session) next() attempt {
	a, _ := s.take(s.ownQueue(), 0)
	return a
}

// handOver crashes between an action and its receipt, and finishes the item in another session.
func handOver(c *client) bool {
	c.rest()
	first, ok := c.open(check.Call{Interval: calmInterval})
	if !ok {
		return false
	}
	c.insist(first.adding(c.ownQueue(), 1))
	dead := first.next()
	if dead.taken() {
		c.insist(dead.note(""))
		c.insist(dead.spend())
		dead.act(c.insist(losing(dead.begin(publish))))
	}
	first.close(1)

	second, ok := c.open(check.Call{Interval: calmInterval})
	if !ok {
		return false
	}
	defer second.close(0)
	heir := second.next()
	if !dead.taken() || !heir.taken() {
		return true
	}
	c.insist(heir.call(wire.WorkComplete))
	heir.perform("announce")
	c.insist(heir.settle(publish))
	heir.perform(publish)
	c.insist(heir.spend())
	c.insist(dead.call(wire.WorkComplete))
	c.insist(heir.call(wire.WorkRelease))
	if last := second.next(); last.taken() {
		c.insist(heir.note(""))
		c.insist(losing(last.call(wire.WorkComplete)))
	}
	return true
}

// revise has one revision approved, and tries to act on another before that is approved too.
func revise(c *client) bool {
	c.rest()
	s, ok := c.open(check.Call{Interval: calmInterval})
	if !ok {
		return false
	}
	defer s.close(0)
	c.insist(s.adding(c.ownQueue(), 1))
	a := s.next()
	passGate := func(revision, other wire.Revision) {
		wait := a.call(wire.WorkWait)
		wait.Revision = revision
		c.insist(wait)
		c.insist(check.Call{Endpoint: wire.WorkApprove, Item: a.item, Revision: other})
		c.insist(losing(check.Call{Endpoint: wire.WorkApprove, Item: a.item, Revision: revision}))
		a = s.next()
	}
	if a.taken() {
		passGate("first", "second")
	}
	if a.taken() {
		c.insist(a.note("second"))
		a.perform(publish)
		passGate("second", "first")
	}
	if a.taken() {
		a.perform(publish)
		c.insist(a.call(wire.WorkComplete))
	}
	return true
}

// overspend uses its budget up on one item, and asks for another before the budget is raised.
func overspend(c *client) bool {
	c.rest()
	s, ok := c.open(check.Call{Interval: calmInterval})
	if !ok {
		return false
	}
	defer s.close(0)
	allow := func(units int64) check.Call {
		return c.insist(check.Call{Endpoint: wire.BudgetSet, Agent: c.agent, Units: units})
	}
	budget := allow(0).Reply.Budget
	if budget == nil {
		return false
	}
	c.insist(s.adding(c.ownQueue(), 2))
	for _, units := range []int64{budget.Spent + 4, wire.MaxUnits} { // A spend is 3, and an item costs 1.
		allow(units)
		if a := s.next(); a.taken() {
			c.insist(losing(a.spend()))
			c.insist(a.spend())
			c.insist(a.call(wire.WorkComplete))
		}
		s.next()
	}
	return true
}

// writeToSelf sends two messages, of which the first is overdue at once. One session dies having been
// given that, and one having accepted it. A third answers both, each twice, and reads the replies.
func writeToSelf(c *client) bool {
	c.rest()
	for turn := range 3 {
		s, ok := c.open(check.Call{Interval: calmInterval})
		if !ok {
			return false
		}
		if turn == 0 {
			c.insist(losing(s.sending(c.agent, 1)))
			c.insist(s.sending(c.agent, 0))
		}
		letter := c.insist(s.call(wire.InboxReceive)).Reply.Message
		if turn == 1 && letter != nil {
			c.insist(s.about(letter, wire.InboxAccept))
		}
		for turn == 2 && letter != nil {
			if letter.FYI {
				c.insist(s.about(letter, wire.InboxClose))
			} else {
				c.insist(losing(s.answering(letter)))
				c.insist(s.answering(letter))
			}
			letter = c.insist(s.call(wire.InboxReceive)).Reply.Message
		}
		s.close(0)
	}
	return true
}
