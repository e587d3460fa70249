package leases

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	pulseEvery = 200 * time.Millisecond
	// moveTime is enough for a copy that cannot hear leases to try another server.
	moveTime = 2 * role.Lapse
)

// Service is one copy of leases.
type Service struct {
	role.Env
	// Initial is the settings of a fleet that this copy is the first to write to.
	Initial wire.Settings
}

// Run stands by or serves until ctx ends. Its only error is a [*ledger.Damage].
func (s Service) Run(ctx context.Context) error {
	for yield := time.Duration(0); s.standBy(ctx, yield); {
		yield = 0
		err := serve(ctx, s, func() {
			// If the route between two copies' servers is cut, and a third leads, each can depose the other.
			if s.clustered() {
				yield = moveTime
			}
		})
		if _, bad := errors.AsType[*ledger.Damage](err); bad {
			return err
		}
		if ctx.Err() == nil {
			s.Log.Warn("its term ended", "cause", err)
		}
		// Two copies that each lost sight of the other must not collide again.
		link.Sleep(ctx, rand.N(pulseEvery))
	}
	return nil
}

func (s Service) clustered() bool { return s.Backstage.ConnectedClusterName() != "" }

// standBy returns true once no active copy answers, and false if ctx ends
// first. Until one has answered, it allows as long as yield for that.
func (s Service) standBy(ctx context.Context, yield time.Duration) bool {
	for started := time.Now(); ; {
		before := s.Mirror.Role(wire.ServiceLeases)
		_, err := role.Ask[role.PulseReply](ctx, s.Env, role.Pulse, struct{}{})
		if errors.Is(err, nats.ErrNoResponders) && s.clustered() && link.Sleep(ctx, pulseEvery) {
			// It may have been between two servers.
			_, err = role.Ask[role.PulseReply](ctx, s.Env, role.Pulse, struct{}{})
		}
		if err == nil {
			yield = 0
		}
		silent := errors.Is(err, nats.ErrNoResponders) || errors.Is(err, context.DeadlineExceeded)
		vacant := silent && s.Mirror.Role(wire.ServiceLeases) == before
		if ctx.Err() == nil && vacant && s.Reachable() && time.Since(started) >= yield {
			return true
		}
		if !link.Sleep(ctx, pulseEvery) {
			return false
		}
	}
}
