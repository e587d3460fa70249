package protocol

import (
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestWholeLifeOfAnAgentIsOneIdentityAndFourSessions(t *testing.T) {
	t.Parallel()
	f := start(t)
	cursor := f.cursor()

	// It opens, works and goes silent, and the fleet warns of that.
	crashed := f.open("alice", seat("main"), `"interval_ms":500`)
	crash := crashed.keepBeating()
	crashed.claim("deploy").ok()
	first := crashed.hold("deploy/prod")
	crashed.beat().with(`"status":"working"`).ok()
	crashed.put(first, "deploy/prod", `"halfway"`).ok()
	crash()
	crashed.ends(wire.ReasonAbandoned)
	alarms := f.alarms().ok().Alarms
	rig.SameJSON(t, "alarms", each(alarms, func(a wire.Alarm) wire.SessionID { return a.Session }), idsOf(crashed))
	rig.SameJSON(t, "kind", alarms[0].Kind, wire.AlarmSessionSilent)

	// Its next session takes up the work, finishes it and stops.
	finished := f.open("alice", seat("main"))
	second := finished.hold("deploy/prod")
	rig.SameJSON(t, "starting point", string(f.record("deploy/prod").ok().Record.Value), `"halfway"`)
	finished.put(second, "deploy/prod", `"done"`).with(`"if_version":1`).ok()
	finished.close().ok()

	// The third is frozen, and unfreezing does not revive it.
	killed := f.open("alice", seat("main"))
	rig.SameJSON(t, "ended by the freeze",
		ids(f.freeze("alice").with(`"by":"ops","note":"runaway spend"`).ok().Sessions), idsOf(killed))
	if refusal := f.opening("alice").refused(wire.CodeFrozen); !strings.Contains(refusal.Message, "runaway spend") {
		t.Errorf("the refusal does not say why: %s", refusal.Message)
	}
	f.unfreeze("alice").ok()
	killed.beat().refused(wire.CodeNotLive)
	live := f.open("alice", seat("main"))
	live.beat().ok()

	history := f.history("alice").ok().Sessions
	rig.SameJSON(t, "history", ids(history), idsOf(live, killed, finished, crashed))
	rig.SameJSON(t, "reasons", each(history, func(s wire.Session) wire.Reason { return s.Reason }),
		[]wire.Reason{"", wire.ReasonKilled, wire.ReasonSignedOut, wire.ReasonAbandoned})
	for _, s := range history {
		rig.SameJSON(t, "identity", s.AgentID, crashed.AgentID)
	}
	rig.SameJSON(t, "identities created", len(ofType(f.factsSince(cursor), wire.FactAgentCreated)), 1)
	rig.SameJSON(t, "what is left", f.status().ok().Counts, wire.Counts{Agents: 1, Sessions: 1, Claims: 1, Records: 1})
	rig.SameJSON(t, "alarms at the end", f.alarms().ok().Alarms, alarms)
	f.wantRoster(live)
	f.awaitBucket(live)
}
