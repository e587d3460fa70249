//go:build unix

package durable

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

var bulk = strings.Repeat("x", 60<<10)

func (f *dataDir) trimmedPast(seq uint64) {
	f.t.Helper()
	f.until("the ledger is trimmed", func(*ledger.State) bool {
		return rig.Must(f.store.Info(f.t.Context()))(f.t).State.FirstSeq > seq
	})
}

func TestTrimmingKeepsAllLiveStateAndReceipts(t *testing.T) {
	t.Parallel()
	for name, outgrow := range map[string]func(*dataDir, wire.Lease){
		"by age": func(f *dataDir, _ wire.Lease) { f.keepHistory(time.Second) },
		"by size": func(f *dataDir, scratch wire.Lease) {
			for range 30 {
				rig.Must(f.put(scratch, "", bulk))(f.t)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newDataDir(t)
			f.config.Settings.HistoryBytes = new(int64(1 << 20))
			cursor := rig.Must(f.start().Status(t.Context()))(t).Cursor
			c, once := f.populate(), wire.OpenRequest{Mutation: wire.Mutation{RequestID: "once"}}
			carol := f.openWith("carol", once)
			scratch := rig.Must(f.acquire(carol, "scratch"))(t)
			populated := rig.Load(t, f.store).Seq
			outgrow(f, scratch)
			before := rig.Load(t, f.store)
			f.trimmedPast(populated)

			f.restart()
			rig.Same(t, "live state", holdings(t, rig.Load(t, f.store)), holdings(t, before))
			rig.Same(t, "the session of a repeated open", f.openWith("carol", once).ID, carol.ID)
			_, err := f.put(c.lease, "first", "v1")
			rig.Says(t, fmt.Sprint(err), "was applied")
			rig.Same(t, "version of the next write", rig.Must(f.put(c.lease, "", "v2"))(t).Version, 2)
			_, err = f.Changes(t.Context(), wire.ChangesRequest{Cursor: cursor})
			rig.Is(t, err, wire.CodeCursorExpired)
			if report := f.Audit(); report.Checkpoints < 2 {
				t.Errorf("the ledger was trimmed with %d checkpoints", report.Checkpoints)
			}
			f.until("the ledger is within its size", func(*ledger.State) bool {
				return rig.Must(f.store.Info(t.Context()))(t).State.Bytes <= 1<<20
			})
		})
	}
}

func TestIdleFleetStopsAppending(t *testing.T) {
	t.Parallel()
	f := newDataDir(t)
	f.config.Settings.HistoryAge = new(wire.ToMillis(time.Second))
	// Its beats are the test's clock. Its grace is long, so that a stall cannot end it.
	f.config.Settings.MissedBeats = new(1000)
	session := rig.Must(f.start().Open(t.Context(),
		muster.SessionConfig{Agent: "alice", Interval: wire.MinInterval}))(t)
	beats := rig.Must(f.store.Conn.SubscribeSync(wire.Beat.Subject(f.config.Fleet, "alice")))(t)
	f.trimmedPast(1)
	// The keeper looks every second, and history is a second long: three seconds are a whole round.
	const round = int(3 * time.Second / wire.MinInterval)
	head := func() (seq uint64) {
		rig.Eventually(t, "JetStream answers", func() error { // It does not while a purge waits for a busy disk.
			info, err := f.store.Info(t.Context())
			if err == nil {
				seq = info.State.LastSeq
			}
			return err
		})
		return seq
	}
	quiet, last := 0, head()
	rig.Eventually(t, "a round of beats appends nothing", func() error {
		rig.Next(t, beats)
		if waiting, _, _ := beats.Pending(); waiting == 0 { // A backlog takes no time to read.
			quiet++
		}
		if now := head(); now != last {
			quiet, last = 0, now
		}
		if quiet < round {
			return fmt.Errorf("the ledger has reached frame %d", last)
		}
		return nil
	})
	rig.Check(t, context.Cause(session.Context()))
}

func TestUnusedIdentitiesAgeOutButAFrozenOneNever(t *testing.T) {
	t.Parallel()
	f := newDataDir(t).start()
	rig.Must(f.Freeze(t.Context(), wire.FreezeRequest{Agent: "frozen"}))(t)
	f.open("running")
	claimant := f.open("claimant")
	f.claim(claimant, "docs")
	f.exit(claimant, 0)
	unused := f.open("unused") // It is the last, so the others are older when it goes.
	f.exit(unused, 1)
	f.keepHistory(time.Second)
	f.clock.Step(300 * 24 * time.Hour)
	state := f.until("an identity is forgotten", func(s *ledger.State) bool { return s.Get("agent/unused") == nil })
	rig.Same(t, "alarms", state.Count(wire.KindAlarm), 0)
	rig.Same(t, "the ended session", state.Endings.Get(unused.ID), nil)

	f.restart()
	rig.Same(t, "agents", rig.Load(t, f.store).Count(wire.KindAgent), 3)
	_, err := rig.AskOnce[wire.SessionReply](f.Fleet, "frozen", wire.SessionOpen, wire.OpenRequest{})
	rig.Is(t, err, wire.CodeFrozen)
	if f.open("unused").AgentID == unused.AgentID {
		t.Error("a forgotten agent came back with its old id")
	}
	f.Audit()
}

func TestFullStoreRefusesClearlyAndLosesNothing(t *testing.T) {
	t.Parallel()
	f := newDataDir(t)
	f.config.MaxStore = 1 << 20
	c := f.start().populate()
	acknowledged := c.record.Version
	rig.Check(t, f.hosted.CheckStore(t.Context()))
	for {
		record, err := f.put(c.lease, "", bulk)
		if err != nil {
			rig.Is(t, err, wire.CodeUnavailable)
			rig.Says(t, err.Error(), "cannot be written", "full")
			break
		}
		acknowledged = record.Version
		if acknowledged > 100 {
			t.Fatal("the store took far more than its limit")
		}
	}
	rig.Says(t, fmt.Sprint(f.hosted.CheckStore(t.Context())), "full")
	file := filepath.Join(t.TempDir(), "full.backup")
	rig.Must(mesh.Backup(t.Context(), mesh.Config{Server: f.hosted.URL()}, file))(t)
	rig.Same(t, "version in a backup of the full store",
		ledger.As[wire.Record](readBackup(t, file).Get("record/deploy/prod")).Version, acknowledged)

	f.config.MaxStore = 16 << 20
	f.restart()
	rig.Same(t, "version of the next write", rig.Must(f.put(c.lease, "", "room again"))(t).Version, acknowledged+1)
	f.Audit()
}
