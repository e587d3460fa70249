package console

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// needs returns all that waits for a person, each thing once and the most urgent first. What stands is taken from
// the fleet's state where that shows it, since its alarm comes only after the patience, and may be long past.
func (f *findings) needs(now time.Time) []need {
	l := &needList{places: map[wire.Key]int{}}
	f.addItems(l)
	f.addFailures(l, now)
	f.addAgents(l, now)
	f.addQueues(l, now)
	for i := range f.mail.Messages {
		letter := &f.mail.Messages[i]
		l.add(need{
			Kind: wire.AlarmOperatorMessaged, About: wire.KindMessage.Key(string(letter.ID)), At: letter.SentAt,
			Agent: letter.From, Letter: letter,
		})
	}
	for _, warning := range f.status.Warnings {
		l.add(need{Kind: needWarning, About: wire.Key("warning/" + warning), Detail: warning})
	}
	f.addAlarms(l, now)
	slices.SortStableFunc(l.needs, byUrgency)
	return l.needs
}

func itemKey(id wire.ItemID) wire.Key { return wire.KindItem.Key(string(id)) }

// itemNeed dates a need from the last thing that happened to its item.
func itemNeed(kind needKind, item *wire.Item) need {
	n := need{Kind: kind, About: itemKey(item.ID), At: item.AddedAt, Item: item}
	for _, attempt := range item.Attempts {
		n.At = later(n.At, attempt.EndedAt)
	}
	for _, gate := range item.Gates {
		n.At = later(n.At, gate.AskedAt)
	}
	return n
}

func (f *findings) addItems(l *needList) {
	add := func(kind needKind, list wire.Items, keep func(*wire.Item) bool) {
		for i := range list.Items {
			if item := &list.Items[i]; keep == nil || keep(item) {
				l.add(itemNeed(kind, item))
			}
		}
	}
	add(wire.AlarmEffectUnknown, f.unknown, nil)
	add(wire.AlarmGateWaiting, f.gates, nil)
	add(needRestored, f.restored, nil)
	// The rest of these are held by their assignee's budget or by their queue, which has the need.
	add(wire.AlarmSpendCapped, f.capped, func(item *wire.Item) bool {
		budget := f.budget(item.Assignee)
		return item.MaxSpend > 0 && (budget == nil || !budget.Hard || budget.Level != wire.BudgetExhausted)
	})
	add(needPaused, f.paused, func(item *wire.Item) bool { return item.Paused })
	for _, m := range f.unattended {
		l.add(need{Kind: wire.AlarmMonitorUnattended, About: itemKey(m.Item), At: m.DueAt, Target: m.Target})
	}
}

func (f *findings) addAgents(l *needList, now time.Time) {
	for i := range f.halted {
		s := &f.halted[i]
		n := need{
			Kind: wire.AlarmAgentBlocked, About: wire.KindSession.Key(string(s.ID)), Agent: s.Agent, Session: s.ID,
			Detail: wire.CutText(cmp.Or(s.Note, s.Title), cellBytes),
		}
		if s.Status != wire.StatusBlocked {
			n.Kind, n.At = wire.AlarmAgentStalled, s.StalledAt
		}
		l.add(n)
	}
	for _, loop := range f.loops {
		if last := loop.last; loop.lasts(now) && !f.frozen(last.Agent) {
			l.add(need{
				Kind: needCrashLoop, About: wire.KindAgent.Key(string(last.Agent)), At: last.EndedAt, Agent: last.Agent,
				Detail: wire.CutText(last.EndNote, cellBytes), ExitCode: last.ExitCode, Crashes: loop.Crashes,
			})
		}
	}
	for _, e := range f.expectations {
		if isAbsent(e) {
			l.add(f.absence(e))
		}
	}
	for _, b := range f.budgets {
		if b.Level == wire.BudgetExhausted {
			about := wire.KindBudget.Key(string(b.Agent))
			l.add(need{Kind: wire.AlarmBudgetExhausted, About: about, Agent: b.Agent, Budget: b})
		}
	}
}

func (f *findings) frozen(agent wire.Agent) bool {
	_, found := slices.BinarySearch(f.status.Frozen, agent)
	return found
}

func (f *findings) absence(e *wire.ExpectationStatus) need {
	n := need{
		Kind: wire.AlarmAgentAbsent, About: wire.KindAgent.Key(string(e.Agent)), At: e.AbsentSince, Agent: e.Agent,
	}
	switch {
	case f.frozen(e.Agent):
		n.Detail, n.Freeze = "It is frozen, so it can open no session", new(freezeOf(&f.status, e.Agent))
	case e.Sessions < e.Live:
		n.Detail = fmt.Sprintf("Live sessions: %d of the %d expected", e.Sessions, e.Live)
	default:
		n.Detail = "It has not succeeded as often as is expected"
	}
	return n
}

func (f *findings) addQueues(l *needList, now time.Time) {
	for _, q := range f.queues {
		n := need{About: wire.KindQueue.Key(string(q.Name)), At: q.ReadySince, Queue: q}
		switch {
		case q.Paused && q.Waiting+q.Ready > 0:
			n.Kind = needPaused
		case q.unserved() && now.Sub(q.ReadySince) > f.status.Settings.Patience.Duration():
			n.Kind = wire.AlarmQueueUnserved
		default:
			continue
		}
		l.add(n)
	}
}

// budget returns nil if the agent has none.
func (f *findings) budget(agent wire.Agent) *wire.Budget {
	i, found := slices.BinarySearchFunc(f.budgets, agent, func(b *wire.Budget, agent wire.Agent) int {
		return cmp.Compare(b.Agent, agent)
	})
	if !found {
		return nil
	}
	return f.budgets[i]
}
