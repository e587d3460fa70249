//go:build unix

package chaos_test

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// run is one mesh, its clients, and the evidence that they gather.
type run struct {
	t *testing.T
	// ctx ends when the run cannot go on, with why as its cause. Every wait then returns.
	ctx  context.Context
	fail context.CancelCauseFunc

	servers rig.Cluster
	copies  []*rig.Process
	// relays are each copy's way to the servers.
	relays  map[*rig.Process]relays
	world   *world
	roamers []*nats.Conn
	sdk     *muster.Client
	store   ledger.Store
	watcher *watcher
	clients uint64

	// closing is set once the faults are over.
	closing atomic.Bool
	// drained is set once nothing is left for workers and listeners to finish.
	drained atomic.Bool
	// values makes each written value unlike every other.
	values      atomic.Int64
	missedBeats int // The prober's.

	mu       sync.Mutex
	evidence check.Evidence
}

func start(t *testing.T, seed uint64, servers int, length time.Duration) *run {
	r := &run{t: t, evidence: check.Evidence{Seed: seed, Start: time.Now(), Servers: servers}}
	r.evidence.Overflowed = length >= overflowingRun
	r.missedBeats, r.world, r.relays = wire.DefaultSettings().MissedBeats, newWorld(r), map[*rig.Process]relays{}
	limit := 10*length + 5*rig.Patience
	ctx, cancel := context.WithTimeoutCause(t.Context(), limit, fmt.Errorf("the run was not over after %v", limit))
	t.Cleanup(cancel)
	r.ctx, r.fail = context.WithCancelCause(ctx)

	r.servers = rig.StartNATS(t, servers, "sync_interval: always")
	r.sdk = rig.Connect(t, r.servers.URLs())
	webhooks := r.startReceiver()
	for range 2 {
		way := startRelays(t, r.servers)
		process := rig.Muster(t, "serve", "--server", way.urls(), "--replicas", strconv.Itoa(servers),
			"--alarm-dedupe", "24h", "--webhooks", webhooks, "--notify-quiet", "100ms")
		r.copies, r.relays[process] = append(r.copies, process), way
	}
	r.evidence.Life = rig.Ready(t, r.sdk).Life
	r.store = ledger.NewStore(r.connect("auditor").conn, wire.DefaultFleet, servers)
	r.watcher = newWatcher(r.connect("watcher"))
	return r
}

// play has the clients work through the faults, and then settles the fleet and reads its ledger.
func (r *run) play(length time.Duration) {
	warden := r.connect("warden")
	r.until("notify knows the webhook", warden.allNotified)
	unfollow := r.watcher.follow()
	defer unfollow()
	crash(warden) // Raises an alarm, whose window covers the faults.
	collide(warden)
	warden.joinChannels()

	var players, finishers, harms sync.WaitGroup
	exposed := r.cast(&players, &finishers)
	harms.Go(func() { r.harmMesh(warden, planMesh(r.evidence.Seed, len(r.servers), length), length) })
	harms.Go(func() { r.harmClients(append(exposed, r.watcher.client), planClients(r.evidence.Seed, length)) })
	harms.Wait()
	r.until("the mesh serves again", warden.served) // Residents beat until they can sign out.
	r.record(func(e *check.Evidence) { e.Served = r.now() })
	r.closing.Store(true)

	r.until("an old sweeper's fence has been tried", func() bool { return sweepAsOld(warden) })
	crash(warden) // Is suppressed, by another writer.
	warden.insist(check.Call{Endpoint: wire.SettingsSet, Settings: wire.SettingsChange{AlarmDedupe: new(wire.Millis)}})
	crash(warden) // Is raised, and counts the one before.
	for floods := 1; !warden.flood() && floods < maxFloods; floods++ {
		r.sleep(pace)
	}
	players.Wait()
	unfollow()
	finished := r.await(func() bool {
		current := r.watcher.poll(0)
		items, messages := r.watcher.backlog()
		return current && items+messages == 0
	})
	r.drained.Store(true)
	unfollow = r.watcher.follow() // A finisher that stalled may still be waiting to see its session end.
	finishers.Wait()
	unfollow()
	r.until("every session has ended", func() bool { return r.watcher.poll(pollWait) && r.watcher.allEnded() })
	r.catchUp()
	if r.await(warden.allNotified) && finished { // Otherwise the fleet may not be quiet, and the checkers say why.
		r.until("a spell has passed without a failover", warden.beQuiet)
	}
	for _, counter := range check.Counters() {
		r.until("a counter has been read", func() bool {
			_, current := warden.read(counter)
			return current
		})
	}
	r.until("the watcher is current", func() bool { return r.watcher.poll(0) })
	r.until("the ledger has been read", r.readLedger)
	for _, process := range r.copies {
		r.expectRunning(process)
	}
}

func (r *run) now() time.Duration { return time.Since(r.evidence.Start) }

func (r *run) sleep(d time.Duration) bool { return link.Sleep(r.ctx, d) }

// await repeats done until it holds, and reports false if that takes beyond all patience.
func (r *run) await(done func() bool) bool {
	for giveUp := time.Now().Add(rig.Patience); r.ctx.Err() == nil && !done(); r.sleep(pace) {
		if time.Now().After(giveUp) {
			return false
		}
	}
	return true
}

// until is await for what the run cannot go on without.
func (r *run) until(what string, done func() bool) {
	if !r.await(done) {
		r.fail(fmt.Errorf("gave up waiting until %s", what))
	}
}

// eventually is until for what the faults may put off for as long as they last.
// Each loss of the servers' memory starts every silence again, so endings are such.
func (r *run) eventually(what string, done func() bool) {
	for ; !r.closing.Load(); r.sleep(pace) {
		if r.ctx.Err() != nil || done() {
			return
		}
	}
	r.until(what, done)
}

// unique returns a text that no other call has.
func (r *run) unique(prefix string) string { return fmt.Sprint(prefix, " ", r.values.Add(1)) }

func (r *run) record(add func(*check.Evidence)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	add(&r.evidence)
}

// head returns the ledger's last frame, without appending one.
func (r *run) head() (seq uint64) {
	r.until("JetStream has described the ledger", func() bool {
		info, err := r.store.Info(r.ctx)
		if err == nil {
			seq = info.State.LastSeq
		}
		return err == nil
	})
	return seq
}

func (r *run) readLedger() bool {
	var frames []check.Frame
	for stored, err := range r.store.Frames(r.ctx, 1, r.head()) {
		if err != nil {
			r.t.Log("read the ledger:", err)
			return false
		}
		frame := check.Frame{Seq: stored.Seq, Life: stored.Life, Term: stored.Term}
		for _, entry := range stored.Entries {
			var raw wire.Fact
			var fact check.Fact
			public, err := entry.Public()
			if err == nil {
				err = wire.Unmarshal(public, &raw)
			}
			if err == nil {
				fact, err = check.Decode(raw)
			}
			if err != nil {
				r.fail(err)
			}
			frame.Facts = append(frame.Facts, fact)
		}
		frames = append(frames, frame)
	}
	r.record(func(e *check.Evidence) { e.Frames = frames })
	return true
}
