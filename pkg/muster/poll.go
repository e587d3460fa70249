package muster

import (
	"context"
	"runtime"
	"sync"

	"github.com/muster/muster/pkg/wire"
)

// polls lets a client's watches share one request for the changes after a cursor. A watch joins only a request that
// is yet to be sent, so the first reply has all that was acknowledged before it asked. Each decodes its own copy.
type polls struct {
	mu     sync.Mutex
	unsent map[wire.ChangesRequest]*poll
}

type poll struct {
	request wire.ChangesRequest
	// cancel is called when the last of its watches leaves. The lock of polls guards their count.
	cancel  context.CancelFunc
	watches int
	first   *pollReply
}

// pollReply is filled in before ready is closed. It has a body and a next, or else an error.
type pollReply struct {
	ready chan struct{}
	body  []byte
	next  *pollReply
	err   error
}

func newPollReply() *pollReply { return &pollReply{ready: make(chan struct{})} }

// sendPoll passes replies to each, one at a time, until it fails or ctx ends.
type sendPoll func(ctx context.Context, request wire.ChangesRequest, each func(body []byte)) error

// join returns a poll that will be sent, by this send or by another caller's. The caller must leave it.
func (ps *polls) join(ctx context.Context, request wire.ChangesRequest, send sendPoll) *poll {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if p := ps.unsent[request]; p != nil {
		p.watches++
		return p
	}
	if ps.unsent == nil {
		ps.unsent = map[wire.ChangesRequest]*poll{}
	}
	p := &poll{request: request, watches: 1, first: newPollReply()}
	ps.unsent[request] = p
	ctx, p.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		runtime.Gosched() // Watches that the last reply woke with this one are about to ask the same.
		ps.mu.Lock()
		ps.seal(p)
		ps.mu.Unlock()
		awaited := p.first
		err := send(ctx, request, func(body []byte) {
			awaited.body, awaited.next = body, newPollReply()
			close(awaited.ready)
			awaited = awaited.next
		})
		awaited.err = err
		close(awaited.ready)
	}()
	return p
}

func (ps *polls) leave(p *poll) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p.watches--
	if p.watches == 0 {
		ps.seal(p)
		p.cancel()
	}
}

// seal lets no more watches join. The caller holds the lock.
func (ps *polls) seal(p *poll) {
	if ps.unsent[p.request] == p {
		delete(ps.unsent, p.request)
	}
}

func (c *Client) sendPoll(ctx context.Context, request wire.ChangesRequest, each func(body []byte)) error {
	body, err := encode(&request)
	if err != nil {
		return err
	}
	to := route{endpoint: wire.QueryChanges, wait: request.Wait.Duration()}
	to.each = func(body []byte) {
		c.mover.Answered(wire.QueryChanges)
		each(body)
	}
	_, err = attempt[struct{}](ctx, c, to, body)
	return err
}
