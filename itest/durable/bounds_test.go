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

func (f *fleet) trimmedPast(seq uint64) {
	f.t.Helper()
	f.until("the ledger is trimmed", func(*ledger.State) bool { return try(f.store.Info(f.t.Context())).or(f.t).State.FirstSeq > seq })
}

func TestTrimmingKeepsAllLiveStateAndReceipts(t *testing.T) {
	t.Parallel()
	for name, outgrow := range map[string]func(*fleet, wire.Lease){
		"by age": func(f *fleet, _ wire.Lease) { f.keepHistory(time.Second) },
		"by size": func(f *fleet, scratch wire.Lease) {
			for range 30 {
				try(f.put(scratch, "", bulk)).or(f.t)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t)
			f.config.Settings.HistoryBytes = new(int64(1 << 20))
			cursor := try(f.start().Status(t.Context())).or(t).Cursor
			c, once := f.populate(), wire.OpenRequest{Mutation: wire.Mutation{RequestID: "once"}}
			carol := f.openWith("carol", once)
			scratch := try(f.acquire(carol, "scratch")).or(t)
			populated := load(t, f.store).Seq
			outgrow(f, scratch)
			before := load(t, f.store)
			f.trimmedPast(populated)

			f.restart()
			same(t, "live state", holdings(load(t, f.store)), holdings(before))
			same(t, "the session of a repeated open", f.openWith("carol", once).ID, carol.ID)
			_, err := f.put(c.lease, "first", "v1")
			says(t, fmt.Sprint(err), "was applied")
			same(t, "version of the next write", try(f.put(c.lease, "", "v2")).or(t).Version, 2)
			_, err = f.Changes(t.Context(), wire.ChangesRequest{Cursor: cursor})
			refused(t, err, wire.CodeCursorExpired)
			if report := f.sound(); report.Checkpoints < 2 {
				t.Errorf("the ledger was trimmed with %d checkpoints", report.Checkpoints)
			}
			f.until("the ledger is within its size", func(*ledger.State) bool { return try(f.store.Info(t.Context())).or(t).State.Bytes <= 1<<20 })
		})
	}
}

func TestIdleFleetStopsAppending(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.config.Settings.HistoryAge = new(wire.ToMillis(time.Second))
	// Its beats are the test's clock. Its grace is long, so that a stall cannot end it.
	f.config.Settings.MissedBeats = new(1000)
	session := try(f.start().Open(t.Context(), muster.SessionConfig{Agent: "alice", Interval: wire.MinInterval})).or(t)
	beats := try(f.store.Conn.SubscribeSync(wire.Beat.Subject(f.config.Fleet, "alice"))).or(t)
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
		try(beats.NextMsg(rig.Patience)).or(t)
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
	check(t, context.Cause(session.Context()))
}

func TestUnusedIdentitiesAgeOutButAFrozenOneNever(t *testing.T) {
	t.Parallel()
	f := newFleet(t).start()
	try(f.Freeze(t.Context(), wire.FreezeRequest{Agent: "frozen"})).or(t)
	f.open("running")
	claimant := f.open("claimant")
	f.claim(claimant, "docs")
	f.exit(claimant, 0)
	unused := f.open("unused") // It is the last, so the others are older when it goes.
	f.exit(unused, 1)
	f.keepHistory(time.Second)
	f.ahead.Store(int64(300 * 24 * time.Hour))
	state := f.until("an identity is forgotten", func(s *ledger.State) bool { return s.Get("agent/unused") == nil })
	same(t, "alarms", state.Count(wire.KindAlarm), 0)
	same(t, "the ended session", state.Endings.Get(unused.ID), nil)

	f.restart()
	same(t, "agents", load(t, f.store).Count(wire.KindAgent), 3)
	_, err := ask[wire.SessionReply](f, "frozen", wire.SessionOpen, wire.OpenRequest{})
	refused(t, err, wire.CodeFrozen)
	if f.open("unused").AgentID == unused.AgentID {
		t.Error("a forgotten agent came back with its old id")
	}
	f.sound()
}

func TestFullStoreRefusesClearlyAndLosesNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.config.MaxStore = 1 << 20
	c := f.start().populate()
	acknowledged := c.record.Version
	check(t, f.hosted.CheckStore(t.Context()))
	for {
		record, err := f.put(c.lease, "", bulk)
		if err != nil {
			refused(t, err, wire.CodeUnavailable)
			says(t, err.Error(), "cannot be written", "full")
			break
		}
		if acknowledged = record.Version; acknowledged > 100 {
			t.Fatal("the store took far more than its limit")
		}
	}
	says(t, fmt.Sprint(f.hosted.CheckStore(t.Context())), "full")
	file := filepath.Join(t.TempDir(), "full.backup")
	try(mesh.Backup(t.Context(), mesh.Config{Server: f.hosted.URL()}, file)).or(t)
	same(t, "version in a backup of the full store", ledger.As[wire.Record](readBackup(t, file).Get("record/deploy/prod")).Version, acknowledged)

	f.config.MaxStore = 16 << 20
	f.restart()
	same(t, "version of the next write", try(f.put(c.lease, "", "room again")).or(t).Version, acknowledged+1)
	f.sound()
}
