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
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

// noHold lets a test take leases in a new life at once.
var noHold = mesh.RestoreOptions{Hold: new(time.Duration)}

// awaitLease takes a lease once a new life's hold is over.
func (f *dataDir) awaitLease(s wire.Session, resource wire.Resource) (lease wire.Lease) {
	f.t.Helper()
	rig.Eventually(f.t, "a lease is granted", func() (err error) {
		lease, err = f.acquire(s, resource)
		return err
	})
	return lease
}

func TestRestoreIsADeclaredNewLife(t *testing.T) {
	t.Parallel()
	f, ctx, file := newDataDir(t).start(), t.Context(), filepath.Join(t.TempDir(), "fleet.backup")
	c := f.populate()
	before, status, alarms := rig.Load(t, f.store), rig.Must(f.Status(ctx))(t),
		rig.Must(f.Alarms(ctx, wire.AlarmsRequest{}))(t)
	saved := runJSON[mesh.Saved](t, 0, "backup", file, "--server", f.hosted.URL())
	rig.Same(t, "backup", []any{saved.Life, saved.Confirmed, saved.Counts}, []any{status.Life, true, status.Counts})
	rig.Same(t, "mode", rig.Must(os.Stat(file))(t).Mode(), 0o600)
	unsaved := rig.Must(f.acquire(f.open("carol"), "later"))(t)
	f.stop()

	began := time.Now()
	restored := runJSON[mesh.Restored](t, 0, "restore", file, "--data", f.config.Data, "--force", "--hold", "0s")
	if restored.Life == status.Life || restored.From != status.Life || int64(restored.First) < began.UnixMicro() ||
		restored.Ended != 2 {
		t.Errorf("restored %+v from life %s at %d", restored, status.Life, began.UnixMicro())
	}
	rig.Same(t, "life in the head file", f.head().Life, restored.Life)
	rig.Same(t, "leases in the backup of what was replaced",
		readBackup(t, restored.Replaced.File).Count(wire.KindLease), 2)

	now := rig.Must(f.start().Status(ctx))(t)
	rig.Same(t, "life", now.Life, restored.Life)
	rig.Same(t, "counts", now.Counts, wire.Counts{Agents: 3, Claims: 1, Records: 1})
	rig.Same(t, "what carries over", lasting(t, rig.Load(t, f.store)), lasting(t, before))
	rig.Same(t, "alarms", rig.Must(f.Alarms(ctx, wire.AlarmsRequest{}))(t), alarms)
	_, err := f.Changes(ctx, wire.ChangesRequest{Cursor: status.Cursor})
	rig.Is(t, err, wire.CodeCursorExpired)
	for _, lease := range []wire.Lease{c.lease, unsaved} {
		_, err = f.put(lease, "first", "v1")
		rig.Is(t, err, wire.CodeNotLive)
		_, err = rig.AskOnce[wire.BeatReply](f.Fleet, lease.Agent, wire.Beat, wire.BeatRequest{Session: lease.Session})
		rig.Is(t, err, wire.CodeNotLive)
	}
	_, err = rig.AskOnce[wire.SessionReply](f.Fleet, "mallory", wire.SessionOpen, wire.OpenRequest{})
	rig.Is(t, err, wire.CodeFrozen)

	alice := f.openWith("alice", wire.OpenRequest{Seat: "desk"})
	rig.Same(t, "agent id", alice.AgentID, c.alice.AgentID)
	lease := f.awaitLease(alice, "deploy/prod")
	if lease.Fence <= unsaved.Fence || lease.Fence <= restored.First {
		t.Errorf("fence %d is not above %d and %d", lease.Fence, unsaved.Fence, restored.First)
	}
	rig.Same(t, "version", rig.Must(f.put(lease, "", "v2"))(t).Version, 2)
	f.exit(alice, 3)
	rig.Same(t, "alarms within the old window", rig.Must(f.Alarms(ctx, wire.AlarmsRequest{}))(t), alarms)
	var endings []string
	for _, s := range rig.Must(f.History(ctx, wire.HistoryRequest{Agent: "alice"}))(t).Sessions {
		endings = append(endings, string(s.Reason)+" "+s.EndedBy)
	}
	rig.Same(t, "history", endings, []string{"signed_out ", "signed_out ", "signed_out ", "killed restore"})
	f.Audit()
}

func TestRestoredFleetHoldsLeasesForTheLongestGrace(t *testing.T) {
	t.Parallel()
	f, ctx, file := newDataDir(t), t.Context(), filepath.Join(t.TempDir(), "fleet.backup")
	f.config.Settings.Interval = new(wire.ToMillis(10 * time.Minute))
	backUp := func() {
		rig.Must(mesh.Backup(ctx, mesh.Config{Server: f.hosted.URL()}, file))(t)
	}
	holdAfter := func(config mesh.Config) time.Duration {
		return rig.Must(mesh.Restore(ctx, config, file, mesh.RestoreOptions{Force: true}))(t).Hold.Duration()
	}
	f.start()
	backUp()
	rig.Same(t, "hold with no session", holdAfter(mesh.Config{Data: t.TempDir()}), 30*time.Minute)
	f.openWith("slow", wire.OpenRequest{Interval: new(wire.ToMillis(20 * time.Minute))})
	backUp()
	rig.Same(t, "hold with a slow session", holdAfter(mesh.Config{Data: t.TempDir()}), time.Hour)
	f.openWith("slower", wire.OpenRequest{Interval: new(wire.ToMillis(time.Hour))})
	f.stop()
	rig.Same(t, "hold with a slower one since the backup", holdAfter(f.config), 3*time.Hour)
	rig.Same(t, "hold of a second restore within the first's", holdAfter(f.config), 3*time.Hour)

	f.start().restart()
	_, err := f.acquire(f.open("alice"), "deploy")
	rig.Is(t, err, wire.CodeUnavailable)
	rig.Says(t, fmt.Sprint(err), "restored", "3h")
}

