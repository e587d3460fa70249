//go:build unix

package faults

import (
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

func TestLoadingServiceNeverShowsHalfARosterAsCurrent(t *testing.T) {
	inTurn(t)
	const rounds, each = 3, 100
	f := newFleet(t)
	serveAllBut(f, wire.ServiceSnapshot)
	snapshot, conn := f.Serve("snapshot"), rig.Dial(t, f.Servers.URLs())
	f.Ready()

	for round := 1; round <= rounds; round++ {
		snapshot.Kill()
		var opening errgroup.Group
		opening.SetLimit(4) // Many frames, so that loading takes many reads.
		for i := range each {
			opening.Go(func() error {
				_, err := f.Open(t.Context(), muster.SessionConfig{
					Agent: wire.Agent(fmt.Sprint("agent-", i)), Interval: time.Hour,
				})
				return err
			})
		}
		rig.Check(t, opening.Wait())
		snapshot.Start()

		// The SDK would back off, and so miss the first answers.
		rig.Eventually(t, "the roster is current", func() error {
			roster, err := link.Ask[wire.Snapshot](t.Context(), conn,
				wire.QuerySnapshot.Subject(wire.DefaultFleet, ""), nil, 2*time.Second)
			if err != nil || roster.Stale {
				return errors.Join(errors.New("not yet"), err)
			}
			if len(roster.Sessions) != round*each {
				t.Fatalf("a current roster has %d of %d sessions", len(roster.Sessions), round*each)
			}
			return nil
		})
	}
}

func TestFollowersOfARecreatedLedgerStopAndNameTheCause(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		cause    string
		recreate func(old jetstream.StreamConfig) jetstream.StreamConfig
	}{
		"deleted": {cause: "the ledger is missing"},
		"recreated by hand": {"the ledger was recreated", func(old jetstream.StreamConfig) jetstream.StreamConfig {
			return jetstream.StreamConfig{Name: old.Name, Subjects: old.Subjects}
		}},
		"recreated exactly": {"the ledger is truncated", func(old jetstream.StreamConfig) jetstream.StreamConfig {
			return old
		}},
	} {
		t.Run(name, func(t *testing.T) {
			inTurn(t)
			f := newFleet(t)
			f.Serve("leases")
			serveAllBut(f, wire.ServiceLeases)
			f.Ready()
			js, err := jetstream.New(rig.Dial(t, f.Servers.URLs()))
			rig.Check(t, err)
			ledger, err := js.Stream(rig.Context(t), wire.DefaultFleet.LedgerStream())
			rig.Check(t, err)

			for _, follower := range f.Copies {
				follower.Pause() // So that none sees the moment between.
			}
			rig.Check(t, js.DeleteStream(rig.Context(t), wire.DefaultFleet.LedgerStream()))
			if c.recreate != nil {
				_, err := js.CreateStream(rig.Context(t), c.recreate(ledger.CachedInfo().Config))
				rig.Check(t, err)
			}

			for _, follower := range f.Copies {
				follower.Resume()
				if follower.Exit() == 0 || !strings.Contains(follower.Output(), c.cause) {
					t.Errorf("%s exited with %d, want a failure that says %q", follower.Name, follower.Exit(), c.cause)
				}
			}
		})
	}
}

// fallBehind starts a watch, reads its first view, and then writes more than snapshot keeps at hand.
func fallBehind(
	t *testing.T, client *muster.Client,
) (first *muster.View, pull func() *muster.View, last *muster.Lease) {
	t.Helper()
	session, lease := hold(t, client, "writer")
	views, stop := iter.Pull2(client.Watch(t.Context()))
	t.Cleanup(stop)
	pull = func() *muster.View {
		view, err, _ := views()
		rig.Check(t, err)
		return view
	}
	first = pull()
	for range 100 {
		_, err := put(rig.Context(t), lease, strconv.Quote(strings.Repeat("x", 60<<10)))
		rig.Check(t, err)
	}
	last, err := session.Acquire(rig.Context(t), "last")
	rig.Check(t, err)
	return first, pull, last
}

func TestWatcherFarBehindGetsEveryFact(t *testing.T) {
	inTurn(t)
	_, pull, last := fallBehind(t, rig.Connect(t, mustertest.Start(t).URL()))

	var n wire.Fence
	puts := 0
	for n < last.Fence() {
		view := pull()
		if view.Reset {
			t.Fatal("the watch was reset, though nothing was trimmed")
		}
		for _, fact := range view.Facts {
			if n != 0 && fact.N != n+1 {
				t.Fatalf("fact %d came after %d", fact.N, n)
			}
			n = fact.N
			if fact.Type == wire.FactRecordPut {
				puts++
			}
		}
	}
	if puts != 100 {
		t.Errorf("it saw %d of 100 writes", puts)
	}
}

func TestWatcherBehindTheTrimIsToldSo(t *testing.T) {
	inTurn(t)
	client := rig.Connect(t,
		mustertest.Start(t, mustertest.WithSettings(wire.SettingsChange{HistoryBytes: new(int64(1 << 20))})).URL())
	first, pull, last := fallBehind(t, client)

	rig.Eventually(t, "the cursor has expired", func() error {
		if _, err := client.Changes(rig.Context(t), wire.ChangesRequest{Cursor: first.Cursor}); !errors.Is(err,
			muster.ErrCursorExpired) {
			time.Sleep(200 * time.Millisecond) // Each answer is half a megabyte.
			return errors.Join(errors.New("it has not"), err)
		}
		return nil
	})

	view := pull()
	for !view.Reset && len(view.Facts) == 0 { // Only its staleness changed.
		view = pull()
	}
	if leases := view.Leases(); !view.Reset || len(leases) != 2 || leases[1].Fence != last.Fence() {
		t.Errorf("the next view has reset %v and leases %v, want a reset with both", view.Reset, leases)
	}
}
