//go:build unix

package durable

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

// noHold lets a test take leases in a new life at once.
var noHold = mesh.RestoreOptions{Hold: new(time.Duration)}

// awaitLease takes a lease once a new life's hold is over.
func (f *fleet) awaitLease(s wire.Session, resource wire.Resource) (lease wire.Lease) {
	f.t.Helper()
	rig.Eventually(f.t, "a lease is granted", func() (err error) {
		lease, err = f.acquire(s, resource)
		return err
	})
	return lease
}

func TestRestoreIsADeclaredNewLife(t *testing.T) {
	t.Parallel()
	f, ctx, file := newFleet(t).start(), t.Context(), filepath.Join(t.TempDir(), "fleet.backup")
	c := f.populate()
	before, status, alarms := load(t, f.store), try(f.Status(ctx)).or(t), try(f.Alarms(ctx, wire.AlarmsRequest{})).or(t)
	saved := runJSON[mesh.Saved](t, 0, "backup", file, "--server", f.hosted.URL())
	same(t, "backup", []any{saved.Life, saved.Confirmed, saved.Counts}, []any{status.Life, true, status.Counts})
	same(t, "mode", try(os.Stat(file)).or(t).Mode(), 0o600)
	unsaved := try(f.acquire(f.open("carol"), "later")).or(t)
	f.stop()

	began := time.Now()
	restored := runJSON[mesh.Restored](t, 0, "restore", file, "--data", f.config.Data, "--force", "--hold", "0s")
	if restored.Life == status.Life || restored.From != status.Life || int64(restored.First) < began.UnixMicro() || restored.Ended != 2 {
		t.Errorf("restored %+v from life %s at %d", restored, status.Life, began.UnixMicro())
	}
	same(t, "life in the head file", f.head().Life, restored.Life)
	same(t, "leases in the backup of what was replaced", readBackup(t, restored.Replaced.File).Count(wire.KindLease), 2)

	now := try(f.start().Status(ctx)).or(t)
	same(t, "life", now.Life, restored.Life)
	same(t, "counts", now.Counts, wire.Counts{Agents: 3, Claims: 1, Records: 1})
	same(t, "what carries over", lasting(t, load(t, f.store)), lasting(t, before))
	same(t, "alarms", try(f.Alarms(ctx, wire.AlarmsRequest{})).or(t), alarms)
	_, err := f.Changes(ctx, wire.ChangesRequest{Cursor: status.Cursor})
	refused(t, err, wire.CodeCursorExpired)
	for _, lease := range []wire.Lease{c.lease, unsaved} {
		_, err = f.put(lease, "first", "v1")
		refused(t, err, wire.CodeNotLive)
		_, err = ask[wire.BeatReply](f, lease.Agent, wire.Beat, wire.BeatRequest{Session: lease.Session})
		refused(t, err, wire.CodeNotLive)
	}
	_, err = ask[wire.SessionReply](f, "mallory", wire.SessionOpen, wire.OpenRequest{})
	refused(t, err, wire.CodeFrozen)

	alice := f.openWith("alice", wire.OpenRequest{Seat: "desk"})
	same(t, "agent id", alice.AgentID, c.alice.AgentID)
	lease := f.awaitLease(alice, "deploy/prod")
	if lease.Fence <= unsaved.Fence || lease.Fence <= restored.First {
		t.Errorf("fence %d is not above %d and %d", lease.Fence, unsaved.Fence, restored.First)
	}
	same(t, "version", try(f.put(lease, "", "v2")).or(t).Version, 2)
	f.exit(alice, 3)
	same(t, "alarms within the old window", try(f.Alarms(ctx, wire.AlarmsRequest{})).or(t), alarms)
	var endings []string
	for _, s := range try(f.History(ctx, wire.HistoryRequest{Agent: "alice"})).or(t).Sessions {
		endings = append(endings, string(s.Reason)+" "+s.EndedBy)
	}
	same(t, "history", endings, []string{"signed_out ", "signed_out ", "signed_out ", "killed restore"})
	f.sound()
}

