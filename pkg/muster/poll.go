package muster

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// polls lets a client's watches share one request for the changes after a cursor. A watch joins
// only a request that is yet to be sent, so the reply has all that was acknowledged before it asked.
type polls struct {
	mu     sync.Mutex
	unsent map[pollKey]*poll
}

type pollKey struct {
	cursor wire.Cursor
	wait   time.Duration
}

type poll struct {
	done chan struct{}
	news *news
	err  error
	// abandoned is set if the watch that sent it has ended, so that err says nothing about the mesh.
	abandoned bool
}

// share returns what send does, or what another caller's send does for the same key.
func (ps *polls) share(ctx context.Context, key pollKey, send func() (*news, error)) (*news, error) {
	for {
		p, first := ps.join(key)
		if first {
			runtime.Gosched() // Watches that the last reply woke with this one are about to ask the same.
			ps.seal(key)
			p.news, p.err = send()
			p.abandoned = p.err != nil && ctx.Err() != nil
			close(p.done)
			return p.news, p.err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-p.done:
		}
		if !p.abandoned {
			return p.news, p.err
		}
	}
}

func (ps *polls) join(key pollKey) (_ *poll, first bool) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if p := ps.unsent[key]; p != nil {
		return p, false
	}
	if ps.unsent == nil {
		ps.unsent = map[pollKey]*poll{}
	}
	p := &poll{done: make(chan struct{})}
	ps.unsent[key] = p
	return p, true
}

func (ps *polls) seal(key pollKey) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	delete(ps.unsent, key)
}
