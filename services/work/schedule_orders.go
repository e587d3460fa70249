package work

import (
	"cmp"
	"errors"
	"reflect"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/calendar"
	"github.com/muster/muster/services/internal/index"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/schedules"
)

func (b *backlog) handleSchedules(c *txn.Core) {
	txn.Handle(c, wire.ScheduleSet, b.setSchedule, recallSchedule)
	order := func(endpoint wire.Endpoint, rule func(*txn.Tx, *wire.Schedule) error) {
		txn.Handle(c, endpoint, func(tx *txn.Tx, r *wire.ScheduleOrder) (wire.ScheduleReply, error) {
			stored, found := b.schedules.Get(r.Name)
			if !found {
				return wire.ScheduleReply{}, wire.Errorf(wire.CodeNotFound,
					"no schedule is named %q; `muster schedule ls` lists them", r.Name)
			}
			s := new(*stored)
			err := rule(tx, s)
			return scheduleReply(s, endpoint == wire.ScheduleRemove), err
		}, recallSchedule)
	}
	order(wire.ScheduleRemove, func(tx *txn.Tx, s *wire.Schedule) error { return tx.Commit(b.removal(s)...) })
	order(wire.SchedulePause, pauseSchedule)
	order(wire.ScheduleResume, resumeSchedule)
	order(wire.ScheduleRun, func(tx *txn.Tx, s *wire.Schedule) error {
		return b.fire(tx, s, tx.Now.Truncate(time.Second))
	})
	txn.HandleSlow(c, wire.QuerySchedules, b.listSchedules)
}

func scheduleReply(s *wire.Schedule, removed bool) wire.ScheduleReply {
	if removed {
		return wire.ScheduleReply{Schedule: *s}
	}
	return wire.ScheduleReply{Schedule: *s, Next: schedules.Upcoming(s)}
}

func recallSchedule[Request wire.Request](_ *txn.Tx, _ Request, first *ledger.Entry) (wire.ScheduleReply, error) {
	return scheduleReply(ledger.As[wire.Schedule](first), first.Removed), nil
}

func (b *backlog) setSchedule(tx *txn.Tx, r *wire.ScheduleRequest) (wire.ScheduleReply, error) {
	if err := cmp.Or(b.checkUpgraded(), b.checkSchedule(tx, &r.ScheduleSpec)); err != nil {
		return wire.ScheduleReply{}, err
	}
	old, _ := b.schedules.Get(r.Name)
	s := schedules.Set(old, &r.ScheduleSpec, tx.Now)
	return scheduleReply(s, false), tx.Commit(b.setting(s, &r.Template)...)
}

// checkSchedule refuses one that has no times, or whose items would be refused now.
func (b *backlog) checkSchedule(tx *txn.Tx, spec *wire.ScheduleSpec) error {
	if _, err := calendar.New(spec.Timing); err != nil {
		return err
	}
	_, err := b.prepare(tx, schedules.Items(&spec.Template, tx.Now, b.keyTaken), spec.Item.Goal)
	if errors.Is(err, wire.CodeFull) { // There may be room by then.
		return nil
	}
	return withinPlan(err)
}

// setting returns the changes that store a schedule.
func (b *backlog) setting(s *wire.Schedule, t *wire.Template) []ledger.Change {
	changes := []ledger.Change{scheduleChange(wire.FactScheduleSet, s)}
	if reflect.DeepEqual(b.templates[s.Name], t) {
		return changes
	}
	s.Skipped = nil // What was refused is no longer asked for.
	return append(changes, templateChange(wire.FactTemplateSet, new(*t)))
}

// removal returns the changes that remove a schedule.
func (b *backlog) removal(s *wire.Schedule) []ledger.Change {
	changes := []ledger.Change{scheduleChange(wire.FactScheduleRemoved, s)}
	if t := b.templates[s.Name]; t != nil {
		changes = append(changes, templateChange(wire.FactTemplateRemoved, t))
	}
	return changes
}

func pauseSchedule(tx *txn.Tx, s *wire.Schedule) error {
	if s.Paused {
		return nil
	}
	s.Paused = true
	return tx.Commit(scheduleChange(wire.FactSchedulePaused, s))
}

func resumeSchedule(tx *txn.Tx, s *wire.Schedule) error {
	times, err := calendar.New(s.Timing)
	if err != nil || !s.Paused {
		return err
	}
	s.Paused, s.Through = false, times.Latest(s.Through, tx.Now)
	return tx.Commit(scheduleChange(wire.FactScheduleResumed, s))
}

func (b *backlog) listSchedules(_ *txn.Tx, r *wire.SchedulesRequest) (func() (wire.Schedules, error), error) {
	rows, bytes := index.From(&b.schedules, r.Page, b.scheduleStatus), b.core.PageBytes()
	return func() (reply wire.Schedules, _ error) {
		for i := range rows {
			rows[i].Next = schedules.Upcoming(&rows[i].Schedule)
		}
		reply.Schedules, reply.NextPage = index.Fit(rows, bytes,
			func(row wire.ScheduleStatus) wire.ScheduleName { return row.Name })
		return reply, nil
	}, nil
}

func (b *backlog) scheduleStatus(s *wire.Schedule) wire.ScheduleStatus {
	t := cmp.Or(b.templates[s.Name], &wire.Template{})
	status := wire.ScheduleStatus{
		Schedule: *s, Title: t.Item.Title, Queue: cmp.Or(t.Item.Queue, wire.DefaultQueue), Steps: len(t.Plan),
	}
	if s.Last == nil {
		return status
	}
	status.LastState = s.Last.Outcome
	if e := b.entries[s.Last.Item]; e != nil && e.item != nil {
		status.LastState, status.Stuck = e.item.State, e.item.Stuck
		if e.item.BlockedBy == "" { // Otherwise it is only the nearest cause.
			status.WaitingFor = e.item.WaitingFor
		}
	}
	return status
}
