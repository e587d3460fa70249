package mesh

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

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

// probes try what a connection must be able to reach.
type probes map[wire.Endpoint]func(context.Context) error

// keepInReach tells a connection's mover how the probes that are due fare, until ctx ends.
// It does not wait for one round before the next, so that it soon sees trouble end.
func keepInReach(ctx context.Context, log *slog.Logger, mover *link.Mover, due func() probes) {
	var running sync.WaitGroup
	defer running.Wait()
	troubled := make(chan struct{}, 1)
	for link.Sleep(ctx, troubledEvery) {
		select {
		case <-ctx.Done():
			return
		case <-troubled:
		case <-time.After(probeEvery - troubledEvery):
		}
		for target, probe := range due() {
			running.Go(func() {
				wait, cancel := context.WithTimeout(ctx, probeTimeout)
				defer cancel()
				sent := time.Now()
				err := probe(wait)
				if err == nil {
					mover.Answered(target)
					return
				}
				select {
				case troubled <- struct{}{}:
				default:
				}
				if ctx.Err() == nil && mover.Failed(target, sent) {
					log.Debug("trying another NATS server", "unreached", target, "cause", err)
				}
			})
		}
	}
}

// followMajority keeps backstage on a server of a cluster that reaches the streams' leaders and leases.
func (m *Mesh) followMajority() {
	keepInReach(m.ctx, m.config.Log, link.NewMover(m.backstage, role.Lapse), func() probes {
		if m.backstage.ConnectedClusterName() == "" {
			return nil
		}
		due := probes{probeLedger: probeLeader(ledger.NewStore(m.backstage, m.config.Fleet, 0).Stream)}
		if m.hosting.Load() { // Loading needs nothing else, and a move would interrupt it.
			due[probeDigests] = probeLeader(chain.Stream{Conn: m.backstage, Name: silence.StreamName(m.config.Fleet)})
			due[role.Pulse] = m.probeLeases
		}
		return due
	})
}

// probeLeases does not count a copy that only contends for the role, as this one does when it hears no other.
func (m *Mesh) probeLeases(ctx context.Context) error {
	pulse, err := link.Ask[role.PulseReply](ctx, m.backstage, role.Pulse.Subject(m.config.Fleet, ""), nil, probeTimeout)
	if err == nil && !pulse.Roles[wire.ServiceLeases].Live {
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
