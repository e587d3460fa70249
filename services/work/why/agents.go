package why

import (
	"fmt"
	"slices"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/work/items"
	"github.com/muster/muster/services/work/schedules"
)

// agentThing is an agent that is asked about.
type agentThing wire.Agent

// leftThing is an agent's interest in an item at which its attempt ended to wait.
type leftThing struct {
	agent wire.Agent
	item  *wire.Item
}

func (w *world) knows(agent wire.Agent) bool {
	return stored[wire.Identity](w, wire.KindAgent, agent) != nil || len(w.work().waiting[agent]) > 0 ||
		w.work().assigned[agent] != nil || stored[wire.Expectation](w, wire.KindExpectation, agent) != nil ||
		stored[wire.Schedule](w, wire.KindSchedule, agent) != nil
}

func (t agentThing) waits(w *world) (waits []wait) {
	agent := wire.Agent(t)
	if frozen := w.frozen(agent); frozen != nil {
		return frozen
	}
	for _, s := range w.sessions().byAgent[agent] {
		if !w.standsBy(s) {
			waits = append(waits, wait{on: sessionThing{s, asSubject}})
		}
	}
	if item := w.work().assigned[agent]; item != nil && len(waits) == 0 {
		waits = append(waits, wait{on: itemThing{item}, tell: func() step { return w.away(agent) }})
	}
	if schedule := stored[wire.Schedule](w, wire.KindSchedule, agent); schedule != nil {
		waits = append(waits, w.scheduled(schedule)...)
	}
	for _, item := range w.leftBy(agent) {
		waits = append(waits, wait{on: leftThing{agent, item}})
	}
	switch {
	case w.Absence != "":
		return append(waits, wait{person: true, minor: true, tell: func() step {
			return aboutAgent(agent, wire.WaitAbsent, "is absent: %s%s", w.Absence, w.lastEnding(agent)).
				endedBy(startAgent(agent, "run"))
		}})
	case len(waits) == 0:
		return byItself(func() step { return w.away(agent) })
	}
	return waits
}

// leftBy returns the waiting items that an agent last attempted, in sessions that have since ended.
func (w *world) leftBy(agent wire.Agent) []*wire.Item {
	return slices.DeleteFunc(slices.Clone(w.work().attempted[agent]), func(item *wire.Item) bool {
		return w.State.Session(items.Last(item).Session) != nil
	})
}

func (t leftThing) waits(*world) []wait {
	return []wait{{on: itemThing{t.item}, tell: func() step {
		return aboutAgent(t.agent, wire.WaitItem, "worked on item %s", t.item.ID.Short()).andMayWait()
	}}}
}

// frozen returns nil unless the agent is.
func (w *world) frozen(agent wire.Agent) []wait {
	identity := stored[wire.Identity](w, wire.KindAgent, agent)
	if identity == nil || identity.Frozen == nil {
		return nil
	}
	return byPerson(func() step {
		return aboutAgent(agent, wire.WaitFrozen, "is frozen%s", noted(identity.Frozen.Note)).
			since(identity.Frozen.At).endedBy(unfreeze(agent))
	})
}

func (w *world) away(agent wire.Agent) step {
	return aboutAgent(agent, wire.WaitAbsent, "has no live session%s", w.lastEnding(agent))
}

// lastEnding goes on a sentence about an agent, if that ending is among the latest.
func (w *world) lastEnding(agent wire.Agent) string {
	for s := range w.State.Endings.Newest() {
		if s.Agent != agent {
			continue
		}
		text := fmt.Sprintf("; its last ended at %s as %s", units.Time(s.EndedAt), s.Reason)
		if s.ExitCode != nil {
			text += fmt.Sprintf(", with exit code %d", *s.ExitCode)
		}
		return text
	}
	return ""
}

// scheduled is for the schedule whose successes count for the agent of its name.
func (w *world) scheduled(schedule *wire.Schedule) []wait {
	about := func(reason wire.WaitReason, text string) step {
		return step{WaitLink: wire.WaitLink{
			Reason: reason, Text: fmt.Sprintf("schedule %s %s", schedule.Name, text), Schedule: schedule.Name,
		}}
	}
	order := func(action wire.FixAction, verb, text string) wire.Fix {
		line := command("schedule "+verb, string(schedule.Name))
		return wire.Fix{Action: action, Schedule: schedule.Name, Command: line, Text: text}
	}
	if schedule.Paused {
		return byPerson(func() step {
			return about(wire.WaitPause, "is paused").endedBy(order(wire.FixResume, "resume", "lets it add items"))
		})
	}
	if schedule.Last != nil {
		if last := w.Items.Get(schedule.Last.Item); last != nil && last.State != wire.ItemDone {
			return []wait{{on: itemThing{last}, tell: func() step {
				return about(wire.WaitRunning, "last added item "+last.ID.Short())
			}}}
		}
	}
	return byItself(func() step {
		text := "waits for its next time"
		if upcoming := schedules.Upcoming(schedule); len(upcoming) > 0 {
			text = "waits until " + units.Time(upcoming[0])
		}
		return about(wire.WaitTime, text).endedBy(order(wire.FixStart, "run", "adds its item now"))
	})
}
