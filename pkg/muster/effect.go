package muster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// Action is something outside the mesh that an item must do at most once.
type Action struct {
	// Key tells it from the item's other actions, and Intent says what it is. Both must be the same in every attempt.
	Key, Intent string
	// Do takes it, and returns its receipt. After an error it is unknown whether it
	// happened, unless that error matches [ErrNotStarted], which leaves it absent.
	Do func(context.Context) (receipt string, err error)
	// Readback, if there is one, finds out whether an earlier Do happened. It must return an error rather than guess.
	Readback func(context.Context) (happened bool, receipt string, err error)
	// Patience is how long the mesh has to answer each request about it. It defaults to the usual minute.
	Patience time.Duration
}

// Effect takes an action unless it is committed already, and returns nil once it
// is. If an earlier try left it unknown, its readback decides; with none, or while
// another of the item's effects is unknown, it fails with [ErrConflict].
func (a *Attempt) Effect(ctx context.Context, action Action) (wire.Effect, error) {
	effect, err := action.begin(ctx, a)
	if refusal, ok := errors.AsType[*wire.Error](err); ok && action.readsBack(refusal.Effect) {
		happened, receipt, failed := action.Readback(ctx)
		if failed != nil {
			return *refusal.Effect, fmt.Errorf("%w; its readback could not tell: %w", refusal, failed)
		}
		seen := refusal.Effect.ETag // Of two that read it back at once, the slower must not undo what the other began.
		if happened {
			return action.settle(ctx, a, seen, wire.EffectCommitted, receipt)
		}
		effect, err = action.settle(ctx, a, seen, wire.EffectAbsent, "")
		if err == nil {
			effect, err = action.begin(ctx, a)
		}
	}
	if err != nil || effect.State == wire.EffectCommitted {
		return effect, err
	}
	state, receipt, err := action.take(ctx, a)
	effect, unrecorded := action.settle(ctx, a, "", state, receipt)
	return effect, errors.Join(err, unrecorded)
}

func (a Action) take(ctx context.Context, attempt *Attempt) (wire.EffectState, string, error) {
	if cause := context.Cause(attempt.Context()); cause != nil { // The leave to act may have been slow to come.
		return wire.EffectAbsent, "", cause
	}
	receipt, err := a.Do(ctx)
	switch {
	case err == nil:
		return wire.EffectCommitted, receipt, nil
	case errors.Is(err, ErrNotStarted):
		return wire.EffectAbsent, "", err
	}
	return wire.EffectUnknown, "", err
}

func (a Action) begin(ctx context.Context, attempt *Attempt) (wire.Effect, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(a.Patience, retryFor))
	defer cancel()
	return link.RetryFor(ctx, func(ctx context.Context) (wire.Effect, error) {
		return attempt.BeginEffect(ctx, a.Key, a.Intent)
	})
}

// settle outlasts ctx, and cuts a long receipt, since what has happened must be recorded.
func (a Action) settle(
	ctx context.Context, attempt *Attempt, seen wire.ETag, state wire.EffectState, receipt string,
) (wire.Effect, error) {
	ctx, release := link.Linger(ctx, attemptTimeout)
	defer release()
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(a.Patience, retryFor))
	defer cancel()
	settlement := wire.Settlement{Key: a.Key, State: state, Receipt: wire.CutText(receipt, wire.MaxReceiptBytes)}
	effect, err := link.RetryFor(ctx, func(ctx context.Context) (wire.Effect, error) {
		return attempt.settleEffect(ctx, settlement, seen)
	})
	if err != nil {
		err = fmt.Errorf("could not record effect %q as %s: %w", a.Key, state, err)
	}
	return effect, err
}

func (a Action) readsBack(e *wire.Effect) bool {
	intent := string([]rune(a.Intent)) // As it was sent: each byte that is not UTF-8 became U+FFFD.
	return a.Readback != nil && e != nil && e.Key == a.Key && e.Intent == intent && e.State == wire.EffectUnknown
}

// BeginEffect declares an action. Take it only if the effect that this returns is open; otherwise it is committed.
func (a *Attempt) BeginEffect(ctx context.Context, key, intent string) (wire.Effect, error) {
	reply, err := write[wire.EffectReply](ctx, a, wire.EffectBegin, &wire.BeginRequest{
		AttemptRequest: a.request(), Key: key, Intent: intent,
	})
	return reply.Effect, err
}

// SettleEffect records what became of an effect that is open or unknown.
func (a *Attempt) SettleEffect(ctx context.Context, settlement wire.Settlement) (wire.Effect, error) {
	return a.settleEffect(ctx, settlement, "")
}

func (a *Attempt) settleEffect(ctx context.Context, settlement wire.Settlement, seen wire.ETag) (wire.Effect, error) {
	reply, err := write[wire.EffectReply](ctx, a, wire.EffectSettle, &wire.SettleRequest{
		AttemptRequest: a.request(), Settlement: settlement, IfMatch: seen,
	})
	return reply.Effect, err
}
