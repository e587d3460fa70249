//go:build unix

package chaos_test

import (
	"time"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

// part is one turn of what a client does. It reports whether the turn went as
// intended, and so left the evidence that it is there for.
type part func(*client) bool

// work is one session that contends for overlapping paths, and writes, reads and removes
// records under them, now and then with a fence that it has given up.
func work(c *client) bool {
	s, ok := c.open(check.Call{Interval: usualInterval})
	if !ok {
		return false
	}
	stop, wrote := s.keepAlive(), false
	for range 1 + c.random.IntN(6) {
		resource := oneOf[wire.Resource](c.random, "src", "src/a", "src/a/x", "src/b", "src/b/y", "src2")
		l, call := s.acquire(resource, 0)
		if call.OK() {
			call = l.edit()
			wrote = wrote || call.OK() && call.Endpoint == wire.RecordPut
			if !spent(call) && c.random.IntN(4) > 0 {
				call = l.release()
			}
			if !spent(call) && c.random.IntN(4) == 0 {
				call = l.edit()
			}
		}
		if spent(call) {
			break
		}
	}
	stop()
	closing := s.call(wire.SessionClose)
	closing.ExitCode = new(c.random.IntN(2))
	closed := c.try(closing).OK()
	c.try(s.call(wire.QuerySession))
	return wrote && closed
}

func (l lease) edit() check.Call {
	resource := l.resource
	if resource == "src" {
		resource = oneOf[wire.Resource](l.random, "src/a", "src/b")
	}
	record, _ := l.read(resource)
	call := l.write(resource, l.values.Add(1))
	if l.random.IntN(5) == 0 {
		call.Endpoint, call.Value = wire.RecordRemove, 0
	}
	if record != nil && l.random.IntN(2) == 0 {
		call.IfVersion = new(record.Version - oneOf[uint64](l.random, 0, 0, 1))
	}
	return l.try(call)
}

// desert opens a session, takes a lease, and never beats.
func desert(c *client) bool {
	s, ok := c.open(check.Call{Interval: wire.MinInterval})
	if !ok {
		return false
	}
	_, acquired := s.acquire("attic", 0)
	return s.awaitEnding() == wire.ReasonAbandoned && acquired.OK()
}

// vanish beats for a while and then falls silent. It does not wait to be abandoned,
// so every fault finds several sessions at different depths of silence.
func vanish(c *client) bool {
	s, ok := c.open(check.Call{Interval: wire.MinInterval})
	if ok {
		defer s.keepAlive()()
		c.sleep(between(c.random, 100*time.Millisecond, 700*time.Millisecond))
	}
	return ok
}

// outlive beats through its session's expiry, and then tries to go on.
func outlive(c *client) bool {
	s, ok := c.open(check.Call{Interval: time.Second, Lifetime: wire.MinLifetime})
	if !ok {
		return false
	}
	beats := 0
	for ; c.insist(s.call(wire.Beat)).OK(); beats++ {
		c.sleep(beatEvery)
		if beats > 100 {
			break // It will never expire, as the checker will say.
		}
	}
	_, revival := s.acquire("cellar", 0)
	return s.awaitEnding() == wire.ReasonExpired && beats > 0 && revival.Answered()
}

// operate kills a worker's session, or freezes the worker for a moment.
func operate(workers []wire.Agent) part {
	return func(c *client) bool {
		c.sleep(between(c.random, 100*time.Millisecond, 900*time.Millisecond))
		agent := oneOf(c.random, workers...)
		if id := c.watcher.latest(agent); id != "" && c.random.IntN(2) == 0 {
			return c.try(check.Call{Endpoint: wire.SessionKill, Agent: agent, Session: id}).Answered()
		}
		frozen := c.insist(check.Call{Endpoint: wire.AgentFreeze, Agent: agent})
		c.sleep(between(c.random, 0, 200*time.Millisecond))
		return c.insist(check.Call{Endpoint: wire.AgentUnfreeze, Agent: agent}).OK() && frozen.OK()
	}
}

// probe tries to use a live session as another agent, and changes missed_beats under it.
func probe(c *client) bool {
	c.sleep(between(c.random, 200*time.Millisecond, 600*time.Millisecond))
	s, ok := c.open(check.Call{Interval: calmInterval})
	if !ok {
		return false
	}
	c.missedBeats = 7 - c.missedBeats // Three or four.
	c.insist(check.Call{Endpoint: wire.SettingsSet, Settings: wire.SettingsChange{MissedBeats: new(c.missedBeats)}})
	posing := s.call(oneOf(c.random, wire.Beat, wire.LeaseAcquire, wire.SessionClose))
	posing.Agent, posing.Resource = "impostor", "vault"
	c.insist(posing)
	c.insist(s.call(wire.SessionClose))
	sweepAsOld(c)
	return true
}

// sweepAsOld asks for a live session to be abandoned, as a deposed sweeper would on waking.
func sweepAsOld(c *client) bool {
	old := c.watcher.oldSweepers()
	if len(old) == 0 {
		return false
	}
	s, ok := c.open(check.Call{Interval: calmInterval})
	if ok {
		c.insist(check.Call{Endpoint: wire.Sweep, Session: s.id, Fence: oneOf(c.random, old...)})
		c.insist(s.call(wire.SessionClose))
	}
	return ok
}

// crash closes a session with an exit code that deserves an alarm.
func crash(c *client) {
	if s, ok := c.open(check.Call{Interval: calmInterval}); ok {
		s.close(1)
	}
}

// collide has one session ask for a path beneath another's lease.
func collide(c *client) {
	for _, resource := range []wire.Resource{"yard", "yard/shed"} {
		if s, ok := c.open(check.Call{Interval: calmInterval}); ok {
			call := s.call(wire.LeaseAcquire)
			call.Resource = resource
			c.insist(call)
			defer c.insist(s.call(wire.SessionClose))
		}
	}
}
