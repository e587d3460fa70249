package host

import (
	"fmt"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// Hosts of any version read these in each other's sessions.
const (
	// hostLabel is the [identity] of the host that runs a replica.
	hostLabel = "hosted_by"
	// handedOverNote is the last note of a replica that any host may take up at once.
	handedOverNote = "its host has handed it over"
	// diedNote ends the session of a replica that is known to have died.
	diedNote = "its host or its supervisor died"
)

// sequel is what follows when a session has left a place.
type sequel struct {
	// pause is how long the place stays vacant, unless it is final.
	pause time.Duration
	final bool
	// hostLeft is set if the session's host is not to be counted on for it.
	hostLeft bool
	// cause says what happened, unless that is no news.
	cause string
}

// sequelOf judges the session that last held a place. It is live if only the place was taken from it.
func sequelOf(last wire.Session, restart bool) sequel {
	paused := sequel{pause: last.Grace.Duration(), final: !restart}
	switch {
	case last.Frozen:
		return sequel{} // The freeze itself keeps it down.
	case last.Retiring != nil:
		paused.cause = "was retired"
	case last.Reason == wire.ReasonKilled:
		paused.cause = "was killed"
	case last.Reason == wire.ReasonAbandoned, last.EndNote == diedNote, last.Note == handedOverNote:
		return sequel{hostLeft: true}
	case last.Live():
		paused.cause = "lost its place"
	case last.Reason == wire.ReasonExpired:
		paused.final = false // Its supervisor is about to open another, if it still can.
	case last.ExitCode != nil && (*last.ExitCode == 0 || !restart):
		paused.cause, paused.final = fmt.Sprintf("exited with %d", *last.ExitCode), true
	case !restart:
		paused.cause = "was stopped"
	}
	return paused // After a crash, this leaves the place to the supervisor that is restarting it.
}

// news tells a person what has happened to a replica and what will, if that is worth a line.
func (s sequel) news(p place) string {
	switch {
	case s.cause == "":
		return ""
	case s.final:
		return fmt.Sprintf("%s %s, and stays down until its entry changes or a host starts", p, s.cause)
	}
	return fmt.Sprintf("%s %s, and starts again in %s; to keep it down, use: muster freeze %s",
		p, s.cause, units.Duration(s.pause), p.agent)
}
