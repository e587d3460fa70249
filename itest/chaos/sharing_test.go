//go:build unix

package chaos_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

var reader, twoSlots = wire.Sharing{Shared: true}, wire.Sharing{Slots: 2}

func (c *client) anyKind() wire.Sharing {
	return oneOf(c.random, wire.Sharing{}, reader, reader, twoSlots, twoSlots, twoSlots, wire.Sharing{Slots: 3})
}

func (s session) wanting(kind wire.Sharing, resource wire.Resource, wait time.Duration) check.Call {
	call := s.call(wire.LeaseAcquire)
	call.Sharing, call.Resource, call.Wait = kind, resource, wait
	return call
}

// share is one session that asks for leases of every kind on overlapping paths, and writes whether or not they let it.
func share(c *client) (granted bool) {
	s, ok := c.open(check.Call{Interval: usualInterval})
	if !ok {
		return false
	}
	defer c.try(s.call(wire.SessionClose))
	defer s.keepAlive()()
	for range 1 + c.random.IntN(6) {
		call := c.try(s.wanting(c.anyKind(), oneOf[wire.Resource](c.random, "pool", "pool", "pool", "pool/0"), 0))
		if call.OK() {
			granted = true
			l := lease{session: s, resource: call.Resource, fence: call.Reply.Lease.Fence}
			call = c.try(l.write(oneOf[wire.Resource](c.random, "pool/0", "pool/1"), c.values.Add(1)))
			if !spent(call) && c.random.IntN(4) > 0 {
				call = l.release()
			}
		}
		if spent(call) {
			break
		}
	}
	return granted
}

// openCalm opens that many sessions, which the caller must close. It returns none unless it can open them all.
func (c *client) openCalm(count int) (sessions []session) {
	for range count {
		s, ok := c.open(check.Call{Interval: calmInterval})
		if !ok {
			closeAll(sessions)
			return nil
		}
		sessions = append(sessions, s)
	}
	return sessions
}

func closeAll(sessions []session) {
	for _, s := range sessions {
		s.close(0)
	}
}

// shareTools has three sessions ask for three items, which all read one resource and need one of two slots of another.
func shareTools(c *client) bool {
	c.rest()
	sessions := c.openCalm(3)
	if sessions == nil {
		return false
	}
	defer closeAll(sessions)
	added := sessions[0].adding(c.ownQueue(), 3)
	for i := range added.Part.Items {
		added.Part.Items[i].Leases = []wire.ItemLease{
			{Resource: "rack", Sharing: twoSlots}, {Resource: "atlas", Sharing: reader},
		}
	}
	c.insist(added)
	for _, a := range []attempt{sessions[0].next(), sessions[1].next(), sessions[2].next()} {
		if a.taken() {
			c.insist(a.call(wire.WorkComplete))
		}
	}
	sessions[2].finishNext()
	return true
}

// takeTurns has a writer wait for a reader, on a path of its own, and then another reader try to pass it.
func takeTurns(c *client) bool {
	c.rest()
	sessions := c.openCalm(3)
	if sessions == nil {
		return false
	}
	first, writer, late := sessions[0], sessions[1], sessions[2]
	defer late.close(0)
	const wait = 2 * time.Second
	path := wire.Resource(fmt.Sprint("shelf-", c.values.Add(1)))
	behind := func(call check.Call) check.Call {
		call.Behind = writer.id
		return c.send(call, 1)
	}
	c.insist(first.wanting(reader, path+"/read", 0))

	var waiters sync.WaitGroup
	var wrote check.Call
	var answered atomic.Bool
	waiters.Go(func() {
		wrote = c.send(writer.wanting(wire.Sharing{}, path, wait), 1)
		answered.Store(true)
		writer.close(0)
	})
	var probe, passing, read check.Call
	for c.sleep(pace) && !answered.Load() {
		probe = behind(late.wanting(wire.Sharing{}, path+"/free", 0))
		if !probe.OK() {
			break
		}
		early := lease{session: late, resource: probe.Resource, fence: probe.Reply.Lease.Fence}
		if !early.release().OK() {
			break
		}
	}
	if probe.Code == wire.CodeHeld {
		passing = behind(late.wanting(reader, path+"/read", 0))
	}
	if passing.Code == wire.CodeHeld {
		waiters.Go(func() { read = behind(late.wanting(reader, path+"/read", wait)) })
		c.sleep(pace)
	}
	first.close(0)
	waiters.Wait()
	return wrote.OK() && (read.Reply.Lease != nil || passing.Reply.Lease != nil)
}
