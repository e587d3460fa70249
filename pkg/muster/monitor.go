package muster

import (
	"context"
	"errors"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// Monitors returns one page of the monitors that are watching.
func (c *Client) Monitors(ctx context.Context, request wire.MonitorsRequest) (wire.Monitors, error) {
	if err := lowerQueue(&request.Queue); err != nil {
		return wire.Monitors{}, err
	}
	return call[wire.Monitors](ctx, c, route{endpoint: wire.QueryMonitors}, &request)
}

// Observe reads each monitor that falls due in a queue, or with "" in any, until
// ctx or the session ends, and returns why. It rides out outages. A session
// observes one monitor at a time, and read has [wire.ObserveWithin] for each.
func (s *Session) Observe(
	ctx context.Context, queue wire.Queue, read func(context.Context, wire.Monitor) wire.Reading,
) error {
	if err := lowerQueue(&queue); err != nil {
		return err
	}
	ctx, cancel := s.within(ctx)
	defer cancel()
	for ctx.Err() == nil {
		request := s.taking(queue)
		reply, err := call[wire.MonitorReply](ctx, s.client,
			route{endpoint: wire.MonitorTake, agent: s.agent, wait: waitRound}, &request)
		if reply.Monitor != nil {
			err = s.observe(ctx, *reply.Monitor, read)
		} else if ctx.Err() != nil {
			s.client.spawn(func() { s.stopObserving(request) })
		}
		if err != nil && !errors.Is(err, ErrUnavailable) && !errors.Is(err, ErrStaleFence) {
			return s.notice(err)
		}
	}
	return s.orEnded(ctx.Err())
}

// stopObserving gives back whatever a take that nobody waits for is granted, which would go unread for minutes.
func (s *Session) stopObserving(request wire.TakeRequest) {
	if monitor := cancelTake[wire.MonitorReply](s, wire.MonitorTake, request).Monitor; monitor != nil {
		// If this fails, the monitor lapses.
		_ = s.observe(s.ctx, *monitor, func(context.Context, wire.Monitor) wire.Reading {
			return wire.Reading{Error: "its observer had stopped"}
		})
	}
}

func (s *Session) observe(
	ctx context.Context, monitor wire.Monitor, read func(context.Context, wire.Monitor) wire.Reading,
) error {
	reading, cancel := context.WithTimeout(ctx, wire.ObserveWithin)
	defer cancel()
	request := wire.ReportRequest{
		AttemptRequest: wire.AttemptRequest{Acting: s.acting(), Item: monitor.Item, Fence: monitor.Observer.Fence},
		Reading:        read(reading, monitor),
	}
	request.Error = wire.CutText(request.Error, wire.MaxNoteBytes)
	if err := request.Check(); err != nil { // Half an observation might hide a change.
		request.Reading = wire.Reading{Error: err.Error()}
	}
	ctx, cancel = link.Linger(ctx, attemptTimeout)
	defer cancel()
	_, err := call[wire.MonitorReply](ctx, s.client, s.to(wire.MonitorReport), &request)
	return err
}
