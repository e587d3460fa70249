package console

import (
	"context"
	"net/http"

	"github.com/muster/muster/pkg/wire"
)

var scheduleList = listKind[wire.ScheduleStatus]{
	text: func(s *wire.ScheduleStatus) []string { return []string{string(s.Name), s.Title, string(s.Queue)} },
	filters: filters[wire.ScheduleStatus]{
		"running": func(s *wire.ScheduleStatus) bool { return s.Last != nil && s.Last.Outcome == "" },
		"failing": func(s *wire.ScheduleStatus) bool {
			refused := s.Skipped != nil && s.Skipped.Reason == wire.SkippedRefused
			return refused || s.Stuck || s.LastState == wire.ItemFailed
		},
		"paused": func(s *wire.ScheduleStatus) bool { return s.Paused },
	},
}

func (w *watch) schedules() (*listing[wire.ScheduleStatus], error) {
	return recallAll(w, "schedules", []wire.Kind{wire.KindSchedule, wire.KindTemplate, wire.KindItem}, scheduleList,
		func(ctx context.Context, page wire.Page) ([]wire.ScheduleStatus, wire.Page, error) {
			reply, err := w.client.Schedules(ctx, wire.SchedulesRequest{Page: page})
			return reply.Schedules, reply.NextPage, err
		})
}

func readSchedules(w *watch, r *http.Request) (filtered[wire.ScheduleStatus], error) {
	schedules, err := w.schedules()
	return schedules.page(r), err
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
	named := schedules.where("named "+string(name), func(s *wire.ScheduleStatus) bool { return s.Name == name })
	if len(named.rows) == 0 {
		return schedule{}, wire.Errorf(wire.CodeNotFound, "there is no schedule %s", name)
	}
	runs, err := w.branches(wire.TreeRequest{Schedule: name})
	if err != nil {
		return schedule{}, err
	}
	return schedule{*named.rows[0], runs.page(r)}, nil
}
