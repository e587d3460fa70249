package console

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

const (
	// maxFound is how many items or messages are read for each kind of need.
	maxFound = 500
	// recheckMonitor is how long after a monitor falls due the mesh is asked whether anyone took it.
	recheckMonitor = 2 * time.Second
)

// findings are the mesh's answers that needs are made of. Pages share them, so nothing may alter them.
type findings struct {
	status                                                  wire.FleetStatus
	alarms                                                  wire.Alarms
	mail                                                    wire.Messages
	gates, unknown, restored, stuck, capped, paused, failed wire.Items
	unattended                                              []wire.Monitor
	// halted has the sessions that are blocked or stalled.
	halted       []wire.Session
	loops        []crashLoop
	queues       []*queue
	budgets      []*wire.Budget
	expectations []*wire.ExpectationStatus
	// missing names what could not be read.
	missing []string
}

// more reports whether there are needs beyond those that were read.
func (f *findings) more() bool {
	lists := []wire.Items{f.gates, f.unknown, f.restored, f.stuck, f.capped}
	goesOn := func(list wire.Items) bool { return list.NextPage != "" }
	return f.mail.NextPage != "" || slices.ContainsFunc(lists, goesOn)
}

// workCounts agrees with the lists. The status counts an item as ready though a lease, a claim or a budget keeps it
// from every worker, and the queues do not.
func (f *findings) workCounts() wire.WorkCounts {
	counts, ready := f.status.Work, 0
	if len(f.queues) == 0 {
		return counts
	}
	for _, q := range f.queues {
		ready += q.Ready
	}
	held := max(0, counts.Ready-ready)
	counts.Ready -= held
	counts.Waiting += held
	return counts
}

func (w *watch) findings() (*findings, error) {
	status, err := w.status()
	if err != nil {
		return nil, err
	}
	f, work, teams := &findings{status: status}, status.Work, hasGoals(status)
	var p parts
	p.read("sessions", func() (err error) { f.halted, err = w.halted(); return err })
	p.read("work", func() (err error) { f.budgets, err = rowsOf(w.budgets(status.At)); return err })
	p.read("alarms", func() (err error) {
		f.alarms, err = w.alarms()
		if err == nil {
			f.loops, err = w.crashLoops(suspects(f.alarms, status.Settings, status.At))
		}
		return err
	})
	list := func(count int, into *wire.Items, request wire.ItemsRequest) {
		if count > 0 {
			p.read("work", func() (err error) { *into, err = w.someItems(request); return err })
		}
	}
	list(work.Gates, &f.gates, wire.ItemsRequest{WaitingFor: wire.ForGate, Own: teams})
	list(work.UnknownEffects, &f.unknown, wire.ItemsRequest{Unknown: true})
	list(work.Waiting, &f.restored, wire.ItemsRequest{WaitingFor: wire.ForOperator, Restored: teams})
	list(work.Failed, &f.failed, wire.ItemsRequest{States: []wire.ItemState{wire.ItemFailed}, Newest: teams})
	if teams {
		p.read("messages", func() (err error) { f.mail, err = w.operatorMail(); return err })
		p.read("work", func() (err error) { f.queues, err = rowsOf(w.queues()); return err })
		p.read("work", func() (err error) { f.expectations, err = rowsOf(w.expectations()); return err })
		list(work.Waiting, &f.stuck, wire.ItemsRequest{Stuck: true})
		list(work.Waiting, &f.capped, wire.ItemsRequest{BlockedBy: wire.ByBudget, Own: true})
		list(work.Waiting, &f.paused, wire.ItemsRequest{BlockedBy: wire.ByPause, Own: true})
	}
	if work.Waiting > 0 {
		p.read("work", func() (err error) {
			f.unattended, err = recall(w, "unattended", []wire.Kind{wire.KindMonitor}, w.unattended)
			return err
		})
	}
	f.missing = p.wait()
	return f, nil
}

