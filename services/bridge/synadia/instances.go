package synadia

import (
	"fmt"
	"time"

	"github.com/muster/muster/pkg/wire/units"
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
	all    map[bridge.SeatID]*instance
}

func (in *instances) see(seen sighting) {
	known := in.all[seen.seatID]
	if known == nil && len(in.all) >= maxInstances {
		in.roster.Log.Warn("skipped an instance: the bridge is full", "limit", maxInstances, "agent", seen.seatID.Agent)
		return
	}
	if known != nil && seen.appearance.Guessed {
		seen = known.sighting
		seen.appearance.Overdue = false
	}
	seen.appearance.Heard = time.Now()
	in.all[seen.seatID] = &instance{sighting: seen, heard: true}
	in.roster.Show(seen.seatID, seen.appearance)
}

// pass ends a period, which counts as silence only if the bridge listened throughout.
func (in *instances) pass(period time.Duration, listened bool) {
	for seatID, i := range in.all {
		switch {
		case !listened && !i.excused:
			i.silent, i.excused = -reconnectTime, true
			i.appearance.Heard = time.Time{} // It may be beating unheard.
			in.roster.Show(seatID, i.appearance)
		case listened && !i.heard:
			i.silent += period
		}
		i.heard = false
		limit, overdue := missedBeats*i.interval, in.alarm && listened && i.silent > i.interval
		switch {
		case i.silent >= limit && in.alarm:
			delete(in.all, seatID)
			in.roster.Abandon(seatID)
		case i.silent >= limit:
			delete(in.all, seatID)
			in.roster.SignOut(seatID, fmt.Sprintf("no heartbeat for %s", units.Duration(limit)))
		case overdue != i.appearance.Overdue:
			i.appearance.Overdue = overdue
			in.roster.Show(seatID, i.appearance)
		}
	}
}
