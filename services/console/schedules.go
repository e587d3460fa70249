package console

import (
	"context"
	"net/http"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

var scheduleFilters = filters[wire.ScheduleStatus]{
	"running": func(s *wire.ScheduleStatus) bool { return s.Last != nil && s.Last.Outcome == "" },
	"failing": func(s *wire.ScheduleStatus) bool {
		refused := s.Skipped != nil && s.Skipped.Reason == wire.SkippedRefused
		return refused || s.Stuck || s.LastState == wire.ItemFailed
	},
	"paused": func(s *wire.ScheduleStatus) bool { return s.Paused },
}

func (w *watch) schedules() ([]wire.ScheduleStatus, error) {
	return recallAll(w, "schedules", []wire.Kind{wire.KindSchedule, wire.KindTemplate, wire.KindItem},
		func(ctx context.Context, page wire.Page) ([]wire.ScheduleStatus, wire.Page, error) {
			reply, err := w.client.Schedules(ctx, wire.SchedulesRequest{Page: page})
			return reply.Schedules, reply.NextPage, err
		})
}

func readSchedules(w *watch, r *http.Request) (filtered[wire.ScheduleStatus], error) {
	schedules, err := w.schedules()
	text := func(s *wire.ScheduleStatus) []string { return []string{string(s.Name), s.Title, string(s.Queue)} }
	return filter(r, schedules, text, scheduleFilters), err
}

// schedule is what a schedule's page shows.
type schedule struct {
	Schedule wire.ScheduleStatus `json:"schedule"`
	// Runs has those of its items that have not aged out, newest first.
	Runs filtered[wire.Branch] `json:"runs"`
}

func readSchedule(w *watch, r *http.Request) (schedule, error) {
	name, err := wire.ParseScheduleName(r.FormValue("name"))
	if err != nil {
		return schedule{}, err
	}
	schedules, err := w.schedules()
	if err != nil {
		return schedule{}, err
	}
	i := slices.IndexFunc(schedules, func(s wire.ScheduleStatus) bool { return s.Name == name })
	if i < 0 {
		return schedule{}, wire.Errorf(wire.CodeNotFound, "there is no schedule %s", name)
	}
	runs, err := w.branches(wire.TreeRequest{Schedule: name})
	return schedule{schedules[i], filter(r, runs, branchText, goalFilters)}, err
}

func isAbsent(e *wire.ExpectationStatus) bool { return !e.AbsentSince.IsZero() }

var expectationFilters = filters[wire.ExpectationStatus]{
	"absent": isAbsent,
	"short":  func(e *wire.ExpectationStatus) bool { return !isAbsent(e) && e.Sessions < e.Live },
	"met":    func(e *wire.ExpectationStatus) bool { return !isAbsent(e) && e.Sessions >= e.Live },
}

func (w *watch) expectations() ([]wire.ExpectationStatus, error) {
	return recallAll(w, "expectations", []wire.Kind{wire.KindExpectation, wire.KindAlarm, wire.KindSession},
		func(ctx context.Context, page wire.Page) ([]wire.ExpectationStatus, wire.Page, error) {
			reply, err := w.client.Expectations(ctx, wire.ExpectationsRequest{Page: page})
			return reply.Expectations, reply.NextPage, err
		})
}

func readExpectations(w *watch, r *http.Request) (filtered[wire.ExpectationStatus], error) {
	expectations, err := w.expectations()
	text := func(e *wire.ExpectationStatus) []string { return []string{string(e.Agent)} }
	return filter(r, expectations, text, expectationFilters), err
}
