package check

import (
	"cmp"
	"fmt"

	"github.com/muster/muster/pkg/wire"
)

// EffectsHappenOnce checks W2: a committed effect stays so, an unsettled one blocks
// completion and what others begin, and the outside world saw each committed effect once and no other.
func EffectsHappenOnce(e *Evidence) error {
	s := newFleet()
	effects := map[wire.ItemID]effectSet{}
	for f := range s.replay(e) {
		attempt := s.concluded(f)
		if attempt != nil && attempt.Outcome == wire.OutcomeCompleted && effects[f.Item.ID].unsettled(0) {
			return fmt.Errorf("fact %d completes item %s past an unsettled effect", f.N, f.Item.ID)
		}
		if f.Effect == nil {
			continue
		}
		if effects[f.Effect.Item] == nil {
			effects[f.Effect.Item] = effectSet{}
		}
		set := effects[f.Effect.Item]
		if before := set[f.Effect.Key]; before != nil && before.State == wire.EffectCommitted {
			return fmt.Errorf("fact %d is %s, of an effect that was committed", f.N, f.Type)
		}
		if f.Type == wire.FactEffectBegun && set.unsettled(f.Effect.Fence) {
			return fmt.Errorf("fact %d begins %q past an unsettled effect", f.N, f.Effect.Key)
		}
		set[f.Effect.Key] = f.Effect
	}
	if err := matchActions(e.Actions, effects); err != nil {
		return err
	}
	skipped := func(c Call) bool { return c.OK() && c.Reply.Effect.State == wire.EffectCommitted }
	return cmp.Or(need(e.anyCall(wire.EffectBegin, skipped), "a committed effect that was asked for again"),
		need(e.anyCall(wire.EffectBegin, refusedAs(wire.CodeConflict)), "an effect that was blocked"),
		need(e.anyCall(wire.WorkComplete, refusedAs(wire.CodeConflict)), "a completion that was blocked"))
}

// effectSet is one item's effects, by key.
type effectSet map[string]*wire.Effect

// unsettled reports whether any is unknown, or is open under another fence than that.
func (s effectSet) unsettled(except wire.Fence) bool {
	for _, effect := range s {
		if effect.State == wire.EffectUnknown || effect.State == wire.EffectOpen && effect.Fence != except {
			return true
		}
	}
	return false
}

// matchActions compares what the outside world saw with what the ledger says in the end.
func matchActions(actions []Action, effects map[wire.ItemID]effectSet) error {
	taken := map[*wire.Effect]bool{}
	for _, action := range actions {
		effect := effects[action.Item][action.Key]
		switch {
		case effect == nil || effect.State == wire.EffectAbsent:
			return fmt.Errorf("%q of item %s happened, and the ledger does not say so", action.Key, action.Item)
		case taken[effect]:
			return fmt.Errorf("%q of item %s happened twice", action.Key, action.Item)
		}
		taken[effect] = true
	}
	for item, set := range effects {
		for key, effect := range set {
			if effect.State == wire.EffectCommitted && !taken[effect] {
				return fmt.Errorf("%q of item %s is committed, and never happened", key, item)
			}
		}
	}
	return nil
}
