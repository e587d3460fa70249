package muster

import (
	"context"
	"encoding/json"
	"runtime"
	"sync"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// polls lets a client's watches share one request for the changes after a cursor. A watch joins only a request
// that is yet to be sent, so the reply has all that was acknowledged before it asked. Each decodes its own copy.
type polls struct {
	mu     sync.Mutex
	unsent map[pollKey]*poll
}

type pollKey struct {
	cursor wire.Cursor
	wait   time.Duration
}

type poll struct {
	// cancel is called when the last of its watches leaves. The lock of polls guards their count.
	cancel  context.CancelFunc
	watches int

	done  chan struct{}
	reply json.RawMessage
	err   error
}

type sendPoll func(context.Context) (json.RawMessage, error)

// share returns what send does, or what another caller's send does for the same key.
func (ps *polls) share(ctx context.Context, key pollKey, send sendPoll) (json.RawMessage, error) {
	p := ps.join(ctx, key, send)
	defer ps.leave(key, p)
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-p.done:
		return p.reply, p.err
	}
}

func (ps *polls) join(ctx context.Context, key pollKey, send sendPoll) *poll {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if p := ps.unsent[key]; p != nil {
		p.watches++
		return p
	}
	if ps.unsent == nil {
		ps.unsent = map[pollKey]*poll{}
	}
	p := &poll{watches: 1, done: make(chan struct{})}
	ps.unsent[key] = p
	ctx, p.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer close(p.done)
		runtime.Gosched() // Watches that the last reply woke with this one are about to ask the same.
		ps.mu.Lock()
		ps.seal(key, p)
		ps.mu.Unlock()
		p.reply, p.err = send(ctx)
	}()
	return p
}

func (ps *polls) leave(key pollKey, p *poll) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p.watches--
	if p.watches == 0 {
		ps.seal(key, p)
		p.cancel()
	}
}

// seal lets no more watches join. The caller holds the lock.
func (ps *polls) seal(key pollKey, p *poll) {
	if ps.unsent[key] == p {
		delete(ps.unsent, key)
	}
}
