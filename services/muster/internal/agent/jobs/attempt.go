package jobs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/agent/command"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/render"
)

// leaveWithin is how long a command that has ended its own attempt has to exit by itself.
const leaveWithin = 10 * time.Second

// verdict is what a command that nobody stopped made of its item.
type verdict struct {
	code int
	// failure says why the attempt has failed. Without one, the item is complete, with that result.
	failure, result string
}

// attempt runs the command for one item, and ends the attempt as the command did.
func (w *Worker) attempt(ctx context.Context, s *Server, a *muster.Attempt) {
	defer s.activity.begin()()
	ran, stopped := w.execute(ctx, s, a)
	ctx, cancel := link.Linger(ctx, s.Timeout)
	defer cancel()
	w.storeOutput(ctx, s, a)
	var item wire.Item
	switch {
	case stopped == nil:
		item, stopped = conclude(ctx, a, ran)
	case errors.Is(stopped, muster.ErrTimedOut):
		<-a.Context().Done() // The guard may be a moment ahead, and a release before this would count as no failure.
	}
	if stopped != nil {
		_ = a.Release(ctx, releaseNote(stopped)) // Failing that, the session's end gives the item back.
		item = lookUp(ctx, s, a)
	}
	if ended := attemptOf(item, a); ended.Outcome != "" {
		how := fmt.Sprintf("attempt %d %s", ended.Number, ended.Outcome)
		if ended.Note != "" {
			how += ": " + ended.Note
		}
		s.Say("item %s is %s (%s)", item.ID.Short(), render.Standing(item), how)
	} else if stopped != nil {
		s.Say("left item %s: %v", a.Item().Short(), stopped)
	}
}

// execute returns the command's verdict, or why it has none.
func (w *Worker) execute(ctx context.Context, s *Server, a *muster.Attempt) (verdict, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(a.Context(), func() {
		cause := context.Cause(a.Context())
		if errors.Is(cause, muster.ErrStaleFence) && endedItself(attemptOf(lookUp(ctx, s, a), a)) {
			link.Sleep(ctx, leaveWithin)
		}
		stop(cause)
	})()
	named := link.Attempt{Agent: s.Agent, Session: s.Session.ID(), Item: a.Item(), Fence: a.Fence()}
	stopTime := link.StopTime(new(s.Session.Info()), a.Info().Item.Timeout.Duration())
	job := Job{
		Env: []string{
			"MUSTER_ITEM=" + string(a.Item()),
			"MUSTER_ITEM_FENCE=" + a.Fence().String(),
			"MUSTER_ATTEMPT=" + named.String(),
		},
		Limit: proc.Deadline{At: a.Deadline(), KillAfter: stopTime / 3}, // As for a lapse, the rest is slack.
	}
	if lease := a.Info().Lease; lease != nil {
		job.Env = append(job.Env, command.LeaseVariables(*lease, a.Info().OtherLeases...)...)
	}
	w.watchOutput(&job, a)
	if w.Preset != "" {
		return w.runPreset(ctx, s, a, job)
	}
	var input bytes.Buffer
	if err := render.JSON(&input, a.Info()); err != nil {
		return verdict{}, err
	}
	job.Stdin = input.Bytes()
	result, err := s.Execute(ctx, job)
	if result.Code != 0 {
		return verdict{code: result.Code, failure: fmt.Sprintf("the command exited with %d", result.Code)}, err
	}
	return verdict{}, err
}

// conclude reports a verdict. It waits out an outage, since the mesh alone knows whether the result still counts.
func conclude(ctx context.Context, a *muster.Attempt, ran verdict) (wire.Item, error) {
	note := ran.failure
	if note == "" {
		item, err := link.RetryFor(ctx, func(ctx context.Context) (wire.Item, error) {
			return a.Complete(ctx, ran.result)
		})
		if !errors.Is(err, muster.ErrConflict) {
			return item, err
		}
		note = "the command exited with 0, but " + err.Error()
	}
	if ran.code == 0 {
		return link.RetryFor(ctx, func(ctx context.Context) (wire.Item, error) { return a.Fail(ctx, note) })
	}
	return link.RetryFor(ctx, func(ctx context.Context) (wire.Item, error) { return a.Exit(ctx, ran.code, note) })
}

func releaseNote(why error) string {
	switch {
	case errors.Is(why, command.ErrInterrupted):
		return "its worker was told to stop"
	case errors.Is(why, muster.ErrLapsed):
		return "its worker lost touch with the mesh, or reached its session's lifetime"
	}
	return why.Error()
}

// lookUp returns the attempt's item, or a zero one if the mesh does not say in time.
func lookUp(ctx context.Context, s *Server, a *muster.Attempt) wire.Item {
	ctx, cancel := context.WithTimeout(ctx, session.LookupTimeout)
	defer cancel()
	detail, _ := s.Client.Item(ctx, wire.ItemRef(a.Item()))
	return detail.Item
}

// attemptOf returns the item's record of an attempt, or a zero one.
func attemptOf(item wire.Item, a *muster.Attempt) wire.Attempt {
	if i := slices.IndexFunc(item.Attempts, func(kept wire.Attempt) bool { return kept.Fence == a.Fence() }); i >= 0 {
		return item.Attempts[i]
	}
	return wire.Attempt{}
}

func endedItself(a wire.Attempt) bool {
	return slices.Contains([]wire.Outcome{
		wire.OutcomeWaited, wire.OutcomeCompleted, wire.OutcomeFailed, wire.OutcomeReleased,
	}, a.Outcome)
}
