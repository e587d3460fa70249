package sweeper

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/silence"
	"github.com/muster/muster/pkg/silence/deadline"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
)

const (
	// idleEvery is how often expiry is looked at when no digest prompts it. Digests come sooner.
	idleEvery = 300 * time.Millisecond
	// maxPass is how many endings are worked out at once.
	maxPass = 16_000
	// A request's endings about fill a frame, and a few requests are under way. So leases decides
	// some while it stores others, and whoever else asks meanwhile waits for no more than those.
	requestEndings   = 200
	requestsUnderWay = 4
)

// Service is one copy of the sweeper.
type Service struct{ role.Env }

// Run stands by or serves until ctx ends.
func (s Service) Run(ctx context.Context) error { return role.Hold(ctx, s.Env, serve) }

type sweeper struct {
	term     *role.Term
	follower *silence.Follower
	expiries deadline.Queue[wire.Fence]
}

func serve(ctx context.Context, term *role.Term) error {
	ctx, server, err := rpc.Start(ctx, term.Env)
	defer server.Close()
	if err != nil {
		return err
	}
	state, feed := term.Mirror.Subscribe()
	defer feed.Close()
	feed.Heed(func(e *ledger.Entry) bool { return e.Key.Kind() == wire.KindSession })
	s := &sweeper{term: term, expiries: deadline.New[wire.Fence]()}
	for e := range state.All(wire.KindSession) {
		s.note(e)
	}
	s.follower = silence.NewFollower(term.Env, state, feed, func(frame *ledger.Frame) {
		for _, e := range frame.Entries {
			s.note(e)
		}
	})
	digested := make(chan struct{}, 1)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return s.follower.Run(ctx, func() {
			select {
			case digested <- struct{}{}:
			default:
			}
		})
	})
	group.Go(func() error { return s.loop(ctx, digested) })
	return group.Wait()
}

func (s *sweeper) note(e *ledger.Entry) {
	if session := ledger.As[wire.Session](e); session != nil && e.Removed {
		s.expiries.Remove(session.ExpiresAt.UnixMicro(), session.Serial)
	} else if session != nil {
		s.expiries.Add(session.ExpiresAt.UnixMicro(), session.Serial)
	}
}

func (s *sweeper) loop(ctx context.Context, digested <-chan struct{}) error {
	idle := time.NewTimer(0)
	defer idle.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-digested:
		case <-idle.C:
		}
		asked, err := s.pass(ctx)
		if errors.Is(err, wire.CodeStaleFence) || errors.Is(err, ledger.ErrOverrun) {
			return err
		}
		// Any other failure is not resent: the next pass works out afresh what is due.
		idle.Reset(idleEvery)
		if err == nil && asked == maxPass {
			idle.Reset(time.Millisecond)
		}
	}
}

// pass asks for the endings that are due, and returns how many it asked for.
func (s *sweeper) pass(ctx context.Context) (int, error) {
	endings, presence, err := s.due()
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(requestsUnderWay)
	for part := range slices.Chunk(endings, requestEndings) {
		if ctx.Err() != nil {
			break
		}
		requests.Go(func() error {
			_, err := role.Ask[struct{}](ctx, s.term.Env, wire.Sweep, wire.SweepRequest{
				Fence: s.term.Fence, Endings: part, Presence: presence, Brief: true,
			})
			return err
		})
	}
	return len(endings), errors.Join(err, requests.Wait())
}

func (s *sweeper) due() (endings []wire.Ending, presence wire.Fence, err error) {
	s.follower.Lock()
	defer s.follower.Unlock()
	if err := s.follower.CatchUp(); err != nil {
		return nil, 0, err
	}
	add := func(t *silence.Track, reason wire.Reason) {
		endings = append(endings, wire.Ending{Session: t.Session.ID, Reason: reason, LastBeatAt: t.LastBeat()})
	}
	presence = s.follower.Presence()
	if presence != 0 && presence == s.term.Mirror.Role(wire.ServicePresence).Fence {
		for t := range s.follower.Clock.Lapsed() {
			add(t, wire.ReasonAbandoned)
			if len(endings) == maxPass {
				break
			}
		}
	}
	now := max(s.term.Now().UnixMicro(), s.term.Mirror.Position().At.UnixMicro())
	for _, serial := range s.expiries.Due(now, maxPass-len(endings)) {
		add(s.follower.Clock.Track(serial), wire.ReasonExpired)
	}
	return endings, presence, nil
}
