package rules

import (
	"cmp"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

// alarm is about a session's ending.
func (d *Decision) alarm(s *session, kind wire.AlarmKind) ledger.Change {
	return s.did(d.dedupe(wire.Alarm{Kind: kind, Agent: s.Agent, Session: s.ID, At: d.Now}, d.agents[s.Agent].alarms[kind]))
}

// dedupe raises an alarm, or counts it against the last of its agent and kind if that is within the window.
func (d *Decision) dedupe(alarm wire.Alarm, last *wire.Alarm) ledger.Change {
	fact := wire.FactAlarmRaised
	if last != nil {
		if alarm.Suppressed = last.Since; d.Now.Sub(last.At) < d.settings.AlarmDedupe.Duration() {
			fact, alarm = wire.FactAlarmSuppressed, *last
			alarm.Since++
		}
	}
	return alarmChange(fact, &alarm)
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
		alarm := wire.Alarm{Kind: w.Kind, Agent: w.Agent, Session: w.Session, At: d.Now, About: w.About, Detail: w.Detail}
		last := latest[alarmKey(&alarm)]
		if a := d.agents[w.Agent]; a != nil {
			last = cmp.Or(last, a.alarms[w.Kind])
		}
		change := d.dedupe(alarm, last)
		change.Agent, change.AgentID, change.Role = w.Agent, identities[w.Agent].ID, service
		changes, latest[change.Key] = append(changes, change), ledger.Is[wire.Alarm](change.State)
	}
	return changes, nil
}

func alarmKey(alarm *wire.Alarm) wire.Key {
	return wire.KindAlarm.Key(string(alarm.Agent) + "/" + string(alarm.Kind))
}

func alarmChange(fact wire.FactType, alarm *wire.Alarm) ledger.Change {
	return ledger.Change{Type: fact, Key: alarmKey(alarm), State: ledger.Of(alarm), Removed: fact == wire.FactAlarmForgotten}
}
