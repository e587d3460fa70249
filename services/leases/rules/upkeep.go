package rules

import (
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// upkeepBatch bounds what one pass does, so that requests do not wait behind it.
const upkeepBatch = 1000

// WarnExpiring marks the sessions that have used nine tenths of their lifetime.
func (d *Decision) WarnExpiring() error {
	for _, id := range d.warnings.Due(d.Now.UnixMicro(), upkeepBatch) {
		s := d.sessions[id]
		next := *s.Session
		next.Expiring = true
		if err := d.commit(s.becomes(wire.FactSessionExpiring, &next)); err != nil {
			return err
		}
	}
	return nil
}

// Resume ends a restored fleet's hold on leases, if this writer has served for as long as it asks.
func (d *Decision) Resume(served time.Duration) (bool, error) {
	if d.restore == nil || served < d.restore.Hold.Duration() {
		return false, nil
	}
	return true, d.commit(ledger.Change{
		Type: ledger.FactFleetResumed, Key: ledger.KeyRestore, State: ledger.Of(d.restore), Removed: true,
	})
}

// Forget drops old bars, and agents that have been unused for as long as history
// is kept. One that is frozen, claims something or is in an alarm's window stays.
func (d *Decision) Forget() error {
	for _, b := range d.bars {
		if d.Now.Sub(b.At) > ledger.EndingAge {
			if err := d.commit(barChange(factTreeUnbarred, b)); err != nil {
				return err
			}
		}
	}
	forgotten := 0
	for _, a := range d.agents {
		used := len(a.sessions) > 0 || d.Now.Sub(a.lastUsed) < d.settings.HistoryAge.Duration()
		if used || a.claims > 0 || a.Frozen != nil || d.hasOpenWindow(a) {
			continue
		}
		var changes []ledger.Change
		for _, alarm := range a.alarms {
			changes = append(changes, d.forgetSample(alarm)...) // An older version may have left one.
			changes = append(changes, alarmChange(wire.FactAlarmForgotten, a.Identity, alarm))
		}
		if err := d.commit(append(changes, identityChange(wire.FactAgentForgotten, a.Identity))...); err != nil {
			return err
		}
		forgotten++
		if forgotten == 10*upkeepBatch {
			break
		}
	}
	return nil
}

// ForgetEvery returns how often [Decision.Forget] is worth its look at every agent.
func (s *State) ForgetEvery() time.Duration {
	return min(s.settings.HistoryAge.Duration()/4, time.Minute)
}
