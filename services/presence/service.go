package presence

import (
	"context"
	"crypto/rand"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/silence"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
)

// Service is one copy of presence.
type Service struct{ role.Env }

// Run stands by or serves until ctx ends.
func (s Service) Run(ctx context.Context) error { return role.Hold(ctx, s.Env, serve) }

// presence is one term. Its lock guards the roster and all that is queued.
type presence struct {
	term *role.Term
	// secret tells this term's markers from any other's.
	secret string
	flood  flood
	mu     sync.Mutex
	roster
	period    period
	counted   uint64 // The last period that the clock has counted.
	postponed []beat
	// postponedBytes is the size of their requests.
	postponedBytes int
	statuses       statuses
	stalls
	// waiting counts the beats that are owed an answer, and askers the agents that sent them.
	waiting, askers int

	// Each has room for one wake-up.
	asked, anyPostponed, reported signal
	cuts                          chan cut
	// spare has the room of beats that have been answered.
	spare chan []beat
}

type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func serve(ctx context.Context, term *role.Term) error {
	state, feed := term.Mirror.Subscribe()
	defer feed.Close()
	p := &presence{
		term: term, secret: rand.Text(), roster: newRoster(state, feed), period: period{number: 1},
		asked: make(signal, 1), anyPostponed: make(signal, 1), reported: make(signal, 1), cuts: make(chan cut, 1),
		spare: make(chan []beat, 2),
	}
	p.watchStalls(state)
	ctx, server, err := rpc.Start(ctx, term.Env)
	defer server.Close()
	if err != nil {
		return err
	}
	w := &listener{presence: p, stream: silence.Stream(term.Env)}
	if err := w.takeOver(ctx); err != nil {
		return err
	}
	// Not a micro endpoint: those hide how many messages were dropped.
	w.beats, err = term.Conn.Subscribe(wire.Beat.Subject(term.Fleet(), "*"), p.receive)
	if err != nil {
		return err
	}
	defer w.beats.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	if err := w.beats.SetPendingLimits(5*maxWaiting, 256<<20); err != nil {
		return err
	}
	_ = term.Conn.FlushTimeout(maxPeriod) // Else the first marker may overtake the subscription, and that is a gap.
	verdicts := make(chan []beat, 1)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return w.listen(ctx, verdicts) })
	group.Go(func() error { return p.answer(ctx, verdicts) })
	group.Go(func() error { return p.settlePostponed(ctx) })
	group.Go(func() error { return p.commitStatuses(ctx) })
	group.Go(func() error { return newBucket(p).keep(ctx) })
	return group.Wait()
}

// catchUp applies the frames that the mirror already has. The caller holds the
// lock. An overrun lasts, so the digests' loop sees it and ends the term.
func (p *presence) catchUp() error {
	return p.feed.Drain(func(frame *ledger.Frame) {
		if frame.Term != "" {
			p.seq, p.at = frame.Seq, frame.At
		}
		for _, e := range frame.Entries {
			p.n = e.N
			p.apply(e)
			p.followProgress(e)
		}
	})
}
