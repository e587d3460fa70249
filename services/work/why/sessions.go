package why

import (
	"cmp"
	"fmt"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/work/gates"
	"github.com/muster/muster/services/work/items"
)

// concern is what is wanted of a session. Each takes in the waits of those before it.
type concern int

const (
	// forOthers is for one that is to finish an attempt, take an item or answer. Only its present waits matter.
	forOthers concern = iota
	// asHolder adds what it may be keeping a resource for.
	asHolder
	// asSubject adds what it would like to do next.
	asSubject
)

type sessionThing struct {
	*wire.Session
	concern concern
}

// endedThing is a session that ended while the account was being made.
type endedThing wire.SessionID

// answererThing is the sessions of an agent that has been asked a question.
type answererThing wire.Agent

func (answererThing) needsOnlyOne() {}

func (w *world) session(id wire.SessionID, c concern) thing {
	if s := w.State.Session(id); s != nil {
		return sessionThing{s, c}
	}
	return endedThing(id)
}

func (t endedThing) waits(*world) []wait {
	return byItself(func() step {
		text := fmt.Sprintf("session %s has just ended", wire.SessionID(t).Short())
		return step{WaitLink: wire.WaitLink{Reason: wire.WaitAbsent, Text: text}}
	})
}

func (t sessionThing) waits(w *world) []wait {
	waits := t.knownWaits(w)
	known := len(waits) > 0
	if t.concern == asSubject && !known {
		waits = t.forWork(w)
	}
	if len(waits) == 0 {
		waits = byItself(func() step { return t.activity(w) })
	}
	waits = append(waits, t.likelyWaits(w, known)...)

	// What a session says of itself is only a symptom, if the mesh can see what it waits for.
	switch s := t.Session; {
	case s.Status == wire.StatusBlocked:
		waits = append(waits, wait{person: true, minor: true, tell: func() step {
			return aboutSession(s, wire.WaitBlocked, "says that it is blocked%s", noted(s.Note)).endedBy(wire.Fix{
				Action: wire.FixMessage, Agent: s.Agent, Command: command("send", string(s.Agent), "TEXT"),
				Text: "sends it a message, unless it waits at its own terminal",
			}, kill(s.Agent, s.ID))
		}})
	case s.Stalled:
		waits = append(waits, wait{person: true, minor: true, tell: func() step {
			return aboutSession(s, wire.WaitStalled, "has stalled%s", noted(s.Note)).
				since(s.StalledAt).endedBy(kill(s.Agent, s.ID))
		}})
	}
	return waits
}

func (t sessionThing) activity(w *world) step {
	s := aboutSession(t.Session, wire.WaitActive, "is %s", t.Status)
	if item := w.work().running[t.ID]; item != nil && t.concern != forOthers {
		s.Text, s.Item = s.Text+", on "+name(item), item.ID
	}
	if t.Retiring != nil {
		s.Text += ", and has been asked to retire"
	}
	s.Text += noted(cmp.Or(t.Note, t.Title))
	return s
}

// knownWaits are the requests that it is waiting in.
func (t sessionThing) knownWaits(w *world) (waits []wait) {
	for _, position := range w.holdings().places[t.ID] {
		waits = append(waits, wait{on: placeThing(position)})
	}
	for _, id := range w.Awaits[t.ID] {
		if item := w.Items.Get(id); item != nil && !item.State.Finished() {
			waits = append(waits, wait{on: itemThing{item}, tell: func() step {
				return aboutSession(t.Session, wire.WaitItem, "waits for item %s", id.Short())
			}})
		}
	}
	for _, question := range w.questions()[t.ID] {
		if t.awaits(w, question) {
			waits = append(waits, t.forAnswer(w, question))
		}
	}
	return waits
}

// awaits is false for a question of an earlier job's, which stays open when its sender gives up.
func (t sessionThing) awaits(w *world, question *wire.Message) bool {
	item := w.work().running[t.ID]
	return question.Awaited && (item == nil || !question.SentAt.Before(item.Current().StartedAt))
}

// likelyWaits are those that no request shows. If some are known, it guesses less.
func (t sessionThing) likelyWaits(w *world, known bool) (waits []wait) {
	for _, child := range w.sessions().children[t.ID] {
		waits = append(waits, wait{on: sessionThing{child, min(t.concern, asHolder)}, tell: func() step {
			return aboutSession(t.Session, wire.WaitSubagent, "started agent %s", child.Agent).andMayWait()
		}})
	}
	if t.concern == forOthers || w.work().running[t.ID] != nil {
		return waits
	}
	for _, item := range w.work().waiting[t.Agent] {
		if how := t.tieTo(w, item, known); how != "" {
			waits = append(waits, wait{on: itemThing{item}, tell: func() step {
				return aboutSession(t.Session, wire.WaitItem, "%s item %s", how, item.ID.Short()).andMayWait()
			}})
		}
	}
	for _, question := range w.questions()[t.ID] {
		if !question.Awaited {
			waits = append(waits, t.forAnswer(w, question))
		}
	}
	return waits
}

// tieTo says what the session has to do with a waiting item, if that is enough to suppose that it waits too.
func (t sessionThing) tieTo(w *world, item *wire.Item, known bool) string {
	last := items.Last(item)
	switch {
	case last.Session == t.ID:
		return "worked on"
	case known || item.WaitingFor != wire.ForGate || gates.Last(item).State != wire.GatePending:
	case len(w.Items.Circumstances(item).Needs) > 0: // It is a later step of a plan.
	case item.Assignee == t.Agent:
		return "is assigned"
	case item.AddedBy == t.Agent && !item.AddedAt.Before(t.StartedAt):
		return "added"
	}
	return ""
}

// forWork is for a worker that has no item.
func (t sessionThing) forWork(w *world) (waits []wait) {
	if w.work().running[t.ID] != nil {
		return nil
	}
	if budget := w.spentBudget(t.Agent); budget != nil {
		return spent(budget)
	}
	for _, queue := range w.sessions().queues[t.ID] {
		waits = append(waits, wait{on: supplyThing{queue, t.Agent}, tell: func() step {
			s := aboutSession(t.Session, wire.WaitWork, "waits for an item from queue %s", queue)
			s.Queue = queue
			return s
		}})
	}
	return waits
}

// forAnswer leaves out the message's text, which not everyone may read. The command gives up at the deadline,
// though a program need not.
func (t sessionThing) forAnswer(w *world, question *wire.Message) wait {
	tell := func(whom string) step {
		s := aboutSession(t.Session, wire.WaitAnswer, "has asked %s, and has no answer to message %s yet",
			whom, question.ID.Short())
		return s.since(question.SentAt).presumed(!question.Awaited || w.Now.After(question.Deadline))
	}
	if !question.ForOperator() {
		return wait{on: answererThing(question.To), tell: func() step { return tell("agent " + string(question.To)) }}
	}
	return wait{person: true, tell: func() step {
		return tell("the operator").endedBy(wire.Fix{
			Action: wire.FixMessage, Agent: t.Agent, Command: command("inbox reply", question.ID.Short(), "TEXT"),
			Text: "answers it; read it with: " + command("inbox show", question.ID.Short()),
		})
	}}
}

func (t answererThing) waits(w *world) (waits []wait) {
	agent := wire.Agent(t)
	for _, s := range w.sessions().byAgent[agent] {
		waits = append(waits, wait{on: sessionThing{s, forOthers}})
	}
	if len(waits) > 0 {
		return waits
	}
	if frozen := w.frozen(agent); frozen != nil {
		return frozen
	}
	return byPerson(func() step { return w.away(agent).endedBy(startAgent(agent, "inbox listen")) })
}
