//go:build unix

package chaos_test

import (
	"sync"
	"time"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

// The parts in this file, but for the last, follow a script as those of scripts_test.go do.

// drafting is adding, for items that orders and other items are to name. Their titles are their keys.
func (s session) drafting(queue wire.Queue, count int, parent string) (check.Call, []wire.ItemSpec) {
	call := s.adding(queue, count)
	specs := call.Part.Items
	for i := range specs {
		specs[i].Key, specs[i].Parent = specs[i].Title, wire.ItemRef(parent)
	}
	return call, specs
}

// asOperator makes an import an operator's.
func asOperator(call check.Call) check.Call {
	call.Endpoint, call.Agent, call.Session = wire.AdminWorkImport, "", ""
	return call
}

func (s session) order(endpoint wire.Endpoint, key string) check.Call {
	call := s.call(endpoint)
	call.Key = key
	return call
}

func capping(call check.Call, units int64) check.Call {
	call.Change = &wire.ItemChange{MaxSpend: &units}
	return call
}

func (s session) killing(target session) check.Call {
	call := s.call(wire.AgentSessionKill)
	call.Target = target.id
	return call
}

func (a attempt) awaitChildren() {
	call := a.call(wire.WorkWait)
	call.Children = true
	a.insist(call)
}

// finishNext completes the next item of the client's own queue.
func (s session) finishNext() {
	if a := s.next(); a.taken() {
		s.insist(a.call(wire.WorkComplete))
	}
}

// leadTeam splits the one item of an operator's goal among the sessions of another client. A child reaches
// the goal's cap and then fails, the goal is paused and gets stuck, and the lead repairs it.
func leadTeam(hands *client) part {
	return func(c *client) bool {
		c.rest()
		lead, ok := c.open(check.Call{Interval: calmInterval})
		if !ok {
			return false
		}
		defer lead.close(0)
		hand, ok := hands.open(check.Call{Interval: calmInterval, Target: lead.id})
		if !ok {
			return false
		}
		goal := c.unique("goal")
		planned, top := lead.drafting(c.ownQueue(), 1, "")
		planned.Part.Goal = &wire.ItemSpec{Title: goal, Key: goal, MaxSpend: 3}
		c.insist(losing(asOperator(planned)))
		first, last := lead.split(top[0].Key, hands.ownQueue())
		hand.reachCapAndFail(goal)

		c.insist(check.Call{Endpoint: wire.WorkPause, Key: goal})
		hand.next()
		c.insist(lead.order(wire.AgentWorkResume, goal))
		c.insist(check.Call{Endpoint: wire.WorkResume, Key: goal})
		hand.finishNext()

		lead.next().awaitChildren() // It leaves the failure as it is, and so is stuck.
		hands.insist(hand.order(wire.AgentWorkSkip, first))
		c.insist(losing(lead.order(wire.AgentWorkRetry, first)))
		hand.finishNext()
		c.insist(lead.order(wire.AgentWorkSkip, last))
		lead.finishNext()
		hands.insist(hand.killing(lead))
		c.insist(losing(lead.killing(hand)))
		return true
	}
}

// split takes the item with that key, and waits for three children. The second follows the first however
// that ends, and the last needs it done. It also skips a goal that an operator has put beside them.
func (s session) split(key string, queue wire.Queue) (first, last string) {
	own := s.next()
	children, steps := s.drafting(queue, 3, key)
	steps[1].AfterAny = []wire.ItemRef{wire.ItemRef(steps[0].Key)}
	steps[2].After = steps[1].AfterAny
	s.insist(losing(children))

	extra := s.unique("goal")
	imposed, _ := s.drafting(queue, 1, "")
	imposed.Part.Goal = &wire.ItemSpec{Title: extra, Key: extra, Parent: wire.ItemRef(key), MaxSpend: 5}
	s.insist(asOperator(imposed))
	s.insist(capping(s.order(wire.AgentWorkEdit, extra), 6))
	s.insist(s.order(wire.AgentWorkSkip, extra))
	own.awaitChildren()
	return steps[0].Key, steps[2].Key
}

// reachCapAndFail spends all that a goal may, tries to go on, and fails for good once the cap is raised.
func (s session) reachCapAndFail(goal string) {
	stopped := s.next()
	s.insist(losing(stopped.spend()))
	s.insist(stopped.spendMore())
	s.next()
	s.insist(capping(check.Call{Endpoint: wire.WorkEdit, Key: goal}, 100))
	failure := s.next().call(wire.WorkFail)
	failure.Final = true
	s.insist(failure)
}

func (a attempt) spendMore() check.Call {
	call := a.spend()
	call.Key = "more " + call.Key
	return call
}

// runAway spends a hard budget, and tries to go on before that is raised.
func runAway(c *client) bool {
	c.rest()
	s, ok := c.open(check.Call{Interval: calmInterval})
	if !ok {
		return false
	}
	defer s.close(0)
	allow := func(units int64) *wire.Budget {
		return c.insist(check.Call{Endpoint: wire.BudgetSet, Agent: c.agent, Units: units, Hard: true}).Reply.Budget
	}
	budget := allow(wire.MaxUnits)
	if budget == nil {
		return false
	}
	allow(budget.Spent + 3)
	c.insist(s.adding(c.ownQueue(), 1))
	stopped := s.next()
	c.insist(stopped.spend())
	c.insist(stopped.spendMore())
	allow(wire.MaxUnits)
	s.finishNext()
	return true
}

// shareFiles has three sessions ask a queue that runs two for four items, of which the first two overlap. The
// third session then waits in line for what those need, so that leases refuses to pass it from one to the other.
func shareFiles(c *client) bool {
	c.rest()
	sessions := c.openCalm(3)
	if sessions == nil {
		return false
	}
	defer closeAll(sessions)
	c.insist(check.Call{Endpoint: wire.QueueSet, Queue: c.ownQueue(), Units: 2})
	added := sessions[0].adding(c.ownQueue(), 4)
	added.Part.Items[0].Leases = []wire.ItemLease{{Resource: "desk/a"}}
	added.Part.Items[1].Leases = []wire.ItemLease{{Resource: "desk"}}
	c.insist(added)
	holder := sessions[0].next()
	sessions[1].next()
	sessions[2].next()
	sessions[1].finishNext()
	sessions[1].finishNext()

	var waiter sync.WaitGroup
	waiter.Go(func() {
		wanted := sessions[2].call(wire.LeaseAcquire)
		wanted.Resource, wanted.Wait = "desk", time.Second
		c.send(wanted, -1)
		sessions[2].close(0)
	})
	completion := holder.call(wire.WorkComplete)
	completion.Queue = c.ownQueue()
	c.insist(completion)
	waiter.Wait()
	var next attempt
	c.eventually("an item has its resources", func() bool {
		next, _ = sessions[0].take(c.ownQueue(), idleWait)
		return next.taken()
	})
	c.insist(next.call(wire.WorkComplete))
	return c.watcher.sawRefusal()
}

// tinker waits in line for the resources of the planner's items, and keeps them for a moment.
func tinker(c *client) bool {
	c.sleep(between(c.random, 200*time.Millisecond, 800*time.Millisecond))
	s, ok := c.open(check.Call{Interval: calmInterval})
	if ok {
		c.try(s.wanting(c.anyKind(), bench, idleWait))
		s.close(0)
	}
	return ok
}
