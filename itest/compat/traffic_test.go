//go:build unix

package compat

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// traffic keeps requests in flight, from one session of today's SDK that holds a lease throughout.
type traffic struct {
	f       *fleet
	name    string
	session *muster.Session
	lease   *muster.Lease

	rounds   atomic.Uint64
	stopping atomic.Bool
	running  *errgroup.Group
	ctx      context.Context
}

func startTraffic(f *fleet, name string) *traffic {
	t := f.t
	b := &traffic{f: f, name: name}
	b.running, b.ctx = errgroup.WithContext(t.Context())
	b.session = rig.Must(rig.Must(f.client(""))(t).Open(b.ctx, muster.SessionConfig{Agent: wire.Agent(name)}))(t)
	b.lease = rig.Must(b.session.Acquire(b.ctx, wire.Resource(name)))(t)
	b.running.Go(func() error {
		for ; !b.stopping.Load(); time.Sleep(50 * time.Millisecond) {
			if err := b.round(b.ctx, b.rounds.Load()+1); err != nil {
				return err
			}
			b.rounds.Add(1)
		}
		return nil
	})
	b.awaitRound()
	return b
}

// round writes a record, does an item and reads a message. Any that took effect twice would be met in the next round.
func (b *traffic) round(ctx context.Context, n uint64) error {
	text := fmt.Sprint(n)
	record, putting := b.lease.Put(ctx, muster.Write{Resource: wire.Resource(b.name), Value: []byte(text)})
	_, adding := b.session.AddItem(ctx, wire.ItemSpec{Title: text, Queue: wire.Queue(b.name)})
	_, sending := b.session.Mail().Send(ctx, wire.Draft{To: b.session.Agent(), Text: text})
	if err := errors.Join(putting, adding, sending); err != nil {
		return err
	}
	attempt, taking := b.session.Take(ctx, wire.Queue(b.name))
	letter, receiving := b.session.Receive(ctx)
	if err := errors.Join(taking, receiving); err != nil {
		return err
	}
	if title := attempt.Info().Item.Title; record.Version != n || title != text || letter.Text != text {
		return fmt.Errorf("round %d met version %d, item %s and message %s", n, record.Version, title, letter.Text)
	}
	_, completing := attempt.Complete(ctx, text)
	_, closing := b.session.Mail().Close(ctx, letter.ID.Ref())
	return errors.Join(completing, closing)
}

// awaitRound waits for a round that has not yet begun.
func (b *traffic) awaitRound() {
	b.f.t.Helper()
	want := b.rounds.Load() + 2
	rig.Until(b.f.t, "traffic flows", func() bool { return b.rounds.Load() >= want || b.ctx.Err() != nil })
	rig.Check(b.f.t, context.Cause(b.ctx))
}

func (b *traffic) finish() {
	t := b.f.t
	t.Helper()
	b.stopping.Store(true)
	rig.Check(t, b.running.Wait())
	rig.Check(t, context.Cause(b.lease.Context()))
	rig.Check(t, b.session.Close(t.Context()))
}
