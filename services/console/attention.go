package console

import (
	"context"
	"net/http"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

const (
	maxAlarms = 200
	// recheckMonitor is how long after a monitor falls due the mesh is asked whether anyone took it.
	recheckMonitor = 2 * time.Second
)

// attention is what needs a person, and the counts that every page shows.
type attention struct {
	Alarms     []wire.Alarm         `json:"alarms"`
	HeldBack   []wire.HeldBack      `json:"held_back"`
	MoreAlarms bool                 `json:"more_alarms"`
	Blocked    roster               `json:"blocked"`
	Mail       wire.Messages        `json:"mail"`
	Gates      wire.Items           `json:"gates"`
	Unknown    wire.Items           `json:"unknown"`
	Restored   wire.Items           `json:"restored"`
	Stuck      wire.Items           `json:"stuck"`
	Capped     wire.Items           `json:"capped"`
	Unattended window[wire.Monitor] `json:"unattended"`
	Frozen     window[wire.Freeze]  `json:"frozen"`
	Warnings   []string             `json:"warnings"`
	Counts     wire.Counts          `json:"counts"`
	Work       wire.WorkCounts      `json:"work"`
	Missing    []string             `json:"missing"`
}

func readAttention(w *watch, r *http.Request) (attention, error) {
	s, err := w.latest(r.Context())
	if err != nil {
		return attention{}, err
	}
	status, err := w.status()
	if err != nil {
		return attention{}, err
	}
	a := attention{Blocked: s.roster(nil, wire.StatusBlocked, ""), Warnings: status.Warnings, Work: status.Work}
	a.Counts = wire.Counts{Sessions: s.sessions[byAgent].Len(), Leases: s.leases, Claims: s.claimed[byResource].Len()}
	a.Frozen = windowOf(listOf(status.Freezes), "", func(f wire.Freeze) wire.Freeze { return f })
	a.Frozen.Total = len(status.Frozen)

	var p parts
	p.read("alarms", func() error {
		alarms, err := recall(w, "alarms", []wire.Kind{wire.KindAlarm},
			func(ctx context.Context, _ wire.Alarms) (wire.Alarms, error) {
				return w.client.Alarms(ctx, wire.AlarmsRequest{Limit: new(maxAlarms)})
			})
		a.Alarms, a.MoreAlarms = alarms.Alarms, len(alarms.Alarms) == maxAlarms
		a.HeldBack = alarms.HeldBack
		return err
	})
	list := func(count int, into *wire.Items, request wire.ItemsRequest) {
		if count > 0 {
			p.read("work", func() (err error) { *into, err = w.items(request); return err })
		}
	}
	list(a.Work.Gates, &a.Gates, wire.ItemsRequest{WaitingFor: wire.ForGate, Own: hasGoals(status)})
	list(a.Work.UnknownEffects, &a.Unknown, wire.ItemsRequest{Unknown: true})
	list(a.Work.Waiting, &a.Restored, wire.ItemsRequest{WaitingFor: wire.ForOperator, Restored: hasGoals(status)})
	if hasGoals(status) {
		p.read("messages", func() (err error) { a.Mail, err = w.operatorMail(); return err })
		list(a.Work.Waiting, &a.Stuck, wire.ItemsRequest{Stuck: true})
		list(a.Work.Waiting+a.Work.Ready, &a.Capped, // One whose assignee has reached a hard budget counts as ready.
			wire.ItemsRequest{WaitingFor: wire.ForOperator, BlockedBy: wire.ByBudget, Own: true})
	}
	if a.Work.Waiting > 0 {
		p.read("work", func() error {
			monitors, err := recall(w, "unattended", []wire.Kind{wire.KindMonitor}, w.unattended)
			a.Unattended = windowOf(listOf(monitors), "", func(m wire.Monitor) wire.Monitor { return m })
			return err
		})
	}
	a.Missing = p.wait()
	return a, nil
}

func (w *watch) status() (wire.FleetStatus, error) {
	kinds := []wire.Kind{wire.KindAgent, wire.KindItem, wire.KindEffect, wire.KindRole}
	return recall(w, "status", kinds, func(ctx context.Context, _ wire.FleetStatus) (wire.FleetStatus, error) {
		return w.client.Status(ctx)
	})
}

// operatorMail returns the oldest open messages to the operator.
func (w *watch) operatorMail() (wire.Messages, error) {
	// Each raises an alarm and clears it, so the mail between agents need not have this read again.
	return recall(w, "operator's mail", []wire.Kind{wire.KindAlarm},
		func(ctx context.Context, _ wire.Messages) (wire.Messages, error) {
			return w.client.Mail(by).List(ctx, wire.MessagesQuery{
				ToOperator: true, States: []wire.MessageState{wire.MessagePending}, Limit: new(pageRows),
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
