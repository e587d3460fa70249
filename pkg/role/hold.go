package role

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	renewEvery = Lapse / 4
	patience   = time.Second
)

// ErrDeposed means that another copy holds the role.
var ErrDeposed = errors.New("another copy has taken the role")

var errUnreachable = errors.New("agents cannot reach this copy")

// Env is what a copy of any service is given.
type Env struct {
	Service wire.Service
	// Instance names the copy. A bid from the holder's own instance is granted at
	// once, so two running copies must never share one.
	Instance string
	// Agents and operators reach the copy on Conn. Services speak among
	// themselves on Backstage, where no flood of an agent's can delay them.
	Conn, Backstage *nats.Conn
	// Reachable reports whether Conn can be reached from Backstage, which a partition may
	// part from it. While it cannot, the copy neither bids for a role nor renews one.
	Reachable func() bool
	// FewSubscriptions is set if NATS may not let Conn have one for each endpoint.
	FewSubscriptions bool
	// Local and Mirror are shared by the process's services.
	Local  *Local
	Mirror *ledger.Mirror
	Log    *slog.Logger
	// Now is the wall clock. Durations are never measured on it.
	Now func() time.Time
}

// Fleet returns the fleet that the copy serves.
func (e Env) Fleet() wire.Fleet { return e.Mirror.Store.Fleet }

// Ask sends one request to leases.
func Ask[Reply, Request any](ctx context.Context, env Env, endpoint wire.Endpoint, request Request) (Reply, error) {
	body, err := wire.Marshal(request)
	if err != nil {
		var none Reply
		return none, err
	}
	return link.Ask[Reply](ctx, env.Backstage, endpoint.Subject(env.Fleet(), ""), body, patience)
}

// Hold contends for the role until ctx ends, and calls serve for each term that
// it wins. By then the mirror has read the term's own grant. Serve must return
// when its context ends; if it returns sooner, the copy bids for a new fence.
func Hold(ctx context.Context, env Env, serve func(context.Context, *Term) error) error {
	for term := bid(ctx, env); term != nil; term = bid(ctx, env) {
		env.Log.Debug("took its role", "fence", term.Fence)
		cause := term.run(ctx, serve)
		if link.Sleep(ctx, 100*time.Millisecond) {
			env.Log.Warn("its term ended", "fence", term.Fence, "cause", cause)
			continue
		}
		leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience/2)
		_, _ = Ask[Head](leaving, env, Resign, term.claimant()) // Else the role lapses.
		cancel()
	}
	return nil
}

func bid(ctx context.Context, env Env) *Term {
	before := env.Mirror.Role(env.Service).Fence
	for delays := link.Backoff(renewEvery / 2); ctx.Err() == nil; {
		if !env.Reachable() {
			link.Sleep(ctx, delays.NextBackOff())
			continue
		}
		// Any frame may be the first of a leases that will now answer.
		changed := env.Mirror.Changed()
		holder := env.Mirror.Role(env.Service)
		if holder.Instance == env.Instance && holder.Fence > before { // A bid won, and its reply was lost or late.
			return &Term{Env: env, Fence: holder.Fence}
		}
		claimant := Claimant{Service: env.Service, Instance: env.Instance, Fence: holder.Fence}
		grant, err := Ask[Grant](ctx, env, Bid, claimant)
		if err == nil && env.Mirror.Reach(ctx, grant.Seq) == nil {
			return &Term{Env: env, Fence: grant.Fence}
		}
		if link.Final(err) {
			changed = nil
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(delays.NextBackOff()):
		}
	}
	return nil
}

func (t *Term) run(ctx context.Context, serve func(context.Context, *Term) error) error {
	ctx, t.end = context.WithCancelCause(ctx)
	t.wanted = make(chan struct{}, 1)
	t.touch.confirm(time.Now())
	var tasks sync.WaitGroup
	defer tasks.Wait()
	tasks.Go(func() { t.renew(ctx) })
	tasks.Go(func() { t.passBarriers(ctx) })
	t.end(serve(ctx, t))
	return context.Cause(ctx)
}

func (t *Term) renew(ctx context.Context) {
	for link.Tick(ctx, renewEvery) {
		head, err := t.askRenewal(ctx)
		if errors.Is(err, wire.CodeStaleFence) || t.Mirror.Role(t.Service).Fence != t.Fence {
			t.end(ErrDeposed)
		}
		if err == nil {
			t.Mirror.Expect(head.Seq)
			t.touch.confirm(time.Now())
		}
	}
}

func (t *Term) askRenewal(ctx context.Context) (Head, error) {
	if !t.Reachable() {
		return Head{}, errUnreachable
	}
	if head, taken, err := t.Local.renew(t.claimant()); taken {
		return head, err
	}
	return Ask[Head](ctx, t.Env, Renew, t.claimant())
}

func (t *Term) claimant() Claimant {
	return Claimant{Service: t.Service, Instance: t.Instance, Fence: t.Fence, Read: t.Mirror.Position().N}
}
