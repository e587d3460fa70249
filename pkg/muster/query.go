package muster

import (
	"context"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// Snapshot returns one page of the roster. [Client.View] returns all of it.
func (c *Client) Snapshot(ctx context.Context, request wire.SnapshotRequest) (wire.Snapshot, error) {
	if err := lower(&request.Agent); err != nil {
		return wire.Snapshot{}, err
	}
	return call[wire.Snapshot](ctx, c, route{endpoint: wire.QuerySnapshot, wait: request.Wait.Duration()}, &request)
}

// Changes returns the facts after a cursor, or [ErrCursorExpired].
func (c *Client) Changes(ctx context.Context, request wire.ChangesRequest) (wire.Changes, error) {
	request.Follow = false // Only one reply can be returned.
	return call[wire.Changes](ctx, c, route{endpoint: wire.QueryChanges, wait: request.Wait.Duration()}, &request)
}

// History returns one page of an agent's sessions, newest first.
func (c *Client) History(ctx context.Context, request wire.HistoryRequest) (wire.History, error) {
	if err := lower(&request.Agent); err != nil {
		return wire.History{}, err
	}
	return call[wire.History](ctx, c, route{endpoint: wire.QueryHistory}, &request)
}

// Agents returns one page of the agents that the fleet remembers, live or not, in the order of their names.
func (c *Client) Agents(ctx context.Context, request wire.AgentsRequest) (wire.KnownAgents, error) {
	return call[wire.KnownAgents](ctx, c, route{endpoint: wire.QueryAgents}, &request)
}

// FindSession returns a live or recently ended session, or [ErrNotFound].
func (c *Client) FindSession(ctx context.Context, request wire.SessionRequest) (wire.Session, error) {
	if err := lower(&request.Agent); err != nil {
		return wire.Session{}, err
	}
	reply, err := call[wire.SessionReply](ctx, c, route{endpoint: wire.QuerySession}, &request)
	return reply.Session, err
}

// Holders returns every lease and claim that overlaps a resource.
func (c *Client) Holders(ctx context.Context, resource wire.Resource) (wire.Holders, error) {
	var all wire.Holders
	for page, err := range Pages(func(page wire.Page) (wire.Holders, wire.Page, error) {
		request := &wire.HolderRequest{Resource: resource, Page: page}
		reply, err := call[wire.Holders](ctx, c, route{endpoint: wire.QueryHolder}, request)
		return reply, reply.NextPage, err
	}) {
		if err != nil {
			return wire.Holders{}, err
		}
		all.Leases = append(all.Leases, page.Leases...)
		all.Claims = append(all.Claims, page.Claims...)
		all.Stale = all.Stale || page.Stale
	}
	return all, nil
}

// CheckFence reports whether fence is that of the current lease on a resource.
// The answer is never stale.
func (c *Client) CheckFence(ctx context.Context, resource wire.Resource, fence wire.Fence) (bool, error) {
	reply, err := call[wire.FenceReply](ctx, c, route{endpoint: wire.QueryFence},
		&wire.FenceRequest{Resource: resource, Fence: fence})
	return reply.Current, err
}

// Record returns a record, or [ErrNotFound] if there is none. The answer
// is never stale, since a holder builds on it.
func (c *Client) Record(ctx context.Context, resource wire.Resource) (wire.Record, error) {
	ctx, cancel := context.WithTimeout(ctx, retryFor)
	defer cancel()
	for {
		reply, err := call[wire.RecordReply](ctx, c, route{endpoint: wire.QueryRecord},
			&wire.RecordRequest{Resource: resource})
		if err != nil || !reply.Stale {
			return reply.Record, err
		}
		if !link.Sleep(ctx, stalePause) {
			return wire.Record{}, unanswered{
				what: "the mesh cannot confirm that the record is current", cause: ctx.Err(),
			}
		}
	}
}

// Alarms returns the latest alarms, newest first.
func (c *Client) Alarms(ctx context.Context, request wire.AlarmsRequest) (wire.Alarms, error) {
	return call[wire.Alarms](ctx, c, route{endpoint: wire.QueryAlarms}, &request)
}

// Status describes the fleet and its mesh.
func (c *Client) Status(ctx context.Context) (wire.FleetStatus, error) {
	return call[wire.FleetStatus](ctx, c, route{endpoint: wire.QueryStatus}, &wire.StatusRequest{})
}

// lower puts an agent's name, if there is one, into lower case.
func lower(agent *wire.Agent) (err error) {
	if *agent != "" {
		*agent, err = wire.ParseAgent(string(*agent))
	}
	return err
}
