package mesh

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/chain"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/silence"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// Probes go out every probeEvery, and every troubledEvery after one has failed.
	probeEvery, troubledEvery = time.Second, 250 * time.Millisecond
	probeTimeout              = time.Second

	// What is probed, besides leases.
	probeLedger  wire.Endpoint = "ledger"
	probeDigests wire.Endpoint = "digests"
	probeFront   wire.Endpoint = "front"
)

// reach keeps a copy's two connections to an existing NATS on the side of a partition
// that has the majority. Backstage must reach the streams' leaders and leases, and
// front must be reached from backstage; whichever fails moves to another server.
type reach struct {
	fleet                      wire.Fleet
	log                        *slog.Logger
	front, backstage           *nats.Conn
	frontMover, backstageMover *link.Mover
	// echo is a subject on which front answers.
	echo string
	// troubled is set by a probe that fails.
	troubled atomic.Bool
}

func newReach(config Config, front, backstage *nats.Conn) (*reach, error) {
	r := &reach{
		backstage: backstage, front: front, fleet: config.Fleet, log: config.Log, echo: front.NewInbox(),
		frontMover: link.NewMover(front, role.Lapse), backstageMover: link.NewMover(backstage, role.Lapse),
	}
	_, err := front.Subscribe(r.echo, func(msg *nats.Msg) { _ = msg.Respond(nil) }) // One that is lost is asked again.
	return r, err
}

// reachable reports whether those who reach backstage's server also reach the endpoints on front.
func (r *reach) reachable() bool { return r.front.IsConnected() && !r.frontMover.Lost(probeFront) }

// keep probes until ctx ends. Until the ledger is loaded it needs nothing else, and a move would only interrupt that.
func (r *reach) keep(ctx context.Context, loaded *atomic.Bool) {
	var probes sync.WaitGroup
	defer probes.Wait()
	start := func(mover *link.Mover, target wire.Endpoint, probe func(context.Context) error) {
		probes.Go(func() { r.try(ctx, mover, target, probe) })
	}
	for last := time.Now(); link.Sleep(ctx, troubledEvery); {
		if !r.troubled.Swap(false) && time.Since(last) < probeEvery {
			continue
		}
		last = time.Now()
		start(r.frontMover, probeFront, r.probeFront)
		if r.backstage.ConnectedClusterName() == "" {
			continue
		}
		start(r.backstageMover, probeLedger, probeLeader(ledger.NewStore(r.backstage, r.fleet, 0).Stream))
		if loaded.Load() {
			start(r.backstageMover, probeDigests, probeLeader(chain.Stream{Conn: r.backstage, Name: silence.StreamName(r.fleet)}))
			start(r.backstageMover, role.Pulse, r.probeLeases)
		}
	}
}

func (r *reach) try(ctx context.Context, mover *link.Mover, target wire.Endpoint, probe func(context.Context) error) {
	wait, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	sent := time.Now()
	err := probe(wait)
	if err == nil {
		mover.Answered(target)
		return
	}
	r.troubled.Store(true)
	if ctx.Err() == nil && mover.Failed(target, sent) {
		r.log.Debug("trying another NATS server", "unreached", target, "cause", err)
	}
}

// probeFront asks nothing if both connections are on one server, or if backstage is on none.
// So a flood that delays the answer moves front to backstage's server, and no further.
func (r *reach) probeFront(ctx context.Context) error {
	if server := r.backstage.ConnectedServerId(); server == "" || server == r.front.ConnectedServerId() {
		return nil
	}
	_, err := r.backstage.RequestWithContext(ctx, r.echo, nil)
	return err
}

// probeLeases does not count a copy that only contends for the role, as this one does when it hears no other.
func (r *reach) probeLeases(ctx context.Context) error {
	holders, err := link.Ask[role.Holders](ctx, r.backstage, role.Pulse.Subject(r.fleet, ""), nil, probeTimeout)
	if err == nil && !holders.Roles[wire.ServiceLeases].Live {
		return errors.New("only a contender for leases answers")
	}
	return err
}

func probeLeader(stream chain.Stream) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := stream.LeaderInfo(ctx)
		if errors.Is(err, jetstream.ErrStreamNotFound) { // That is the word of the cluster's leader.
			return nil
		}
		return err
	}
}
