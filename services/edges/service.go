package edges

import (
	"context"
	"errors"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
)

// maxQueued bounds the prompts that wait to be committed.
const maxQueued = 1 << 14

// Service is one copy of edges.
type Service struct{ role.Env }

// Run stands by or serves until ctx ends.
func (s Service) Run(ctx context.Context) error { return role.Hold(ctx, s.Env, serve) }

type edges struct {
	term  *role.Term
	feed  *ledger.Feed
	graph *graph
}

func serve(ctx context.Context, term *role.Term) error {
	ctx, server, err := rpc.Start(ctx, term.Env)
	defer server.Close()
	if err != nil {
		return err
	}
	state, feed := term.Mirror.Subscribe()
	defer feed.Close()
	s := &edges{term: term, feed: feed, graph: newGraph(state)}
	queue := rpc.NewQueue[prompt](maxQueued, maxQueued<<10)
	rpc.Handle(server, wire.EdgePrompt, func(a rpc.Asker, r *wire.PromptRequest) {
		if !queue.Push(a, newPrompt(a, r)) {
			a.Refuse(wire.Errorf(wire.CodeOverloaded, "too many prompts are waiting; this one was not applied, so try again shortly"))
		}
	})
	server.Listen()
	for {
		if err := s.mend(ctx); err != nil {
			return err
		}
		var aging <-chan time.Time
		if len(s.graph.prompts)+len(s.graph.told) > 0 {
			aging = time.After(100 * time.Millisecond)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-feed.Ready():
		case <-aging:
		case <-queue.Ready():
			var prompts []prompt
			for len(prompts) < maxPrompts {
				next, ok := queue.Pop()
				if !ok {
					break
				}
				prompts = append(prompts, next)
			}
			if err := s.commitPrompts(ctx, prompts); err != nil {
				return err
			}
		}
	}
}

func (s *edges) catchUp() error {
	return s.feed.Drain(func(frame *ledger.Frame) {
		for _, e := range frame.Entries {
			s.graph.apply(e)
		}
	})
}

func (s *edges) now() time.Time { return s.term.Now().UTC().Truncate(time.Microsecond) }

func (s *edges) mend(ctx context.Context) error {
	for {
		if err := s.catchUp(); err != nil {
			return err
		}
		var changes []ledger.Change
		var senders []wire.SessionID
		s.term.Mirror.Read(func(state *ledger.State) {
			if changes = s.graph.mend(state, s.now()); len(changes) == 0 {
				changes, senders = s.graph.draw(state, s.now())
			}
		})
		if len(changes) == 0 {
			return nil
		}
		if err := s.term.Commit(ctx, senders, changes); err != nil && !errors.Is(err, wire.CodeNotLive) {
			return err
		}
		if len(senders) > 0 { // Messages may never let up, and prompts are waiting.
			return nil
		}
	}
}
