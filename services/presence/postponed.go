package presence

import (
	"context"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	maxPostponed, maxPostponedBytes = 50_000, 32 << 20
	// postponeFor is how long a beat waits for the ledger to settle its session.
	postponeFor = time.Second
)

// postpone sets aside a beat that can be neither refused nor answered live: its
// session or one of its fences may be newer than what we have read, or its grace
// or lifetime has run out and the ledger does not say so yet. A refusal is final,
// so it waits for the ledger. The caller holds the lock.
func (p *presence) postpone(b beat) error {
	d := b.detail
	if !b.asker.Listening() && d.Status == "" && d.Note == nil {
		return nil // If the session is new, its silence has not started.
	}
	if d.arrived.IsZero() {
		d.arrived = time.Now()
	}
	if time.Since(d.arrived) > postponeFor {
		return wire.Errorf(wire.CodeUnavailable,
			"the ledger has yet to show whether session %s is live; beat again", d.Session)
	}
	if len(p.postponed) >= maxPostponed || p.postponedBytes+b.asker.Bytes > maxPostponedBytes {
		return errShed
	}
	p.postponedBytes += b.asker.Bytes
	p.postponed = append(p.postponed, b)
	p.anyPostponed.raise()
	return nil
}

func (p *presence) settlePostponed(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-p.anyPostponed:
		}
		p.mu.Lock()
		postponed := p.postponed
		p.postponed, p.postponedBytes = nil, 0
		// A beat that nobody waits on is not worth a frame, and no barrier ends a lapsed session.
		confirm := slices.ContainsFunc(postponed, func(b beat) bool {
			return b.asker.Listening() && (b.member == nil || !b.member.ended && !p.lapsed(b.member))
		})
		p.mu.Unlock()
		if confirm {
			_, err := p.term.Barrier(ctx)
			confirm = err == nil
		}
		if !confirm {
			link.Sleep(ctx, 20*time.Millisecond)
		}
		p.mu.Lock()
		_ = p.catchUp()
		postponed = slices.DeleteFunc(postponed, func(b beat) bool {
			b.detail.confirmed = confirm
			b.detail.refusal = p.hear(b)
			return b.detail.refusal == nil
		})
		p.mu.Unlock()
		for _, b := range postponed {
			b.answer()
		}
	}
}
