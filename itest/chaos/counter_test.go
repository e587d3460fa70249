//go:build unix

package chaos_test

import (
	"time"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

// begin takes a counter's lease and reads it. It returns the write that would finish the increment.
func (s session) begin(counter wire.Resource) (l lease, write check.Call, ok bool) {
	l, call := s.acquire(counter, 300*time.Millisecond)
	for call.Code == wire.CodeHeld && !call.InDoubt && !s.closing.Load() {
		l, call = s.acquire(counter, 300*time.Millisecond)
	}
	if !call.OK() {
		return l, write, false
	}
	record, current := s.read(counter)
	return l, l.write(counter, check.Number(record)+1), current
}

// count is one session that increments a counter a few times.
func count(counter wire.Resource) part {
	return func(c *client) (counted bool) {
		s, ok := c.open(check.Call{Interval: usualInterval})
		if !ok {
			return false
		}
		defer c.try(s.call(wire.SessionClose))
		defer s.keepAlive()()
		for range 1 + c.random.IntN(5) {
			l, write, ok := s.begin(counter)
			if !ok || !c.try(write).OK() {
				break
			}
			counted = true
			if !l.release().OK() {
				break
			}
		}
		return counted
	}
}

// stall stops in the middle of an increment, for longer than its grace: it freezes,
// or beats on while it is cut off. Once another has incremented the counter, it
// makes its write after all, first in its old session and then in a new one.
func stall(counter wire.Resource, cutOff bool) part {
	return func(c *client) bool {
		defer c.sleep(between(c.random, 300*time.Millisecond, 900*time.Millisecond)) // Let others count.
		s, ok := c.open(check.Call{Interval: wire.MinInterval})
		if !ok {
			return false
		}
		stop := s.keepAlive()
		defer stop()
		_, write, ok := s.begin(counter)
		if !ok {
			c.try(s.call(wire.SessionClose))
			return false
		}
		if cutOff {
			c.suffer(check.Cut, func() { s.awaitEnding() })
		} else {
			stop()
			s.awaitEnding()
		}
		c.eventually("another holder has incremented "+string(counter), func() bool {
			// The others may have left.
			return c.watcher.counted(counter) >= write.Value || c.closing.Load() && count(counter)(c)
		})
		old := c.insist(write)
		renewed, ok := c.open(check.Call{Interval: calmInterval})
		if !ok {
			return false
		}
		write.Session = renewed.id
		again := c.insist(write)
		c.insist(renewed.call(wire.SessionClose))
		return !old.InDoubt && !again.InDoubt
	}
}
