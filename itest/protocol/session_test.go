package protocol

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// wantNotLive checks that the session can do nothing, not even with a lease on "r".
func (s session) wantNotLive(lease wire.Lease) {
	s.f.T.Helper()
	s.beat().refused(wire.CodeNotLive)
	s.beat().with(`"status":"working"`).refused(wire.CodeNotLive)
	s.prompt(s).refused(wire.CodeNotLive)
	s.acquire("free").refused(wire.CodeNotLive)
	s.cancel("r").refused(wire.CodeNotLive)
	s.release(lease).refused(wire.CodeNotLive)
	s.claim("free").refused(wire.CodeNotLive)
	s.drop("r").refused(wire.CodeNotLive)
	s.put(lease, "r", "1").refused(wire.CodeNotLive)
	s.close().refused(wire.CodeNotLive)
}

func TestEmptyRequestOpensASessionWithThePublishedDefaults(t *testing.T) {
	t.Parallel()
	f := startWith(t, wire.SettingsChange{})
	got := call[wire.SessionReply]{f, wire.SessionOpen, "alice", ""}.ok().Session
	rig.SameJSON(t, "session", got, wire.Session{
		ID: got.ID, Agent: "alice", AgentID: got.AgentID, Serial: got.Serial, Status: wire.StatusStarting,
		Interval: 10_000, Grace: 30_000, StartedAt: got.StartedAt, ExpiresAt: got.StartedAt.Add(30 * 24 * time.Hour),
	})
}

func TestSessionKeepsWhatItAskedForAndItsAgentsIdentity(t *testing.T) {
	t.Parallel()
	f := start(t)
	first := f.open("alice", seat("a b/c"),
		`"interval_ms":60000,"lifetime_ms":600000,"title":"é\u001b[2J\n","labels":{"k ":"v\t"}`)
	rig.SameJSON(t, "session", first.now(), wire.Session{
		ID: first.ID, Agent: "alice", AgentID: first.AgentID, Serial: first.Serial, Status: wire.StatusStarting,
		Interval: 60_000, Grace: 120_000, StartedAt: first.StartedAt, ExpiresAt: first.StartedAt.Add(10 * time.Minute),
		Seat: "a b/c", Title: "é\x1b[2J\n", Labels: map[string]string{"k ": "v\t"},
	})
	first.close().ok()
	second, other := f.open("alice"), f.open("bob")
	if second.AgentID != first.AgentID || second.ID == first.ID || other.AgentID == first.AgentID {
		t.Errorf("want one identity for each name and one id for each session: %+v, %+v, %+v", first.Session,
			second.Session, other.Session)
	}
}

func TestClosingEndsASessionOnceAndFreesItsLeasesInTheSameFrame(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	lease := alice.hold("r")
	alice.hold("other")

	ended := alice.close().with(`"exit_code":0,"note":"all done"`).ok().Session
	rig.SameJSON(t, "ending", []string{string(ended.Reason), ended.EndNote}, []string{"signed_out", "all done"})
	rig.SameJSON(t, "exit code", ended.ExitCode, new(0))
	rig.SameJSON(t, "the session when looked up", alice.now(), ended)
	f.wantRoster()
	rig.SameJSON(t, "alarms", f.alarms().ok().Alarms, nil)

	var withEnding [][]wire.FactType
	for _, frame := range f.frames() {
		if inFrame := types(factsOf(t, frame)); slices.Contains(inFrame, wire.FactSessionEnded) {
			withEnding = append(withEnding, slices.DeleteFunc(inFrame, func(ft wire.FactType) bool {
				return ft != wire.FactLeaseReleased
			}))
		}
	}
	rig.SameJSON(t, "releases beside the ending", withEnding, [][]wire.FactType{
		{wire.FactLeaseReleased, wire.FactLeaseReleased},
	})

	cursor := f.cursor()
	alice.wantNotLive(lease)
	rig.SameJSON(t, "reason", alice.close().refused(wire.CodeNotLive).Reason, wire.ReasonSignedOut)
	f.wantNothingSince(cursor)
}

func TestUnknownOrAnotherAgentsSessionIsNotLive(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	lease := alice.hold("r")
	alice.claim("r").ok()
	f.open("bob")
	cursor := f.cursor()

	f.stranger("alice").wantNotLive(lease)
	borrowed := alice
	borrowed.Agent = "bob"
	borrowed.wantNotLive(lease)

	f.wantNothingSince(cursor)
	rig.SameJSON(t, "alice's last beat", alice.now().LastBeatAt, time.Time{})
}

