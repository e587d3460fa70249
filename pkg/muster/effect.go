package muster

import (
	"context"
	"errors"
	"fmt"

	"github.com/muster/muster/pkg/wire"
)

// Action is something outside the mesh that an item must do at most once.
type Action struct {
	// Key tells it from the item's other actions, and Intent says what it is. Both must be the same in every attempt.
	Key, Intent string
	// Do takes it, and returns its receipt. After an error it is unknown whether it happened.
	Do func(context.Context) (receipt string, err error)
	// Readback, if there is one, finds out whether an earlier Do happened. It must return an error rather than guess.
	Readback func(context.Context) (happened bool, receipt string, err error)
}

// Effect takes an action unless it is committed already, and returns nil once it
// is. If an earlier try left it unknown, its readback decides; with none, or while
// another of the item's effects is unknown, it fails with [ErrConflict].
func (a *Attempt) Effect(ctx context.Context, action Action) (wire.Effect, error) {
	effect, err := a.BeginEffect(ctx, action.Key, action.Intent)
	if refusal, ok := errors.AsType[*wire.Error](err); ok && action.readsBack(refusal.Effect) {
		happened, receipt, failed := action.Readback(ctx)
		if failed != nil {
			return *refusal.Effect, fmt.Errorf("%w; its readback could not tell: %w", refusal, failed)
		}
		if happened {
			return a.SettleEffect(ctx, committed(action.Key, receipt))
		}
		if effect, err = a.SettleEffect(ctx, wire.Settlement{Key: action.Key, State: wire.EffectAbsent}); err == nil {
			effect, err = a.BeginEffect(ctx, action.Key, action.Intent)
		}
	}
	if err != nil || effect.State == wire.EffectCommitted {
		return effect, err
	}
	settlement := wire.Settlement{Key: action.Key, State: wire.EffectAbsent}
	if err = context.Cause(a.Context()); err == nil { // The leave to act may have been slow to come.
		var receipt string
		if receipt, err = action.Do(ctx); err == nil {
			settlement = committed(action.Key, receipt)
		} else {
			settlement.State = wire.EffectUnknown
		}
	}
	ctx, cancel := lastWord(ctx)
	defer cancel()
	effect, unrecorded := a.SettleEffect(ctx, settlement)
	return effect, errors.Join(err, unrecorded)
}

func (a Action) readsBack(e *wire.Effect) bool {
	intent := string([]rune(a.Intent)) // As it was sent: each byte that is not UTF-8 became U+FFFD.
	return a.Readback != nil && e != nil && e.Key == a.Key && e.Intent == intent && e.State == wire.EffectUnknown
}

// committed cuts a long receipt, since what has happened must be recorded.
func committed(key, receipt string) wire.Settlement {
	return wire.Settlement{Key: key, State: wire.EffectCommitted, Receipt: wire.CutText(receipt, wire.MaxReceiptBytes)}
}

// BeginEffect declares an action. Take it only if the effect that this returns is open; otherwise it is committed.
func (a *Attempt) BeginEffect(ctx context.Context, key, intent string) (wire.Effect, error) {
	reply, err := write[wire.EffectReply](ctx, a, wire.EffectBegin, &wire.BeginRequest{AttemptRequest: a.request(), Key: key, Intent: intent})
	return reply.Effect, err
}

// SettleEffect records what became of an effect that is open or unknown.
func (a *Attempt) SettleEffect(ctx context.Context, settlement wire.Settlement) (wire.Effect, error) {
	reply, err := write[wire.EffectReply](ctx, a, wire.EffectSettle, &wire.SettleRequest{AttemptRequest: a.request(), Settlement: settlement})
	return reply.Effect, err
}
