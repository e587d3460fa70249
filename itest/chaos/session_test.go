//go:build unix

package chaos_test

import (
	"context"
	"sync"
	"time"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	usualInterval = 400 * time.Millisecond
	// A session with calmInterval outlives the run without a beat, so it must be closed.
	calmInterval = time.Hour
	beatEvery    = 150 * time.Millisecond
)

type session struct {
	*client
	id wire.SessionID
}

// open asks for a session with the call's interval and lifetime.
func (c *client) open(call check.Call) (session, bool) {
	call.Endpoint, call.Agent = wire.SessionOpen, c.agent
	if call.Interval == calmInterval { // One left in doubt would never end.
		call = c.insist(call)
	} else {
		call = c.try(call)
	}
	if !call.OK() {
		return session{}, false
	}
	return session{client: c, id: call.Reply.Session.ID}, true
}

func (s session) call(endpoint wire.Endpoint) check.Call {
	return check.Call{Endpoint: endpoint, Agent: s.agent, Session: s.id}
}

// close signs out. With an exit code other than 0, that is a crash.
func (s session) close(exitCode int) {
	call := s.call(wire.SessionClose)
	call.ExitCode = &exitCode
	s.insist(call)
}

// keepAlive beats until it is refused, or until stop, which returns once no beat is in flight.
func (s session) keepAlive() (stop func()) {
	ctx, cancel := context.WithCancel(s.ctx)
	var beater sync.WaitGroup
	beater.Go(func() {
		for s.send(s.call(wire.Beat), 1).Code != wire.CodeNotLive && link.Sleep(ctx, beatEvery) {
			continue
		}
	})
	return func() {
		cancel()
		beater.Wait()
	}
}

// awaitEnding waits until the watcher has seen the session end, and returns why.
func (s session) awaitEnding() (reason wire.Reason) {
	s.eventually("session "+string(s.id)+" has ended", func() bool {
		if ended := s.watcher.ending(s.id); ended != nil {
			reason = ended.Reason
		}
		return reason != ""
	})
	return reason
}

// lease is what a client believes that it holds.
type lease struct {
	session
	resource wire.Resource
	fence    wire.Fence
}

func (s session) acquire(resource wire.Resource, wait time.Duration) (lease, check.Call) {
	call := s.call(wire.LeaseAcquire)
	call.Resource, call.Wait = resource, wait
	call = s.try(call)
	if !call.OK() {
		return lease{}, call
	}
	return lease{session: s, resource: resource, fence: call.Reply.Lease.Fence}, call
}

func (l lease) release() check.Call {
	call := l.call(wire.LeaseRelease)
	call.Resource, call.Fence = l.resource, l.fence
	return l.try(call)
}

// write returns the call that puts a value under the lease.
func (l lease) write(resource wire.Resource, value int64) check.Call {
	call := l.call(wire.RecordPut)
	call.Resource, call.Fence, call.Value = resource, l.fence, value
	return call
}

// read returns a record, or nil if there is none, and whether that is current.
func (c *client) read(resource wire.Resource) (*wire.Record, bool) {
	call := c.try(check.Call{Endpoint: wire.QueryRecord, Resource: resource})
	return call.Reply.Record, call.OK() && !call.Reply.Stale || call.Code == wire.CodeNotFound
}

// spent reports whether a call leaves its session not worth going on with.
func spent(call check.Call) bool { return call.InDoubt || call.Code == wire.CodeNotLive }
