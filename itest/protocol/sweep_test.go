package protocol

import (
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestSessionIsWarnedAndThenExpiresHoweverItBeats(t *testing.T) {
	t.Parallel()
	f := start(t)
	cursor := f.cursor()
	alice := f.open("alice", `"lifetime_ms":1000`)
	rig.Until(f.T, "a beat is refused", func() bool {
		sent := time.Now()
		_, refusal := alice.beat().try()
		if refusal == nil && sent.After(alice.ExpiresAt) {
			t.Fatal("a beat sent after the session's expiry was answered live")
		}
		return refusal != nil
	})
	ended := alice.ends(wire.ReasonExpired)

	facts := f.factsSince(cursor)
	rig.SameJSON(t, "facts, with no alarm", types(facts),
		[]wire.FactType{wire.FactAgentCreated, wire.FactSessionOpened, wire.FactSessionExpiring, wire.FactSessionEnded})
	warned, age := facts[2].At.Sub(alice.StartedAt), ended.EndedAt.Sub(alice.StartedAt)
	if warned < 900*time.Millisecond || age < time.Second {
		t.Errorf("warned after %s and ended after %s of a lifetime of 1s", warned, age)
	}
	rig.SameJSON(t, "expiring", rig.Decode[wire.Session](t, facts[2].State).Expiring, true)
}

func TestExpiredSessionCanDoNothingEvenWithNoSweeper(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.Mesh.StopService(t, wire.ServiceSweeper)
	var (
		alice session
		lease wire.Lease
	)
	rig.Until(f.T, "a short-lived session has a lease", func() bool {
		alice = f.open("alice", `"lifetime_ms":1000`)
		reply, refusal := alice.acquire("r").try()
		lease = reply.Lease
		return refusal == nil
	})
	rig.Until(f.T, "its lifetime has passed", func() bool { return time.Now().After(alice.ExpiresAt) })

	alice.wantNotLive(lease)
	rig.SameJSON(t, "its fence is current", f.fence("r", lease).ok().Current, false)
	rig.SameJSON(t, "reason", alice.acquire("r").refused(wire.CodeNotLive).Reason, wire.ReasonExpired)

	f.Mesh.StartService(t, wire.ServiceSweeper)
	alice.ends(wire.ReasonExpired)
	f.open("bob").hold("r")
}

func TestOnlyTheCurrentSweepersFenceEndsSessions(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	lease := alice.hold("r")
	ending := wire.Ending{Session: alice.ID, Reason: wire.ReasonAbandoned}
	old := f.sweeperFence(0)
	f.Mesh.StopService(t, wire.ServiceSweeper)
	f.Mesh.StartService(t, wire.ServiceSweeper)
	current := f.sweeperFence(old)

	for _, fence := range []wire.Fence{
		old, current + 1, lease.Fence, f.status().ok().Roles[wire.ServicePresence].Fence,
	} {
		f.sweep(fence, ending).refused(wire.CodeStaleFence)
	}
	f.wantRoster(alice)

	cursor := f.cursor()
	rig.SameJSON(t, "ended", ids(f.sweep(current, ending, ending).ok().Sessions), idsOf(alice))
	rig.SameJSON(t, "ended by a repeat", f.sweep(current, ending).ok().Sessions, nil)
	sameSet(t, "facts", types(f.factsSince(cursor)), []wire.FactType{
		wire.FactLeaseReleased, wire.FactSessionEnded, wire.FactAlarmRaised,
	})
}

func TestFiveCrashesAroundARestartAreFiveEndingsAndOneAlarm(t *testing.T) {
	t.Parallel()
	f := start(t)
	cursor := f.cursor()
	f.open("alice").close().ok()
	rig.SameJSON(t, "alarms after a sign-out", f.alarms().ok().Alarms, nil)

	var crashed []session
	for i := range 5 {
		if i == 3 {
			f.restart()
		}
		crashed = append(crashed, f.open("alice", quick, seat("main")))
		crashed[i].ends(wire.ReasonAbandoned)
	}

	facts, alarms := f.factsSince(cursor), f.alarms().ok().Alarms
	rig.SameJSON(t, "endings, with the sign-out", len(ofType(facts, wire.FactSessionEnded)), 6)
	rig.SameJSON(t, "alarms raised", len(ofType(facts, wire.FactAlarmRaised)), 1)
	rig.SameJSON(t, "alarms listed", len(alarms), 1)
	rig.SameJSON(t, "alarm", alarms[0], wire.Alarm{
		Kind: wire.AlarmSessionSilent, Agent: "alice", Session: crashed[0].ID, At: alarms[0].At,
	})
}

func TestAlarmsAreDeduplicatedByAgentAndKindAndCountWhatWasHeldBack(t *testing.T) {
	t.Parallel()
	f := start(t)
	fail := func(agent wire.Agent) wire.SessionID {
		return f.open(agent).close().with(`"exit_code":3`).ok().Session.ID
	}
	first := fail("alice")
	fail("alice")
	fail("alice")
	other := fail("bob")
	silent := f.open("alice", quick).ends(wire.ReasonAbandoned)
	f.set(wire.SettingsChange{AlarmDedupe: new(wire.Millis(100))}).ok() // The silence took longer than that.
	last := fail("alice")

	alarms := f.alarms().ok().Alarms
	if !slices.IsSortedFunc(alarms, func(a, b wire.Alarm) int { return b.At.Compare(a.At) }) {
		t.Errorf("want the newest first: %+v", alarms)
	}
	rig.SameJSON(t, "the latest two", f.alarms().with(`"limit":2`).ok().Alarms, alarms[:min(2, len(alarms))])
	rig.SameJSON(t, "alarms",
		each(alarms, func(a wire.Alarm) wire.Alarm { a.At = time.Time{}; return a }), []wire.Alarm{
			{Kind: wire.AlarmSessionFailed, Agent: "alice", Session: last, ExitCode: new(3), Suppressed: 2},
			{Kind: wire.AlarmSessionSilent, Agent: "alice", Session: silent.ID},
			{Kind: wire.AlarmSessionFailed, Agent: "bob", Session: other, ExitCode: new(3)},
			{Kind: wire.AlarmSessionFailed, Agent: "alice", Session: first, ExitCode: new(3)},
		})
}
