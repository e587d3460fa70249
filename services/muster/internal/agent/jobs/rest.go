package jobs

import (
	"context"
	"fmt"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/coding/preset"
)

const (
	// unstatedRest follows a rate limit whose reset is not told, or has passed by this machine's clock.
	unstatedRest = 5 * time.Minute
	// longestRest is that of a weekly limit.
	longestRest = 7 * 24 * time.Hour
	// outageRest follows a provider's outage, which the program has tried to wait out already.
	outageRest = time.Minute
	// lockedRest outlasts the fleet's default patience, so that the alarm is raised before the next try.
	lockedRest = 30 * time.Minute
	// restRecheck paces looks at the wall clock, since timers stand still while a machine sleeps.
	restRecheck = time.Minute
)

// rest is a time in which a worker takes nothing, because its provider would refuse.
type rest struct {
	until  time.Time
	status session.Status
}

func restAfter(name preset.Name, outcome preset.Outcome, now time.Time) rest {
	until, status, why := outcome.Reset, wire.StatusIdle, "is rate-limited"
	switch {
	case outcome.Ending == preset.Locked:
		until, status, why = now.Add(lockedRest), wire.StatusBlocked, "needs a person, and rests"
	case outcome.Ending == preset.Unavailable:
		until, why = now.Add(outageRest), "finds its provider unavailable, and rests"
	case !until.After(now):
		until = now.Add(unstatedRest)
	case until.Sub(now) > longestRest:
		until = now.Add(longestRest)
	}
	until = until.UTC()
	note := fmt.Sprintf("%s %s until %s: %s", name, why, units.Time(until), outcome.Text)
	return rest{until, session.Status{Value: status, Note: note}}
}

// sitOutRest returns once any rest is over. A rest is time with nothing to take, so it may end in [errIdle].
func (w *Worker) sitOutRest(ctx context.Context, s *Server) error {
	if time.Until(w.rest.until) <= 0 {
		return nil
	}
	if w.Idle != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, *w.Idle, errIdle)
		defer cancel()
	}
	s.Report(w.rest.status)
	for left := time.Until(w.rest.until); left > 0; left = time.Until(w.rest.until) {
		if !link.Sleep(ctx, min(left, restRecheck)) {
			return context.Cause(ctx)
		}
	}
	s.Report(session.Status{Value: wire.StatusIdle})
	return nil
}
