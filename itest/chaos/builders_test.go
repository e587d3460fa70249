//go:build unix

package chaos_test

import (
	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

// mortal is a session that beats, and now and then dies in the middle of what it does.
type mortal struct {
	session
	stop func()
	// silent is set once it has stopped beating. It must then be left for the sweeper.
	silent bool
}

func (c *client) openMortal() (*mortal, bool) {
	s, ok := c.open(check.Call{Interval: usualInterval})
	if !ok {
		return nil, false
	}
	return &mortal{session: s, stop: s.keepAlive()}, true
}

// survives rolls the dice. The session may crash, or fall silent for good, or stall
// until it has been abandoned and then go on as if it had not.
func (m *mortal) survives() bool {
	if m.closing.Load() {
		return true
	}
	switch m.random.IntN(60) {
	case 0, 1:
		m.close(1)
		return false
	case 2, 3:
		m.stop()
		m.silent = true
		return false
	case 4:
		m.stop()
		m.awaitEnding()
	}
	return true
}

// do makes a call if the session lives that long, and reports whether it was acknowledged.
// Half of its calls it repeats until they are answered, and the others it may leave in doubt.
func (m *mortal) do(call check.Call) (check.Call, bool) {
	switch {
	case !m.survives():
		return call, false
	case m.random.IntN(2) == 0:
		call = m.try(call)
	default:
		call = m.insist(call)
	}
	return call, call.OK()
}

func (m *mortal) leave() {
	m.stop()
	if !m.silent {
		m.close(0)
	}
}

// build is one session that works on a few items. Its budget is never used up, and counts what it spends.
func build(c *client) (built bool) {
	c.insist(check.Call{Endpoint: wire.BudgetSet, Agent: c.agent, Units: wire.MaxUnits})
	m, ok := c.openMortal()
	if !ok {
		return false
	}
	defer m.leave()
	var a attempt
	for turns := 0; ok && turns < 5 && !c.drained.Load(); turns++ {
		if !a.taken() {
			var call check.Call
			a, call = m.take(jobs, idleWait)
			ok = call.OK()
		}
		if a.taken() {
			a, ok = m.workOn(a, turns < 4 && m.random.IntN(2) == 0)
			built = built || ok
		}
	}
	return built
}

// workOn reads back what is unknown, and then does what is left. It returns any
// attempt that its completion took, and whether the session can go on.
func (m *mortal) workOn(a attempt, andTake bool) (next attempt, ok bool) {
	var calls []check.Call
	for _, effect := range a.effects {
		if effect.State == wire.EffectUnknown {
			calls = append(calls, a.settle(effect.Key))
		}
	}
	for _, call := range append(calls, a.note(""), a.spend()) {
		if _, ok := m.do(call); !ok {
			return next, false
		}
	}
	begun, ok := m.do(a.begin(publish))
	if !ok || !m.survives() {
		return next, false
	}
	if a.act(begun) {
		if _, ok := m.do(a.settle(publish)); !ok {
			return next, false
		}
	}
	ending := wire.WorkComplete
	if m.random.IntN(6) == 0 {
		ending = oneOf(m.random, wire.WorkFail, wire.WorkRelease)
	}
	call := a.call(ending)
	if ending == wire.WorkComplete && andTake {
		call.Queue = jobs
	}
	call, ok = m.do(call)
	if taken := call.Reply.Next; taken != nil {
		next = attempt{a.session, taken.Item.ID, taken.Attempt.Fence, taken.Effects}
	}
	return next, ok
}
