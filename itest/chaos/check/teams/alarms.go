package teams

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// subject is what a standing alarm is raised once for.
type subject struct {
	kind  wire.AlarmKind
	about wire.Key
}

// A frame's alarms come after all of its other facts, so a cause may have come and gone before its alarm is seen.
type alarms struct {
	standing map[subject]bool
	// lapsed has the causes that this frame took away, and owed those of them that must have had their alarm.
	lapsed, owed []subject
	// cleared has the alarms that this frame cleared.
	cleared []subject
}

func newAlarms() alarms { return alarms{standing: map[subject]bool{}} }

// causes returns the kinds of alarm that an item in that state gives cause for, of those that its facts show.
func causes(it item, state *wire.Item) (kinds []wire.AlarmKind) {
	if state.State.Finished() {
		return nil
	}
	it.Item = state
	if it.Stuck {
		kinds = append(kinds, wire.AlarmGoalStuck)
	}
	if it.capped() {
		kinds = append(kinds, wire.AlarmSpendCapped)
	}
	if lastGate(state).State == wire.GatePending {
		kinds = append(kinds, wire.AlarmGateWaiting)
	}
	return kinds
}

// childless reports whether an item is a goal with no child left to wait for, which is cause after the patience.
func (s *fleet) childless(it *item) bool {
	return it != nil && it.Goal && !it.State.Finished() && lastGate(it.Item).State != wire.GatePending &&
		!slices.ContainsFunc(s.children[it.ID], func(child *item) bool { return child.State != wire.ItemDone })
}

// noteChildless comes before a change to an item, or a new child of it.
func (r *Replay) noteChildless(it *item) {
	if r.childless(it) {
		r.alarms.lapsed = append(r.alarms.lapsed, subject{wire.AlarmGoalStuck, wire.KindItem.Key(string(it.ID))})
	}
}

func (r *Replay) noteLapses(was *item, next *wire.Item) {
	r.noteChildless(was)
	a := &r.alarms
	for _, kind := range causes(*was, was.Item) {
		if slices.Contains(causes(*was, next), kind) {
			continue
		}
		gone := subject{kind, wire.KindItem.Key(string(was.ID))}
		raised := kind == wire.AlarmSpendCapped && next.MaxSpend != was.MaxSpend
		a.lapsed = append(a.lapsed, gone)
		if raised || kind == wire.AlarmGoalStuck {
			a.owed = append(a.owed, gone)
		}
		r.Seen.note(capRaised, raised)
	}
}

// hasCause also reports whether it can tell.
func (s *fleet) hasCause(of subject) (has, known bool) {
	_, id, _ := strings.Cut(string(of.about), "/")
	switch it := s.items[wire.ItemID(id)]; {
	case of.about.Kind() == wire.KindBudget:
		return s.stopped(wire.Agent(id)), false
	case it != nil && (of.kind == wire.AlarmGoalStuck || of.kind == wire.AlarmSpendCapped ||
		of.kind == wire.AlarmGateWaiting):
		return slices.Contains(causes(*it, it.Item), of.kind) || of.kind == wire.AlarmGoalStuck && s.childless(it), true
	}
	return false, false
}

func (r *Replay) judgeAlarm(f Fact, alarm *wire.Alarm) {
	if !alarm.Kind.Stands() {
		return
	}
	a, of := &r.alarms, subject{alarm.Kind, alarm.About}
	has, known := r.hasCause(of)
	switch f.Type {
	case wire.FactAlarmRaised:
		if a.standing[of] {
			r.fail(StandingAlarms, "%s is raised again about %s, and was not cleared", of.kind, of.about)
		}
		if known && !has && !slices.Contains(a.lapsed, of) {
			r.fail(StandingAlarms, "%s is raised about %s without cause", of.kind, of.about)
		}
		a.standing[of] = true
	case wire.FactAlarmCleared:
		if !a.standing[of] || alarm.ClearedAt.IsZero() {
			r.fail(StandingAlarms, "%s about %s is cleared, but did not stand or has no cleared_at", of.kind, of.about)
		}
		delete(a.standing, of)
		a.cleared = append(a.cleared, of)
		r.Seen.note(stuckCleared, of.kind == wire.AlarmGoalStuck)
		r.Seen.note(capCleared, of.kind == wire.AlarmSpendCapped)
	case wire.FactAlarmSuppressed:
		r.fail(StandingAlarms, "%s about %s is held back by a dedupe window", of.kind, of.about)
	}
}

func (r *Replay) closeAlarms() {
	a := &r.alarms
	for _, of := range a.owed {
		if !a.standing[of] && !slices.Contains(a.cleared, of) {
			r.fail(StandingAlarms, "nobody was told of %s about %s while it lasted", of.kind, of.about)
		}
	}
	a.lapsed, a.owed, a.cleared = nil, nil, nil
}

// endAlarms takes it that a fleet at rest has no unknown effect, monitor, ready item or blocked session.
func (r *Replay) endAlarms() {
	inOrder := func(a, b subject) int { return cmp.Or(cmp.Compare(a.about, b.about), cmp.Compare(a.kind, b.kind)) }
	for _, of := range slices.SortedFunc(maps.Keys(r.alarms.standing), inOrder) {
		if has, _ := r.hasCause(of); !has {
			r.fail(StandingAlarms, "%s about %s is left standing without cause", of.kind, of.about)
		}
	}
}

// Stands reports whether an alarm has been raised, and not cleared.
func (r *Replay) Stands(kind wire.AlarmKind, about wire.Key) bool {
	return r.alarms.standing[subject{kind, about}]
}
