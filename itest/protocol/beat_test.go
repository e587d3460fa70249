package protocol

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// keepBeating publishes beats, whatever else the test waits on, until it is told to stop.
func (s session) keepBeating() (stop func() (lastSent time.Time)) {
	ctx, cancel := context.WithCancel(s.f.T.Context())
	beat, last := s.beat(), make(chan time.Time, 1)
	go func() {
		for {
			sent := time.Now()
			_ = s.f.Conn.Publish(beat.subject(), []byte(beat.body)) // A failure shows as an early ending.
			if !link.Sleep(ctx, 20*time.Millisecond) {
				last <- sent
				return
			}
		}
	}()
	return func() time.Time { cancel(); return <-last }
}

func TestStatusIsCommittedBeforeItsBeatIsAnswered(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	cursor := f.cursor()
	for _, step := range []struct{ fields, want string }{
		{`"status":"working","note":"reading"`, "working: reading"},
		{`"status":"working","note":"reading"`, "working: reading"},
		{`"status":"blocked"`, "blocked: reading"},
		{`"fences":[]`, "blocked: reading"},
		{`"note":""`, "blocked: "},
	} {
		alice.beat().with(step.fields).ok()
		now := alice.now()
		rig.SameJSON(t, "after "+step.fields, string(now.Status)+": "+now.Note, step.want)
	}
	rig.SameJSON(t, "facts", types(f.factsSince(cursor)), []wire.FactType{
		wire.FactSessionStatus, wire.FactSessionStatus, wire.FactSessionStatus,
	})
}

func TestLastOfABurstOfStatusesStands(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	for _, last := range []wire.Status{wire.StatusIdle, wire.StatusIdle, wire.StatusStarting, wire.StatusStarting} {
		var beats []pending[wire.BeatReply]
		for _, status := range []wire.Status{
			wire.StatusWorking, wire.StatusIdle, wire.StatusBlocked, wire.StatusDone, last,
		} {
			beats = append(beats, alice.beat().with(fmt.Sprintf(`"status":%q`, status)).send())
		}
		each(beats, pending[wire.BeatReply].ok)
		rig.SameJSON(t, "status", alice.now().Status, last)
	}
}

func TestPlainPublishIsABeat(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	beat := alice.beat().with(`"status":"idle"`)
	rig.Check(t, f.Conn.Publish(beat.subject(), []byte(beat.body)))
	rig.Until(f.T, "the snapshot shows the beat", func() bool {
		shown := f.snapshot().ok().Sessions[0]
		return !shown.LastBeatAt.IsZero() && shown.Status == wire.StatusIdle
	})
}

func TestBeatListsTheFencesThatTheSessionDoesNotHold(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	kept, revoked, theirs := alice.hold("a"), alice.hold("b"), f.open("bob").hold("c")
	rig.SameJSON(t, "reply", alice.beat().with(fmt.Sprintf(`"fences":[%d,%d]`, kept.Fence, revoked.Fence)).ok(),
		wire.BeatReply{Live: true})

	f.revokeLease(revoked).ok()
	beat := alice.beat().with(fmt.Sprintf(`"fences":[%d,%d,%d]`, kept.Fence, revoked.Fence, theirs.Fence))
	rig.SameJSON(t, "lost", beat.ok().Lost, []wire.Fence{revoked.Fence, theirs.Fence})
}

func TestFleetThatReceivesOnlyBeatsAppendsNothing(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	beat := alice.beat().with(fmt.Sprintf(`"status":"working","note":"same","fences":[%d]`, alice.hold("r").Fence))
	beat.ok()
	cursor := f.cursor()
	head := f.ledger().CachedInfo().State.LastSeq

	rig.Until(f.T, "the bucket shows beats for longer than a role lasts unrenewed", func() bool {
		rig.Check(t, f.Conn.Publish(beat.subject(), []byte(alice.beat().body)))
		alice.beat().ok()
		beat.ok()
		return f.awaitBucket(alice)[alice.ID].LastBeatAt.Sub(alice.StartedAt) > 2500*time.Millisecond
	})

	rig.SameJSON(t, "the ledger's last message", f.ledger().CachedInfo().State.LastSeq, head)
	rig.SameJSON(t, "cursor", f.cursor(), cursor)
}

func TestSilenceEndsASessionThatBeatsKeptAlive(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice", `"interval_ms":500`)
	stop := alice.keepBeating()
	lease := alice.hold("r")
	waiting := f.open("bob").queue("r")

	mute := f.open("mute", `"interval_ms":600`) // Younger, and with a longer grace.
	if silent := mute.ends(wire.ReasonAbandoned).EndedAt.Sub(mute.StartedAt); silent < mute.Grace.Duration() {
		t.Errorf("ended %s after its start, within its grace", silent)
	}

	alice.beat().ok()
	lastSent := stop()
	ended := alice.ends(wire.ReasonAbandoned)
	if silent := ended.EndedAt.Sub(lastSent); silent < alice.Grace.Duration() || ended.LastBeatAt.IsZero() {
		t.Errorf("ended %s after its last beat was sent, which it dates %s", silent, ended.LastBeatAt)
	}
	rig.SameJSON(t, "expiry", ended.ExpiresAt, alice.ExpiresAt)
	rig.SameJSON(t, "the next holder", waiting.ok().Lease.Agent, "bob")
	alice.wantNotLive(lease)
}