func TestRestoreNumbersAboveAllItKnowsOfWhenTheClockIsBehind(t *testing.T) {
	t.Parallel()
	f := unpack(t, format1)
	f.config.Fleet = "restored"
	old := rig.Must(f.start().Status(t.Context()))(t).Ledger.Head
	f.stop()
	f.clock.Step(-1000 * time.Hour)
	if first := rig.Must(mesh.Restore(t.Context(), f.config, format1+".backup", mesh.RestoreOptions{Force: true}))(t).
		First; first <= old {
		t.Errorf("the new life starts at %d, but the old one had reached %d", first, old)
	}
	f.start().Audit()
}

func TestLargeRestoreSpansFramesAndKeepsHistory(t *testing.T) {
	t.Parallel()
	f, ctx, file := newDataDir(t).start(), t.Context(), filepath.Join(t.TempDir(), "fleet.backup")
	labels := map[string]string{"a": bulk[:4000], "b": bulk[:4000], "c": bulk[:4000]}
	var want []wire.SessionID
	for i := range 100 {
		s := f.openWith("alice", wire.OpenRequest{Labels: labels})
		want = slices.Insert(want, 0, s.ID)
		if i%2 == 0 {
			f.exit(s, 0)
		}
	}
	rig.Must(mesh.Backup(ctx, mesh.Config{Server: f.hosted.URL()}, file))(t)

	f = newDataDir(t)
	rig.Must(mesh.Restore(ctx, f.config, file, noHold))(t)
	if frames := f.head().Seq; frames < 3 {
		t.Fatalf("the restore took only %d frames", frames)
	}
	var got []wire.SessionID
	f.start()
	for request := (wire.HistoryRequest{Agent: "alice", Limit: new(17)}); ; {
		page := rig.Must(f.History(ctx, request))(t)
		for _, s := range page.Sessions {
			got = append(got, s.ID)
		}
		request.Page = page.NextPage
		if page.NextPage == "" {
			break
		}
	}
	rig.Same(t, "history", got, want)
	f.Audit()
}

func TestRestoreOutwaitsASubscriberThatIsLeavingAndNotOneThatIsPaused(t *testing.T) {
	t.Parallel()
	f, dir := newDataDir(t), t.TempDir()
	f.config.Data, f.config.Server = "", rig.StartNATS(t, 1, "").URLs()
	f.start()
	file := filepath.Join(dir, "fleet.backup")
	run(t, 0, "backup", file, "--server", f.config.Server)
	f.stop()
	restore := []string{"restore", file, "--server", f.config.Server, "--force", "--save", filepath.Join(dir, "old")}
	conn := rig.Dial(t, f.config.Server)
	silent := rig.Overhear(t, conn, role.Pulse.Subject(wire.DefaultFleet, ""))

	rig.Says(t, run(t, 1, restore...), "a mesh is serving")

	rig.Check(t, silent.Unsubscribe())
	rig.Check(t, rig.Overhear(t, conn, silent.Subject).AutoUnsubscribe(1))
	rig.Check(t, conn.Flush())
	run(t, 0, restore...)
}

func TestRestoreOnAClusterKeepsReplicasAndResetsWatchers(t *testing.T) {
	t.Parallel()
	f, ctx, dir := newDataDir(t), t.Context(), t.TempDir()
	f.config.Data, f.config.Server, f.config.Replicas = "", rig.StartNATS(t, 3, "").URLs(), 3
	client := rig.Connect(t, f.config.Server)
	f.start()
	session := rig.Must(client.Open(ctx, muster.SessionConfig{Agent: "alice"}))(t)
	next, stop := iter.Pull2(client.Watch(ctx))
	defer stop()
	view, err, _ := next()
	rig.Check(t, err)
	rig.Same(t, "sessions before", len(view.Sessions()), 1)
	file := filepath.Join(dir, "fleet.backup")
	run(t, 0, "backup", file, "--server", f.config.Server)
	f.stop()

	run(t, 0, "restore", file, "--server", f.config.Server, "--force", "--save", filepath.Join(dir, "replaced"))
	f.config.Replicas = 0
	rig.Same(t, "replicas", rig.Must(f.start().Status(ctx))(t).Ledger.Replicas, 3)
	for reset := false; !reset; reset = view.Reset {
		view, err, _ = next()
		rig.Check(t, err)
	}
	rig.Same(t, "sessions after", len(view.Sessions()), 0)
	rig.Is(t, session.Beat(ctx, "", nil), wire.CodeNotLive)
	f.Audit()
}
