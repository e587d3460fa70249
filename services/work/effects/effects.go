// Package effects has the rules by which an outside action is taken at most once.
// It serves the mesh alone, and its API may change.
package effects

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/etag"
	"github.com/muster/muster/pkg/wire/units"
)

// Set is one item's effects, by key.
type Set map[string]*wire.Effect

// List returns them in the order that they were last begun.
func (s Set) List() []wire.Effect {
	list := make([]wire.Effect, 0, len(s))
	for e := range maps.Values(s) {
		list = append(list, *e)
	}
	slices.SortFunc(list, func(a, b wire.Effect) int {
		return cmp.Or(a.BegunAt.Compare(b.BegunAt), cmp.Compare(a.Key, b.Key))
	})
	return list
}

// First returns the one with the lowest key of those in a state, or nil.
func (s Set) First(state wire.EffectState) *wire.Effect {
	return s.first(func(e *wire.Effect) bool { return e.State == state })
}

// Stranded returns one that is open although its attempt is not the current one, or nil.
func (s Set) Stranded(current *wire.Attempt) *wire.Effect {
	return s.first(func(e *wire.Effect) bool {
		return e.State == wire.EffectOpen && (current == nil || current.Fence != e.Fence)
	})
}

func (s Set) first(matches func(*wire.Effect) bool) (first *wire.Effect) {
	for _, e := range s {
		if matches(e) && (first == nil || e.Key < first.Key) {
			first = e
		}
	}
	return first
}

// Begin returns the effect to store and take, which is open, or the one that is already committed.
func (s Set) Begin(r *wire.BeginRequest, attempt *wire.Attempt, now time.Time) (*wire.Effect, error) {
	earlier := s[r.Key]
	switch {
	case earlier == nil:
		if err := s.room(r); err != nil {
			return nil, err
		}
	case earlier.Intent != r.Intent:
		return nil, blocked(earlier,
			"effect %q was declared with another intent, %q; give a different action a key of its own", r.Key,
			wire.CutText(earlier.Intent, 200))
	case earlier.State == wire.EffectCommitted:
		return earlier, nil
	case earlier.State != wire.EffectAbsent:
		return nil, unsettled(earlier)
	}
	if unknown := s.First(wire.EffectUnknown); unknown != nil {
		return nil, unsettled(unknown)
	}
	return &wire.Effect{
		Item: r.Item, Key: r.Key, Intent: r.Intent, State: wire.EffectOpen,
		Attempt: attempt.Number, Fence: attempt.Fence, Agent: attempt.Agent, BegunAt: now,
	}, nil
}

// room keeps space for every receipt still to come, so that no action that was taken is refused its record.
func (s Set) room(r *wire.BeginRequest) error {
	size := wire.TextSize(r.Key) + wire.TextSize(r.Intent) + wire.MaxReceiptBytes
	for _, e := range s {
		size += wire.TextSize(e.Key) + wire.TextSize(e.Intent) + wire.TextSize(e.Receipt)
		if e.State != wire.EffectCommitted {
			size += wire.MaxReceiptBytes
		}
	}
	if len(s) >= wire.MaxEffects || size > wire.MaxEffectsBytes {
		return wire.Errorf(wire.CodeFull, "an item has at most %d effects, taking %s; split it into several",
			wire.MaxEffects, units.Size(wire.MaxEffectsBytes))
	}
	return nil
}

// Settle returns the effect as a settlement leaves it. That is the very same one if it says nothing new.
func (s Set) Settle(to wire.Settlement, now time.Time) (*wire.Effect, error) {
	earlier := s[to.Key]
	switch {
	case earlier == nil:
		return nil, wire.Errorf(wire.CodeNotFound, "the item has no effect %q", to.Key)
	case earlier.State == to.State:
		return earlier, nil
	case earlier.State == wire.EffectCommitted || earlier.State == wire.EffectAbsent:
		return nil, blocked(earlier, "effect %q is already settled as %s", to.Key, earlier.State)
	}
	settled := *earlier
	settled.State, settled.Receipt = to.State, to.Receipt
	if to.State != wire.EffectUnknown {
		settled.SettledAt = now
	}
	return &settled, nil
}

// Settled refuses unless it is known of every effect whether it happened.
func (s Set) Settled() error {
	if e := cmp.Or(s.First(wire.EffectUnknown), s.First(wire.EffectOpen)); e != nil {
		return unsettled(e)
	}
	return nil
}

func unsettled(e *wire.Effect) error {
	if e.State == wire.EffectOpen {
		return blocked(e, "effect %q is still open in this attempt; settle it first", e.Key)
	}
	shown := *e
	shown.ETag = etag.Effect(e)
	return blocked(&shown,
		"it is unknown whether effect %q happened; read it back, or have an operator run: muster work resolve %s KEY",
		e.Key, e.Item.Short())
}

func blocked(e *wire.Effect, format string, args ...any) error {
	refusal := wire.Errorf(wire.CodeConflict, format, args...)
	refusal.Effect = e
	return refusal
}
