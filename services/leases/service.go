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

const pulseEvery = 200 * time.Millisecond

// Service is one copy of leases.
type Service struct {
	role.Env
	// Initial is the settings of a fleet that this copy is the first to write to.
	Initial wire.Settings
}

// Run stands by or serves until ctx ends. Its only error is a [*ledger.Damage].
func (s Service) Run(ctx context.Context) error {
	for s.standBy(ctx) {
		err := serve(ctx, s)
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

// standBy returns true once no active copy answers, and false if ctx ends first.
func (s Service) standBy(ctx context.Context) bool {
	for {
		before := s.Mirror.Role(wire.ServiceLeases)
		_, err := role.Ask[role.Holders](ctx, s.Env, role.Pulse, struct{}{})
		silent := errors.Is(err, nats.ErrNoResponders) || errors.Is(err, context.DeadlineExceeded)
		if ctx.Err() == nil && silent && s.Mirror.Role(wire.ServiceLeases) == before {
			return true
		}
		if !link.Sleep(ctx, pulseEvery) {
			return false
		}
	}
}
