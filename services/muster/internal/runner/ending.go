package runner

import (
	"errors"
	"fmt"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/serving"
)

// ending is how a run ended.
type ending struct {
	// err is what Run returns, and so gives the exit code.
	err error
	// recorded closes the session with that code and the note. Any code but zero
	// raises an alarm, so it is only for what nobody asked for.
	recorded bool
	note     string
	// passing is set if starting the command again would go against nobody's wish, as far as we know.
	passing bool
}

// ended decides the ending of a command that ran. why is the reason for any Stop of ours.
func (r *run) ended(result proc.Exit, why error) ending {
	if len(result.Survivors) > 0 {
		r.say("could not kill processes %v, which the command started; end them yourself", result.Survivors)
	}
	own := exit.Error{Code: exit.Code(result.Code)}
	switch {
	case result.Cause == proc.Overdue, result.Cause == proc.Stopped && errors.Is(why, muster.ErrLapsed):
		return ending{passing: true, err: exit.Error{Code: exit.Stopped, Err: fmt.Errorf(
			"stopped the command: %w, because no beat was answered within the grace of %v or the session's lifetime ran out; "+
				"for more room, raise --interval or --lifetime", muster.ErrLapsed, r.session.Info().Grace.Duration())}}
	case result.Cause == proc.Stopped:
		// A freeze looks like a kill from here.
		passing := errors.Is(why, muster.ErrFrozen) || errors.Is(why, muster.ErrNotLive) && reasonOf(why) != wire.ReasonSignedOut
		return ending{err: exit.Error{Code: exit.Stopped, Err: fmt.Errorf("stopped the command: %w", why)}, passing: passing}
	case result.Cause == proc.Unguarded:
		own.Err = errors.New("killed the command, because its guard process died")
		return ending{err: own, recorded: true, note: own.Error(), passing: true}
	case result.Code == 0:
		return ending{recorded: true}
	}
	return ending{err: own, recorded: result.Cause == proc.Finished, passing: result.Cause == proc.Finished}
}

func failedToStart(err error) ending {
	if errors.Is(err, proc.ErrOverdue) {
		return ending{err: neverStarted(muster.ErrLapsed), passing: true}
	}
	return ending{err: serving.CannotStart(err), recorded: true, note: err.Error(), passing: true}
}

// neverStarted is a stop by Muster that came before the command.
func neverStarted(why error) error { return stoppedBefore("start", why) }

func stoppedBefore(verb string, why error) error {
	return exit.Error{Code: exit.Stopped, Err: fmt.Errorf("did not %s the command: %w", verb, why)}
}
