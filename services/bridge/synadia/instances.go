package synadia

import (
	"fmt"
	"time"

	"github.com/muster/muster/services/bridge"
)

const (
	missedBeats  = 3
	maxInstances = 20_000
	// reconnectTime is what an instance is given after an outage, which it may have shared.
	reconnectTime = 5 * time.Second
)

type instance struct {
	sighting
	// silent counts only the time in which a heartbeat would have been heard.
	silent time.Duration
	// heard is set if it was sighted in this period.
	heard bool
	// excused is set once this silence has had its reconnectTime, so that a flapping link keeps nobody for ever.
	excused bool
}

// instances tells the roster who comes and goes.
type instances struct {
	roster *bridge.Roster
	alarm  bool
	all    map[bridge.Place]*instance
}

func (in *instances) see(seen sighting) {
	known := in.all[seen.place]
	if known == nil && len(in.all) >= maxInstances {
		in.roster.Log.Warn("skipped an instance: the bridge is full", "limit", maxInstances, "agent", seen.place.Agent)
		return
	}
	if known != nil && seen.likeness.Guessed {
		seen = known.sighting
		seen.likeness.Overdue = false
	}
	in.all[seen.place] = &instance{sighting: seen, heard: true}
	if known == nil || known.interval != seen.interval || known.likeness.Guessed != seen.likeness.Guessed || known.likeness.Overdue {
		in.roster.Show(seen.place, seen.likeness)
	}
}

// pass ends a period, which counts as silence only if the bridge listened throughout.
func (in *instances) pass(period time.Duration, listened bool) {
	for place, i := range in.all {
		switch {
		case !listened && !i.excused:
			i.silent, i.excused = -reconnectTime, true
		case listened && !i.heard:
			i.silent += period
		}
		i.heard = false
		limit, overdue := missedBeats*i.interval, in.alarm && listened && i.silent > i.interval
		switch {
		case i.silent >= limit && in.alarm:
			delete(in.all, place)
			in.roster.Abandon(place)
		case i.silent >= limit:
			delete(in.all, place)
			in.roster.SignOut(place, fmt.Sprintf("no heartbeat for %v", limit))
		case overdue != i.likeness.Overdue:
			i.likeness.Overdue = overdue
			in.roster.Show(place, i.likeness)
		}
	}
}
