package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/pkg/ledger/chain"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// DamageGrace returns how long a [Damage] must last to be believed. During an election,
// a cluster may give old answers about a stream.
func (s Store) DamageGrace() time.Duration {
	if s.Conn.ConnectedClusterName() == "" && s.Conn.IsConnected() {
		return 0
	}
	return 10 * time.Second
}

// Run follows the ledger until ctx ends. It returns a [*Damage] or [ErrElsewhere], or if the state
// must be loaded again, [ErrTrimmed] or [ErrSpillUnreadable].
func (m *Mirror) Run(ctx context.Context) error {
	live := make(chan *nats.Msg, 256) // What does not fit is fetched instead.
	subscription, err := m.Store.Conn.ChanSubscribe(m.Store.Live(), live)
	if err != nil {
		return err
	}
	defer subscription.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return m.follow(ctx, live) })
	group.Go(func() error { return m.patrol(ctx) })
	return group.Wait()
}

func (m *Mirror) follow(ctx context.Context, live <-chan *nats.Msg) error {
	var retry <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return nil
		case msg := <-live:
			if err := m.receive(ctx, chain.Stored(msg)); err != nil {
				return err
			}
			continue
		case <-m.behind:
		case <-retry:
		}
		if err := m.fetch(ctx, live); err != nil {
			return err
		}
		retry = nil
		if m.Position().Seq < m.head.Load() {
			retry = time.After(20 * time.Millisecond)
		}
	}
}

func (m *Mirror) receive(ctx context.Context, msg chain.Message) error {
	at := m.Position()
	if life := wire.Life(msg.Header.Get(headerLife)); life != "" && life != at.Life {
		return m.Store.explainStranger(ctx, at, life)
	}
	if msg.Seq != at.Seq+1 {
		m.Expect(msg.Seq)
		return nil
	}
	if own := m.own.Load(); own != nil && own.Seq == msg.Seq && own.Term == msg.Header.Get(headerTerm) {
		return m.apply(own)
	}
	frame, err := ParseFrame(msg)
	if err != nil {
		return err
	}
	return m.apply(frame)
}

// fetch reads what the mirror has missed. It leaves a failed read to be tried again.
func (m *Mirror) fetch(ctx context.Context, live <-chan *nats.Msg) error {
	for range len(live) {
		if err := m.receive(ctx, chain.Stored(<-live)); err != nil {
			return err
		}
	}
	for msg, err := range m.Store.Messages(ctx, m.Position().Seq+1, m.head.Load()) {
		if errors.Is(err, ErrTrimmed) {
			return err
		}
		if err != nil {
			break
		}
		if err := m.receive(ctx, msg); err != nil {
			return err
		}
	}
	return nil
}

// patrol finds what following cannot: a last frame that was missed, and a
// stream that was deleted, recreated or cut short, and so has gone quiet.
func (m *Mirror) patrol(ctx context.Context) error {
	var damagedSince time.Time
	for {
		if spill := m.Store.Spill; spill != nil && spill.unreadable.Load() {
			return ErrSpillUnreadable
		}
		info, err := m.Store.check(ctx, m.Position())
		if _, bad := errors.AsType[*Damage](err); bad {
			if damagedSince.IsZero() {
				damagedSince = time.Now()
			}
			if time.Since(damagedSince) >= m.Store.DamageGrace() {
				return err
			}
		} else {
			damagedSince = time.Time{}
		}
		if err == nil {
			m.Expect(info.State.LastSeq)
		}
		if !link.Tick(ctx, time.Second) {
			return nil
		}
	}
}
