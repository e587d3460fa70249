package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

const (
	// An agent is in a crash loop when loopCrashes of its sessions in a row have crashed, the last within loopLapse,
	// and none that it opened since has lived for steadyAfter.
	loopCrashes = 3
	loopLapse   = 15 * time.Minute
	steadyAfter = time.Minute
	// maxSuspects is how many agents' histories are read for one.
	maxSuspects = 50
)

// crashLoop is an agent's latest sessions, if they crashed. Such a row of crashes may have had only one alarm.
type crashLoop struct {
	// Crashes counts them, as far as one page of its history goes.
	Crashes int `json:"crashes"`
	last    wire.Session
	// reopened is when the live session that followed them began.
	reopened time.Time
}

// loopOf takes an agent's sessions, the last to start first.
func loopOf(sessions []wire.Session) (loop crashLoop) {
	for _, s := range sessions {
		switch {
		case s.Live() && loop.Crashes == 0:
			loop.reopened = s.StartedAt
		case s.Live(): // It runs beside those that crash.
		case s.Reason == wire.ReasonAbandoned || s.ExitCode != nil && *s.ExitCode != 0:
			if loop.Crashes == 0 {
				loop.last = s
			}
			loop.Crashes++
		default:
			return loop
		}
	}
	return loop
}

func (l crashLoop) lasts(now time.Time) bool {
	steady := !l.reopened.IsZero() && now.Sub(l.reopened) > steadyAfter
	return l.Crashes >= loopCrashes && now.Sub(l.last.EndedAt) < loopLapse && !steady
}

// suspects returns the agents that may have crashed within [loopLapse]. Those that have
// done so more than once come first, and then those with the latest alarms.
func suspects(alarms wire.Alarms, settings wire.Settings, now time.Time) (agents []wire.Agent) {
	crashes := map[wire.Agent]int{}
	for _, alarm := range alarms.Alarms {
		crashed := alarm.Kind == wire.AlarmSessionFailed || alarm.Kind == wire.AlarmSessionSilent
		if !crashed || now.Sub(alarm.At) > loopLapse+settings.AlarmDedupe.Duration() {
			continue
		}
		if crashes[alarm.Agent] == 0 {
			agents = append(agents, alarm.Agent)
		}
		crashes[alarm.Agent] += 1 + alarm.Suppressed
	}
	slices.SortStableFunc(agents, func(a, b wire.Agent) int { return cmp.Compare(crashes[b], crashes[a]) })
	return agents[:min(len(agents), maxSuspects)]
}

func (w *watch) crashLoops(suspects []wire.Agent) ([]crashLoop, error) {
	if len(suspects) == 0 {
		return nil, nil
	}
	kinds := []wire.Kind{wire.KindSession, wire.KindAlarm}
	return recallCostly(w, fmt.Sprint("crash loops ", suspects), kinds,
		func(ctx context.Context) (loops []crashLoop, _ error) {
			for _, agent := range suspects {
				history, err := w.client.History(ctx, wire.HistoryRequest{Agent: agent, Limit: new(pageRows)})
				if err != nil && !errors.Is(err, wire.CodeNotFound) { // An agent may be forgotten before its alarm.
					return nil, err
				}
				loops = append(loops, loopOf(history.Sessions))
			}
			return loops, nil
		})
}
