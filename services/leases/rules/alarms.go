package rules

import (
	"cmp"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

// These bound what a window keeps of the alarms that it holds back. [role.AlarmBytes] allows for that much.
const (
	maxHeldNames  = 10
	maxHeldDetail = 160
)

// alarm is about a session's ending.
func (d *Decision) alarm(s *wire.Session, kind wire.AlarmKind) []ledger.Change {
	a := d.agents[s.Agent]
	alarm := wire.Alarm{Kind: kind, Agent: s.Agent, Session: s.ID, At: d.Now, ExitCode: s.ExitCode}
	changes := d.dedupe(a.Identity, alarm, a.alarms[kind])
	changes[len(changes)-1].Session = s.ID
	return changes
}

// dedupe raises an alarm, or holds it back if the last of its agent and kind is within the window. That is its last
// change. Those before it move the window's names, or summarize the last window if upkeep has yet to.
func (d *Decision) dedupe(owner *wire.Identity, alarm wire.Alarm, last *wire.Alarm) []ledger.Change {
	if last == nil {
		return []ledger.Change{alarmChange(wire.FactAlarmRaised, owner, &alarm)}
	}
	if alarm.Kind.Stands() { // The key holds only the latest, and a reader may expect one in a window.
		return []ledger.Change{
			alarmChange(wire.FactAlarmForgotten, owner, last), alarmChange(wire.FactAlarmRaised, owner, &alarm),
		}
	}
	if d.inWindow(last) {
		suppressed := alarmChange(wire.FactAlarmSuppressed, owner, holdBack(alarm, last))
		if sampleIsFull(last) {
			return []ledger.Change{keepSample(last), suppressed}
		}
		return []ledger.Change{suppressed}
	}
	alarm.Suppressed = last.Since
	raised := alarmChange(wire.FactAlarmRaised, owner, &alarm)
	if awaitsSummary(last) {
		return append(d.summarize(owner, last), raised)
	}
	return []ledger.Change{raised}
}

func (d *Decision) inWindow(alarm *wire.Alarm) bool {
	return d.Now.Sub(alarm.At) < d.settings.AlarmDedupe.Duration()
}

func awaitsSummary(alarm *wire.Alarm) bool {
	return alarm != nil && alarm.HeldBack != nil && alarm.HeldBack.SummarizedAt.IsZero()
}

func sampleIsFull(alarm *wire.Alarm) bool {
	return awaitsSummary(alarm) && len(alarm.HeldBack.Sample) >= maxHeldNames
}

// holdBack returns the state of last's window with one more alarm in it. At stays the start of the window.
func holdBack(alarm wire.Alarm, last *wire.Alarm) *wire.Alarm {
	held := wire.HeldBack{Kind: alarm.Kind, Agent: alarm.Agent}
	switch {
	case awaitsSummary(last):
		held = *last.HeldBack
	case last.HeldBack == nil: // An older version counts them without their names.
		held.Count = last.Since
	}
	held.Count++
	named := slices.ContainsFunc(held.Sample, func(other wire.HeldAlarm) bool {
		return other.About == alarm.About && (alarm.About != "" || other.Session == alarm.Session)
	})
	switch {
	case sampleIsFull(last):
		held.Sample = nil
	case !named && !sampleMoved(last):
		held.Sample = append(slices.Clip(held.Sample), wire.HeldAlarm{
			At: alarm.At, Session: alarm.Session, About: alarm.About, Detail: wire.CutText(alarm.Detail, maxHeldDetail),
		})
	}
	alarm.At, alarm.Suppressed, alarm.Since, alarm.HeldBack = last.At, last.Suppressed, last.Since+1, &held
	return &alarm
}

// summarize tells what a window held back. That is no alarm, and starts no window.
func (d *Decision) summarize(owner *wire.Identity, last *wire.Alarm) []ledger.Change {
	held := *last.HeldBack
	held.SummarizedAt = d.Now
	if moved := d.samples[sampleKey(last)]; moved != nil && sampleMoved(last) {
		held.Sample = moved.Names
	}
	return append(d.forgetSample(last), alarmChange(wire.FactAlarmSummarized, owner, &wire.Alarm{
		Kind: last.Kind, Agent: last.Agent, At: last.At, Suppressed: last.Suppressed, Since: last.Since,
		HeldBack: &held,
	}))
}

// SummarizeAlarms tells what was held back by each dedupe window that has ended.
func (d *Decision) SummarizeAlarms() error {
	began := d.Now.Add(-d.settings.AlarmDedupe.Duration())
	for _, key := range d.windows.Due(began.UnixMicro(), upkeepBatch) {
		last := d.holding[key]
		if err := d.commit(d.summarize(d.agents[last.Agent].Identity, last)...); err != nil {
			return err
		}
	}
	return nil
}

func (s *State) applyAlarm(e *ledger.Entry, alarm *wire.Alarm) {
	if e.Type == wire.FactAlarmCleared {
		return
	}
	upsert(s.agents[alarm.Agent].alarms, alarm.Kind, alarm, e.Removed)
	old, holds := s.holding[e.Key], awaitsSummary(alarm) && !e.Removed
	upsert(s.holding, e.Key, alarm, !holds)
	if old != nil && holds && old.At.Equal(alarm.At) {
		return // It is the same window.
	}
	if old != nil {
		s.windows.Remove(old.At.UnixMicro(), e.Key)
	}
	if holds {
		s.windows.Add(alarm.At.UnixMicro(), e.Key)
	}
}

// hasOpenWindow reports whether forgetting an agent would lose a summary, or let a second alarm into a window.
func (d *Decision) hasOpenWindow(a *agent) bool {
	for _, alarm := range a.alarms {
		if d.inWindow(alarm) || awaitsSummary(alarm) {
			return true
		}
	}
	return false
}

// roleAlarms returns the changes for a role's alarms. An alarm belongs to an identity, so it makes any that is missing.
func (d *Decision) roleAlarms(service wire.Service, wanted []role.Alarm) ([]ledger.Change, error) {
	var changes []ledger.Change
	// These are what the earlier alarms of this same commit will have left.
	identities, latest := map[wire.Agent]*wire.Identity{}, map[wire.Key]*wire.Alarm{}
	for _, w := range wanted {
		if w.Agent.Check() != nil || wire.Agent(w.Kind).Check() != nil {
			return nil, wire.Errorf(wire.CodeInvalid, "an alarm needs an agent and a kind")
		}
		if identities[w.Agent] == nil {
			identity, created := d.identify(w.Agent)
			identities[w.Agent], changes = identity, append(changes, created...)
		}
		alarm := wire.Alarm{
			Kind: w.Kind, Agent: w.Agent, Session: w.Session, At: cmp.Or(w.At, d.Now), About: w.About, Detail: w.Detail,
			ExitCode: w.ExitCode,
		}
		if w.Cleared {
			changes = append(changes, d.clear(service, identities[w.Agent], alarm))
			continue
		}
		last := latest[alarmKey(&alarm)]
		if a := d.agents[w.Agent]; a != nil {
			last = cmp.Or(last, a.alarms[w.Kind])
		}
		for _, change := range d.dedupe(identities[w.Agent], alarm, last) {
			change.Role = service
			changes, latest[change.Key] = append(changes, change), ledger.Is[wire.Alarm](change.State)
		}
	}
	return changes, nil
}

// clear tells that an alarm's cause is gone, under a key of its own that is never live.
func (d *Decision) clear(service wire.Service, owner *wire.Identity, alarm wire.Alarm) ledger.Change {
	alarm.ClearedAt = later(d.Now, alarm.At)
	change := alarmChange(wire.FactAlarmCleared, owner, &alarm)
	change.Key, change.Removed, change.Role = change.Key+"/"+alarm.About, true, service
	return change
}

func alarmKey(alarm *wire.Alarm) wire.Key {
	return wire.KindAlarm.Key(string(alarm.Agent) + "/" + string(alarm.Kind))
}

func alarmChange(fact wire.FactType, owner *wire.Identity, alarm *wire.Alarm) ledger.Change {
	return ledger.Change{
		Type: fact, Key: alarmKey(alarm), State: ledger.Of(alarm), Removed: fact == wire.FactAlarmForgotten,
		Agent: owner.Name, AgentID: owner.ID,
	}
}
