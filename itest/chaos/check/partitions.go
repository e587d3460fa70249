package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// rejoin is how long a server may take to get its routes back once a fault is over.
const rejoin = 5 * time.Second

// PartitionsSpareTheMajority checks P4 for agents that never stop beating. One that knows every
// server is never abandoned. Nor is one that knows only one, unless a fault struck that very server.
func PartitionsSpareTheMajority(e *Evidence) error {
	x, beats := e.index(), map[wire.SessionID][]Call{}
	for _, c := range e.Calls {
		if c.Endpoint == wire.Beat {
			beats[c.Session] = append(beats[c.Session], c)
		}
	}
	survived, moved, stayed := false, false, false
	for _, resident := range e.Residents {
		ended := x.ended[resident.Session]
		if ended == nil {
			return fmt.Errorf("resident %s never ended", resident.Session)
		}
		life, grace := Span{e.since(ended.Session.StartedAt), e.since(ended.At)}, ended.Session.Grace.Duration()
		if ended.Session.Reason == wire.ReasonAbandoned && !e.silenced(resident, life, grace, beats[resident.Session]) {
			return fmt.Errorf("session %s of %q was abandoned at %v, though it could reach the majority",
				resident.Session, ended.Agent, life.To)
		}
		for _, fault := range e.Faults {
			if fault.Target == OneClient || fault.From < life.From || life.To < fault.To {
				continue
			}
			long := fault.partition() && fault.length() > grace
			survived = true
			moved = moved || long && resident.Server == ""
			stayed = stayed || long && resident.Server != ""
		}
	}
	return cmp.Or(need(survived, "a resident that lived through a fault"),
		need(e.Servers == 1 || moved && stayed, "residents of both kinds through a partition longer than their grace"))
}

// silenced reports whether a resident of one server had a reason to go unheard after its
// last answered beat: that server was struck, or the resident itself was slow to beat.
func (e *Evidence) silenced(resident Resident, life Span, grace time.Duration, beats []Call) bool {
	if resident.Server == "" {
		return false
	}
	silence := life
	for _, beat := range beats {
		if beat.OK() {
			silence.From = beat.From
		}
	}
	sent := silence.From
	for _, beat := range beats {
		if sent < beat.From && beat.From < min(silence.To, sent+grace/2) {
			sent = beat.From
		}
	}
	return silence.To-sent >= grace/2 || slices.ContainsFunc(e.Faults, func(f Fault) bool {
		return slices.Contains(f.Servers, resident.Server) && silence.overlap(Span{f.From, f.To + rejoin}) > 0
	})
}
