package host

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/agent/command"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/logpipe"
)

var errTold = errors.New("its host told it to stop")

// tenant is the [session.Replica] of a supervisor: it takes the place, and keeps it while the host wants it to.
type tenant struct {
	assignment
	questions io.Writer
	// stopping ends with the first order to stop. Hurry ends the process's context too.
	stopping    context.Context
	stop, hurry context.CancelCauseFunc
	handingOver atomic.Bool
	// unanswered counts the questions since the host last spoke.
	unanswered atomic.Int64
}

func newTenant(ctx context.Context, a assignment, questions io.Writer) (context.Context, *tenant) {
	t := &tenant{assignment: a, questions: questions}
	ctx, t.hurry = context.WithCancelCause(ctx)
	t.stopping, t.stop = context.WithCancelCause(ctx)
	return ctx, t
}

// obey follows the host's orders. When they end the host has died, and so does this process: the guard then kills
// the command, as it would after any other death.
func (t *tenant) obey(orders *gob.Decoder) {
	for {
		var next order
		if orders.Decode(&next) != nil {
			os.Exit(killedCode)
		}
		t.unanswered.Store(0)
		switch next {
		case orderCarryOn:
		case orderHandOver:
			t.handingOver.Store(true)
			t.stop(errTold)
		case orderStop:
			t.stop(errTold)
		case orderHurry:
			t.hurry(command.ErrInterrupted)
		}
	}
}

func (t *tenant) Labels() map[string]string {
	return map[string]string{session.ReplicaLabel: strconv.Itoa(t.Number), hostLabel: string(t.Host)}
}

func (t *tenant) Place() wire.Resource { return session.Place(t.Agent.Name, t.Number) }

// Enter takes the place unwatched, since a replica is not to stop when it only loses touch with the mesh.
func (t *tenant) Enter(ctx context.Context, s *muster.Session) error {
	_, err := link.RetryFor(ctx, func(ctx context.Context) (wire.Lease, error) {
		return s.AcquireUnwatched(ctx, 0, t.Place())
	})
	switch {
	case errors.Is(err, muster.ErrNotLive): // Another session may do better.
		return wire.Errorf(muster.ErrUnavailable, "the session ended before it had its place")
	case errors.Is(err, muster.ErrHeld):
		return fmt.Errorf("its place is taken: %w", err)
	case err == nil:
		go t.watchHost(s)
	}
	return err
}

// watchHost hands the place over if the host is silent for the session's grace. Silence counts in beats, and only while
// the mesh answers them, so a pause of this process or of a host that is also the mesh is not taken for it.
func (t *tenant) watchHost(s *muster.Session) {
	interval, grace := s.Info().Interval, s.Info().Grace
	for link.Sleep(s.Context(), interval.Duration()) {
		switch {
		case !time.Now().Before(s.TrustedUntil()):
			t.unanswered.Store(0)
		case t.unanswered.Add(1) > int64(grace/interval):
			logpipe.Say("its host has not answered for %s, so it is handed over", units.Duration(grace.Duration()))
			t.handingOver.Store(true)
			t.stop(errors.New("its host is silent"))
			return
		default:
			_, _ = t.questions.Write([]byte{0}) // If the host is gone, obey knows.
		}
	}
}

func (t *tenant) Wanted() context.Context { return t.stopping }

func (t *tenant) LastNote() string {
	if t.handingOver.Load() {
		return handedOverNote
	}
	return ""
}
