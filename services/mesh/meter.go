package mesh

import (
	"context"
	"sync"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/chain"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/silence"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// Reading is what one process can tell of its fleet without writing to it.
type Reading struct {
	Tally
	Connected bool
	// Held has each service that this process hosts, and whether its copy is the one that serves.
	Held map[wire.Service]bool
	// Census is nil until the ledger has been read.
	Census *Census
	// Roles is what leases says of them, or nil if it did not answer.
	Roles map[wire.Service]wire.RoleStatus
	// Stuck is set if leases says that it cannot write, as when the store is full.
	Stuck bool
	// Ledger is nil if JetStream did not answer.
	Ledger *LedgerReading
	// Listening is set if presence is vouching for silence, without which no session is abandoned.
	Listening bool
}

// LedgerReading describes the stream that holds a fleet's facts.
type LedgerReading struct {
	Bytes uint64
	// Unread counts the frames that this process has yet to apply.
	Unread uint64
	// Online counts those of the replicas whose servers are in touch with the leader.
	Replicas, Online int
}

// Meter measures a mesh. It is safe for concurrent use.
type Meter struct {
	mesh *Mesh

	mu      sync.Mutex
	tally   Tally
	mirror  *ledger.Mirror
	feed    *ledger.Feed
	counter *counter
}

// NewMeter starts to follow the ledger, which it does until the mesh stops.
func (m *Mesh) NewMeter() *Meter {
	meter := &Meter{mesh: m, tally: newTally()}
	go func() {
		// It takes frames in batches, since waking for each would cost the writer a processor.
		for m.ctx.Err() == nil {
			meter.mu.Lock()
			meter.catchUp()
			feed := meter.feed
			meter.mu.Unlock()
			if feed != nil {
				select {
				case <-feed.Ready():
				case <-m.ctx.Done():
				case <-time.After(link.UntilTick(time.Second)): // The mirror may have been replaced.
					continue
				}
			}
			link.Sleep(m.ctx, 50*time.Millisecond)
		}
	}()
	return meter
}

// catchUp needs the lock.
func (m *Meter) catchUp() {
	mirror := m.mesh.currentMirror()
	if m.feed != nil && (m.feed.Drain(m.apply) != nil || m.mirror != mirror) {
		m.feed.Close()
		m.mirror, m.feed, m.counter = nil, nil, nil
	}
	if m.feed == nil && mirror != nil {
		state, feed := mirror.Subscribe()
		m.mirror, m.feed, m.counter = mirror, feed, newCounter(state)
	}
}

func (m *Meter) apply(frame *ledger.Frame) {
	m.tally.Frames++
	for _, e := range frame.Entries {
		m.tally.add(e)
	}
	m.counter.apply(frame)
}

// Read appends nothing to the ledger, and its cost does not grow with the fleet.
// It waits a second at most for NATS, and leaves out what it was not told.
func (m *Meter) Read(ctx context.Context) Reading {
	m.mu.Lock()
	m.catchUp()
	r, mirror := Reading{Tally: m.tally.clone(), Connected: m.mesh.conn.IsConnected(), Held: map[wire.Service]bool{}},
		m.mirror
	if mirror != nil {
		r.Census = m.counter.census(mirror)
	}
	m.mu.Unlock()
	inTouch := r.Connected && mirror != nil
	m.mesh.mu.Lock()
	for service, wanted := range m.mesh.wanted {
		r.Held[service] = wanted && inTouch && mirror.Role(service).Instance == m.mesh.instance
	}
	m.mesh.mu.Unlock()
	if !inTouch {
		return r
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	env := role.Env{Backstage: m.mesh.backstage, Mirror: mirror}
	var asking sync.WaitGroup
	asking.Go(func() { r.Ledger = readLedger(ctx, mirror) })
	asking.Go(func() { r.Listening = listening(ctx, silence.Stream(env)) })
	pulse, _ := role.Ask[role.PulseReply](ctx, env, role.Pulse, struct{}{}) // No answer is the reading.
	asking.Wait()
	r.Roles, r.Stuck = pulse.Roles, pulse.Stuck
	return r
}

func readLedger(ctx context.Context, mirror *ledger.Mirror) *LedgerReading {
	info, err := mirror.Store.Info(ctx)
	if err != nil {
		return nil
	}
	head := info.State.LastSeq
	l := &LedgerReading{
		Bytes: info.State.Bytes, Unread: head - min(head, mirror.Position().Seq),
		Replicas: info.Config.Replicas, Online: 1,
	}
	if info.Cluster != nil {
		for _, peer := range info.Cluster.Replicas {
			if chain.InTouch(peer) {
				l.Online++
			}
		}
	}
	return l
}

// listening waits for the next digest that has no gap.
func listening(ctx context.Context, digests chain.Stream) bool {
	subscription, err := digests.Conn.SubscribeSync(digests.Live())
	if err != nil {
		return false
	}
	defer subscription.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	for {
		msg, err := subscription.NextMsgWithContext(ctx)
		if err != nil {
			return false
		}
		if d := silence.Parse(chain.Stored(msg)); d != nil && d.Index > 0 && !d.Gap {
			return true
		}
	}
}
