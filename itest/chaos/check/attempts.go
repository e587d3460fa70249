package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// OneAttemptAtATime checks W1: an item has one current attempt and so has a session,
// fences rise, and only the current attempt of a live session writes.
func OneAttemptAtATime(e *Evidence) error {
	s := newFleet()
	busy, over := map[wire.SessionID]bool{}, map[wire.Fence]time.Duration{}
	var top wire.Fence
	for f := range s.replay(e) {
		if f.Type == wire.FactWorkTaken {
			attempt, before := lastAttempt(f.Item), s.items[f.Item.ID]
			switch {
			case before == nil || before.State != wire.ItemReady:
				return fmt.Errorf("fact %d takes item %s, which is not ready", f.N, f.Item.ID)
			case attempt.Fence <= top:
				return fmt.Errorf("fact %d gives an attempt fence %d after %d", f.N, attempt.Fence, top)
			case busy[attempt.Session] || !s.live(attempt.Session):
				return fmt.Errorf("fact %d gives an item to a session that is busy or has ended", f.N)
			}
			busy[attempt.Session], top = true, attempt.Fence
		} else if item := writtenByWorker(f); item != "" && !s.letsGo(f) {
			attempt := s.current(item)
			if attempt == nil || attempt.Session != f.Actor || !s.live(f.Actor) {
				return fmt.Errorf("fact %d (%s) is not by a live session's current attempt", f.N, f.Type)
			}
		}
		if attempt := s.concluded(f); attempt != nil {
			busy[attempt.Session], over[attempt.Fence] = false, e.since(f.At)
		}
	}
	refused := map[wire.Code]bool{}
	for _, c := range e.Calls {
		at, ended := over[c.Fence]
		// A spend that was counted may be repeated at any time.
		if c.Item == "" || !ended || c.From <= at+slack || c.Endpoint == wire.BudgetSpend {
			continue
		}
		if c.OK() {
			return fmt.Errorf("an attempt that was over at %v was let write: %s", at, describe(c))
		}
		refused[c.Code] = true
	}
	return cmp.Or(need(refused[wire.CodeNotLive], "a write by the attempt of a session that had ended"),
		need(refused[wire.CodeStaleFence], "a write by a live session's earlier attempt"))
}

// writtenByWorker returns the item that a fact changes, if a session asked for that, and neither added it nor gave
// an order.
func writtenByWorker(f *Fact) wire.ItemID {
	switch {
	case f.Actor == "" || f.OrderedBy != "" || f.Type == wire.FactWorkAdded:
		return ""
	case f.Item != nil:
		return f.Item.ID
	case f.Handoff != nil:
		return f.Handoff.Item
	case f.Effect != nil:
		return f.Effect.Item
	case f.Spend != nil:
		return f.Spend.Item
	}
	return ""
}

// letsGo reports whether all that a fact does is to have a waiting item need less, because
// its session has just completed a prerequisite.
func (s *fleet) letsGo(f *Fact) bool {
	if f.Item == nil || s.items[f.Item.ID] == nil || f.Item.State.Finished() || f.Item.State == wire.ItemRunning {
		return false
	}
	return slices.ContainsFunc(s.items[f.Item.ID].Needs, func(id wire.ItemID) bool {
		return !slices.Contains(f.Item.Needs, id) && lastAttempt(s.items[id]).Session == f.Actor
	})
}

// LostItemsAreHandedOver checks W3: an attempt is lost when its session ends and
// only then, its item is ready again, and each attempt is given the last handoff.
func LostItemsAreHandedOver(e *Evidence) error {
	s := newFleet()
	latest, due := map[wire.ItemID]string{}, map[wire.Fence]string{}
	for f := range s.replay(e) {
		if f.Type == wire.FactWorkNoted {
			latest[f.Handoff.Item] = f.Handoff.Progress
		}
		if f.Type == wire.FactWorkTaken {
			due[lastAttempt(f.Item).Fence] = latest[f.Item.ID]
		}
		attempt := s.concluded(f)
		// An operator may cancel an item before work has read of the ending.
		if attempt == nil || attempt.Outcome == wire.OutcomeCancelled {
			continue
		}
		lost := attempt.Outcome == wire.OutcomeLost
		if lost == s.live(attempt.Session) {
			return fmt.Errorf("fact %d ends an attempt as %s, which its session's state rules out", f.N,
				attempt.Outcome)
		}
		if lost && f.Item.State != wire.ItemReady && f.Item.Crashes < wire.MaxCrashes {
			return fmt.Errorf("fact %d leaves item %s %s, not ready", f.N, f.Item.ID, f.Item.State)
		}
	}
	for id := range s.items {
		if attempt := s.current(id); attempt != nil && !s.live(attempt.Session) {
			return fmt.Errorf("item %s is still with session %s, which has ended", id, attempt.Session)
		}
	}
	inherited := false
	for _, c := range e.Calls {
		if c.Endpoint != wire.WorkTake || c.Reply.Attempt == nil {
			continue
		}
		given := cmp.Or(c.Reply.Handoff, &wire.Handoff{})
		if want := due[c.Reply.Attempt.Fence]; given.Progress != want {
			return fmt.Errorf("attempt %d was handed %q, not %q", c.Reply.Attempt.Fence, given.Progress, want)
		}
		inherited = inherited || slices.ContainsFunc(c.Reply.Item.Attempts, func(a wire.Attempt) bool {
			return a.Number == given.Attempt && a.Outcome == wire.OutcomeLost
		})
	}
	return need(inherited, "a handoff from an attempt that was lost")
}