func TestRestoredFleetHoldsLeasesForTheLongestGrace(t *testing.T) {
	t.Parallel()
	f, ctx, file := newFleet(t), t.Context(), filepath.Join(t.TempDir(), "fleet.backup")
	f.config.Settings.Interval = new(wire.ToMillis(10 * time.Minute))
	backUp := func() {
		try(mesh.Backup(ctx, mesh.Config{Server: f.hosted.URL()}, file)).or(t)
	}
	holdAfter := func(config mesh.Config) time.Duration {
		return try(mesh.Restore(ctx, config, file, mesh.RestoreOptions{Force: true})).or(t).Hold.Duration()
	}
	f.start()
	backUp()
	same(t, "hold with no session", holdAfter(mesh.Config{Data: t.TempDir()}), 30*time.Minute)
	f.openWith("slow", wire.OpenRequest{Interval: new(wire.ToMillis(20 * time.Minute))})
	backUp()
	same(t, "hold with a slow session", holdAfter(mesh.Config{Data: t.TempDir()}), time.Hour)
	f.openWith("slower", wire.OpenRequest{Interval: new(wire.ToMillis(time.Hour))})
	f.stop()
	same(t, "hold with a slower one since the backup", holdAfter(f.config), 3*time.Hour)
	same(t, "hold of a second restore within the first's", holdAfter(f.config), 3*time.Hour)

	f.start().restart()
	_, err := f.acquire(f.open("alice"), "deploy")
	refused(t, err, wire.CodeUnavailable)
	says(t, fmt.Sprint(err), "restored", "3h")
}

func TestRestoreNumbersAboveAllItKnowsOfWhenTheClockIsBehind(t *testing.T) {
	t.Parallel()
	f := unpack(t, format1)
	f.config.Fleet = "restored"
	old := try(f.start().Status(t.Context())).or(t).Ledger.Head
	f.stop()
	f.ahead.Add(-int64(1000 * time.Hour))
	if first := try(mesh.Restore(t.Context(), f.config, format1+".backup", mesh.RestoreOptions{Force: true})).or(t).First; first <= old {
		t.Errorf("the new life starts at %d, but the old one had reached %d", first, old)
	}
	f.start().sound()
}

func TestLargeRestoreSpansFramesAndKeepsHistory(t *testing.T) {
	t.Parallel()
	f, ctx, file := newFleet(t).start(), t.Context(), filepath.Join(t.TempDir(), "fleet.backup")
	labels := map[string]string{"a": bulk[:4000], "b": bulk[:4000], "c": bulk[:4000]}
	var want []wire.SessionID
	for i := range 100 {
		s := f.openWith("alice", wire.OpenRequest{Labels: labels})
		if want = slices.Insert(want, 0, s.ID); i%2 == 0 {
			f.exit(s, 0)
		}
	}
	try(mesh.Backup(ctx, mesh.Config{Server: f.hosted.URL()}, file)).or(t)

	f = newFleet(t)
	try(mesh.Restore(ctx, f.config, file, noHold)).or(t)
	if frames := f.head().Seq; frames < 3 {
		t.Fatalf("the restore took only %d frames", frames)
	}
	var got []wire.SessionID
	f.start()
	for request := (wire.HistoryRequest{Agent: "alice", Limit: new(17)}); ; {
		page := try(f.History(ctx, request)).or(t)
		for _, s := range page.Sessions {
			got = append(got, s.ID)
		}
		if request.Page = page.NextPage; page.NextPage == "" {
			break
		}
	}
	same(t, "history", got, want)
	f.sound()
}

func TestRestoreOnAClusterKeepsReplicasAndResetsWatchers(t *testing.T) {
	t.Parallel()
	f, ctx, dir := newFleet(t), t.Context(), t.TempDir()
	f.config.Data, f.config.Server, f.config.Replicas = "", rig.StartNATS(t, 3, "").URLs(), 3
	client := rig.Connect(t, f.config.Server)
	f.start()
	session := try(client.Open(ctx, muster.SessionConfig{Agent: "alice"})).or(t)
	next, stop := iter.Pull2(client.Watch(ctx))
	defer stop()
	view, err, _ := next()
	check(t, err)
	same(t, "sessions before", len(view.Sessions()), 1)
	file := filepath.Join(dir, "fleet.backup")
	run(t, 0, "backup", file, "--server", f.config.Server)
	f.stop()

	run(t, 0, "restore", file, "--server", f.config.Server, "--force", "--save", filepath.Join(dir, "replaced"))
	f.config.Replicas = 0
	same(t, "replicas", try(f.start().Status(ctx)).or(t).Ledger.Replicas, 3)
	for reset := false; !reset; reset = view.Reset {
		view, err, _ = next()
		check(t, err)
	}
	same(t, "sessions after", len(view.Sessions()), 0)
	refused(t, session.Beat(ctx, "", nil), wire.CodeNotLive)
	f.sound()
}
