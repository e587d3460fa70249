package muster

import (
	"cmp"
	"context"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// SetSchedule creates a schedule, or replaces all that was set for it. A pause and the last run stay.
func (c *Client) SetSchedule(ctx context.Context, request wire.ScheduleRequest) (wire.ScheduleReply, error) {
	if err := lowerSchedule(&request.ScheduleSpec); err != nil {
		return wire.ScheduleReply{}, err
	}
	return order[wire.ScheduleReply](ctx, c, wire.ScheduleSet, &request.Order, &request)
}

// lowerSchedule leaves the caller's plan as it is.
func lowerSchedule(spec *wire.ScheduleSpec) (err error) {
	spec.Plan = slices.Clone(spec.Plan)
	for i := range spec.Plan {
		if err := lowerSpec(&spec.Plan[i]); err != nil {
			return wire.AtIndex(i, err)
		}
	}
	spec.Name, err = wire.ParseScheduleName(string(spec.Name))
	return cmp.Or(err, lowerSpec(&spec.Item))
}

// RemoveSchedule removes a schedule, and none of its items.
func (c *Client) RemoveSchedule(ctx context.Context, request wire.ScheduleOrder) (wire.ScheduleReply, error) {
	return c.orderSchedule(ctx, wire.ScheduleRemove, request)
}

// PauseSchedule stops a schedule from adding items.
func (c *Client) PauseSchedule(ctx context.Context, request wire.ScheduleOrder) (wire.ScheduleReply, error) {
	return c.orderSchedule(ctx, wire.SchedulePause, request)
}

// ResumeSchedule lets a schedule go on from its next time.
func (c *Client) ResumeSchedule(ctx context.Context, request wire.ScheduleOrder) (wire.ScheduleReply, error) {
	return c.orderSchedule(ctx, wire.ScheduleResume, request)
}

// RunSchedule adds a schedule's item now. The reply's Last names it.
func (c *Client) RunSchedule(ctx context.Context, request wire.ScheduleOrder) (wire.ScheduleReply, error) {
	return c.orderSchedule(ctx, wire.ScheduleRun, request)
}

func (c *Client) orderSchedule(
	ctx context.Context, endpoint wire.Endpoint, request wire.ScheduleOrder,
) (_ wire.ScheduleReply, err error) {
	request.Name, err = wire.ParseScheduleName(string(request.Name))
	if err != nil {
		return wire.ScheduleReply{}, err
	}
	return order[wire.ScheduleReply](ctx, c, endpoint, &request.Order, &request)
}

// Schedules returns one page of schedules.
func (c *Client) Schedules(ctx context.Context, request wire.SchedulesRequest) (wire.Schedules, error) {
	return call[wire.Schedules](ctx, c, route{endpoint: wire.QuerySchedules}, &request)
}
