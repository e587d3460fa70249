package jobs

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/coding/preset"
	"github.com/muster/muster/services/muster/internal/coding/socket"
	"github.com/muster/muster/services/muster/internal/render"
)

// idleRecheck paces the questions of a worker whose idle time is up while an item may be on its way.
const idleRecheck = 200 * time.Millisecond

var errIdle = errors.New("there is nothing to take")

// Worker runs a server's command for each item of a queue.
type Worker struct {
	Queue wire.Queue
	// Limit, if above zero, is after how many attempts it stops.
	Limit int
	// Idle, if set, is after how long with nothing to take it stops.
	Idle *time.Duration
	// NoOutput keeps nothing of what the command prints.
	NoOutput bool
	// Preset, if set, is the coding agent that the command is. That must come from [preset.Name.Command].
	Preset preset.Name

	attempts int
	warned   wire.Budget // The level and the window that it last warned of.
	// saidUnkept is set once it has said that some output was not stored.
	saidUnkept bool
	// suggested is set once it has said that a preset would do better.
	suggested bool
	rest      rest
}

// Loop is for [Serve].
func (w *Worker) Loop(ctx context.Context, s *Server) error {
	socket.PruneWorkers()
	w.suggestPreset(s)
	w.checkBudget(ctx, s)
	for (w.Limit == 0 || w.attempts < w.Limit) && ctx.Err() == nil {
		attempt, err := w.take(ctx, s)
		if errors.Is(err, errIdle) {
			return nil
		}
		if err != nil {
			return err
		}
		w.attempt(ctx, s, attempt)
		if _, ownFault := errors.AsType[broken](context.Cause(ctx)); !ownFault {
			w.attempts++
		}
		if attempt.Info().Budget != nil {
			w.checkBudget(ctx, s)
		}
	}
	return nil
}

func (w *Worker) take(ctx context.Context, s *Server) (*muster.Attempt, error) {
	if err := w.sitOutRest(ctx, s); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if w.Idle != nil {
		go func() {
			for pause := *w.Idle; link.Sleep(ctx, pause); pause = idleRecheck {
				if w.idle(ctx, s) {
					cancel(errIdle)
				}
			}
		}()
	}
	attempt, err := s.Session.Take(ctx, w.Queue)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return attempt, err
}

// idle reports whether the mesh says that there is nothing to take. An outage is not
// idleness, and nor is a queue whose last item is on its way to this very session.
func (w *Worker) idle(ctx context.Context, s *Server) bool {
	if verdict, err := s.Client.ShouldRun(ctx, wire.ShouldRunRequest{Agent: s.Agent, Queue: w.Queue}); err != nil ||
		verdict.Run {
		return false
	}
	running, err := s.Client.Items(ctx, wire.ItemsRequest{
		Agent: s.Agent, States: []wire.ItemState{wire.ItemRunning}, Limit: new(wire.MaxListLimit),
	})
	return err == nil && !slices.ContainsFunc(running.Items, func(item wire.Item) bool {
		return item.Current().Session == s.Session.ID()
	})
}

// checkBudget warns once of each level in each window.
func (w *Worker) checkBudget(ctx context.Context, s *Server) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	verdict, _ := s.Client.ShouldRun(ctx, wire.ShouldRunRequest{Agent: s.Agent}) // The mesh enforces it either way.
	budget := verdict.Budget
	if budget == nil || budget.Level == w.warned.Level && budget.ResetsAt.Equal(w.warned.ResetsAt) {
		return
	}
	w.warned = *budget
	if budget.Level != wire.BudgetOK {
		s.Say("%s", render.BudgetWarning(budget))
	}
}