func TestSeatHoldsOneLiveSessionOfAnAgent(t *testing.T) {
	t.Parallel()
	f := start(t)
	atSeat := f.find(wire.SessionRequest{Agent: "alice", Seat: "main"})
	atSeat.refused(wire.CodeNotFound)
	first := f.open("alice", seat("main"))
	f.opening("alice", seat("main")).refused(wire.CodeConflict)
	f.open("alice", seat("spare"))
	f.open("bob", seat("main"))
	rig.SameJSON(t, "at the seat", atSeat.ok().Session.ID, first.ID)

	first.close().ok()
	second := f.open("alice", seat("main"))
	rig.SameJSON(t, "at the seat after renewal", atSeat.ok().Session.ID, second.ID)
}

func TestOldSessionsLateMessagesLeaveTheNewOneUntouched(t *testing.T) {
	t.Parallel()
	f := start(t)
	old := f.open("alice", seat("main"))
	oldLease := old.hold("r")
	old.close().ok()
	renewed := f.open("alice", seat("main"))
	lease := renewed.hold("r")
	cursor := f.cursor()

	old.wantNotLive(oldLease)
	old.wantNotLive(lease)
	renewed.release(oldLease).refused(wire.CodeStaleFence)

	f.wantNothingSince(cursor)
	rig.SameJSON(t, "the new session", renewed.now(), renewed.Session)
	rig.SameJSON(t, "its fence is current", f.fence("r", lease).ok().Current, true)
}

func TestChangedSettingsApplyOnlyToNewSessions(t *testing.T) {
	t.Parallel()
	f := start(t)
	before := f.open("alice")
	change := wire.SettingsChange{Interval: new(wire.Millis(60_000)), MissedBeats: new(5)}
	want := f.status().ok().Settings.With(change)
	rig.SameJSON(t, "reply", f.set(change).ok().Settings, want)
	rig.SameJSON(t, "status", f.status().ok().Settings, want)
	rig.SameJSON(t, "new grace", f.open("alice").Grace, 300_000)
	rig.SameJSON(t, "old grace", before.now().Grace, before.Grace)
}

func TestChangeOfSettingsThatHaveChangedDoesNothing(t *testing.T) {
	t.Parallel()
	f := start(t)
	seen := func() string { return `"if_match":"` + string(f.status().ok().SettingsETag) + `"` }
	stale := seen()
	theirs := f.set(wire.SettingsChange{AgentQuotas: wire.Quotas{Claims: 7}}).with(stale).id("theirs")
	want := theirs.ok().Settings
	rig.SameJSON(t, "a repeat", theirs.ok().Settings, want)

	mine := f.set(wire.SettingsChange{MissedBeats: new(5)})
	mine.with(stale).refused(wire.CodeConflict)
	rig.SameJSON(t, "settings", f.status().ok().Settings, want)
	rig.SameJSON(t, "missed beats", mine.with(seen()).ok().Settings.MissedBeats, 5)
}

func TestRestartResumesTheSameLifeWithEverythingAcknowledged(t *testing.T) {
	t.Parallel()
	f := start(t)
	tour(f)
	f.freeze("carol").ok()
	f.awaitEdges(2)
	state := func() json.RawMessage {
		roster, status := f.snapshot().ok(), f.status().ok()
		roster.Cursor, roster.Stale = "", false
		for i := range roster.Sessions {
			roster.Sessions[i].LastBeatAt = time.Time{} // Beats never touch the disk.
		}
		return rig.Encode(t, []json.RawMessage{
			rig.Encode(t, roster), rig.Encode(t, status.Life), rig.Encode(t, status.Settings),
			rig.Encode(t, status.Freezes),
			rig.Encode(t, f.record("a").ok().Record), rig.Encode(t, f.alarms().ok().Alarms),
			rig.Encode(t, f.history("carol").ok().Sessions),
		})
	}
	before, cursor := state(), f.cursor()

	f.restart()

	rig.SameJSON(t, "state", state(), before)
	f.wantNothingSince(cursor)
	f.opening("carol").refused(wire.CodeFrozen)
	f.opening("alice", seat("main")).refused(wire.CodeConflict)
	f.open("dave").acquire("a").refused(wire.CodeHeld)
	rig.Until(f.T, "the bucket is rebuilt", func() bool { return len(f.bucketValues()) == 3 })
}
