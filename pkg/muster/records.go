package muster

import (
	"context"

	"github.com/muster/muster/pkg/wire"
)

// Records returns one page of records, in the order of their resources.
func (c *Client) Records(ctx context.Context, request wire.RecordsRequest) (wire.Records, error) {
	return call[wire.Records](ctx, c, route{endpoint: wire.QueryRecords}, &request)
}

// RemoveRecord removes a record as an operator, whoever holds its resource, and returns it as it last was.
func (c *Client) RemoveRecord(ctx context.Context, request wire.RecordOrder) (wire.Record, error) {
	reply, err := order[wire.RecordReply](ctx, c, wire.AdminRecordRemove, &request.Order, &request)
	return reply.Record, err
}

// RecordRemoval names a record to remove.
type RecordRemoval struct {
	Resource wire.Resource
	// IfVersion, if set, makes the removal fail with [ErrConflict] unless the record is at that version.
	IfVersion *uint64
}

// RemoveRecord removes a record under the lease with that fence, and returns it as it last was.
func (a *Actor) RemoveRecord(ctx context.Context, fence wire.Fence, removal RecordRemoval) (wire.Record, error) {
	reply, err := call[wire.RecordReply](ctx, a.client, a.to(wire.RecordRemove), &wire.RemoveRecordRequest{
		Mutation: newMutation(), Session: a.id, Fence: fence, Resource: removal.Resource, IfVersion: removal.IfVersion,
	})
	return reply.Record, err
}

// Remove removes a record that [Lease.Put] could write, or fails with [ErrNotFound]. If it is written again, its
// version is higher than any that it had.
func (l *Lease) Remove(ctx context.Context, removal RecordRemoval) (wire.Record, error) {
	record, err := l.session.RemoveRecord(ctx, l.info.Fence, removal)
	return record, l.session.notice(err)
}