func rowsOf[T any](l *listing[T], err error) ([]*T, error) { return l.rows, err }

func (w *watch) status() (wire.FleetStatus, error) {
	kinds := []wire.Kind{wire.KindAgent, wire.KindItem, wire.KindEffect, wire.KindRole}
	return recall(w, "status", kinds, func(ctx context.Context, _ wire.FleetStatus) (wire.FleetStatus, error) {
		return w.client.Status(ctx)
	})
}

func (w *watch) alarms() (wire.Alarms, error) {
	return recallCostly(w, "alarms", []wire.Kind{wire.KindAlarm}, func(ctx context.Context) (wire.Alarms, error) {
		return w.client.Alarms(ctx, wire.AlarmsRequest{Limit: new(wire.MaxListLimit)})
	})
}

// someItems returns the first [maxFound] of a list of work, which takes several replies
// if they are large. Every page asks for these, so a lease does not have them read again.
func (w *watch) someItems(request wire.ItemsRequest) (wire.Items, error) {
	key := fmt.Sprintf("some items %#v", request)
	kinds := []wire.Kind{wire.KindItem, wire.KindEffect, wire.KindBudget, wire.KindQueue}
	return recallCostly(w, key, kinds, func(ctx context.Context) (wire.Items, error) {
		return w.readSome(ctx, request)
	})
}

func (w *watch) readSome(ctx context.Context, request wire.ItemsRequest) (some wire.Items, _ error) {
	for {
		request.Limit, request.Page = new(maxFound-len(some.Items)), some.NextPage
		reply, err := w.client.Items(ctx, request)
		some.Items, some.NextPage = append(some.Items, reply.Items...), reply.NextPage
		if err != nil || reply.NextPage == "" || len(some.Items) >= maxFound {
			return some, err
		}
	}
}

func (w *watch) halted() ([]wire.Session, error) {
	return recallCostly(w, "halted", []wire.Kind{wire.KindSession}, func(ctx context.Context) ([]wire.Session, error) {
		s, err := w.latest(ctx)
		if err != nil {
			return nil, err
		}
		halted := slices.DeleteFunc(s.Sessions(), func(session wire.Session) bool {
			return session.Status != wire.StatusBlocked && !session.Stalled
		})
		return slices.Clone(halted), nil // The copy lets go of the room that all the others took.
	})
}

// operatorMail returns the oldest open messages to the operator.
func (w *watch) operatorMail() (wire.Messages, error) {
	// Each raises an alarm and clears it, so the mail between agents need not have this read again.
	return recall(w, "operator's mail", []wire.Kind{wire.KindAlarm},
		func(ctx context.Context, _ wire.Messages) (wire.Messages, error) {
			return w.client.Mail(by).List(ctx, wire.MessagesQuery{
				ToOperator: true, States: []wire.MessageState{wire.MessagePending}, Limit: new(maxFound),
			})
		})
}

// unattended also has the watch look again when the next of the others falls due.
func (w *watch) unattended(ctx context.Context, _ []wire.Monitor) (unattended []wire.Monitor, _ error) {
	var next time.Time
	for monitors, err := range muster.Pages(func(page wire.Page) ([]wire.Monitor, wire.Page, error) {
		reply, err := w.client.Monitors(ctx, wire.MonitorsRequest{Page: page})
		return reply.Monitors, reply.NextPage, err
	}) {
		if err != nil {
			return nil, err
		}
		for _, m := range monitors {
			if m.Unattended {
				m.Observation = nil // No page shows it, and it may be large.
				unattended = append(unattended, m)
			} else if m.Observer == nil && (next.IsZero() || m.DueAt.Before(next)) {
				next = m.DueAt
			}
		}
	}
	if !next.IsZero() {
		w.monitorsDue.Reset(max(0, time.Until(next)) + recheckMonitor)
	}
	return unattended, nil
}
