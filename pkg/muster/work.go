package muster

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// AddItem adds an item as the operator.
func (c *Client) AddItem(ctx context.Context, request wire.AdminAddRequest) (wire.AddReply, error) {
	if err := lowerSpec(&request.ItemSpec); err != nil {
		return wire.AddReply{}, err
	}
	return order[wire.AddReply](ctx, c, wire.AdminWorkAdd, &request.Order, &request)
}

// AddItem adds an item as this session.
func (a *Actor) AddItem(ctx context.Context, spec wire.ItemSpec) (wire.AddReply, error) {
	if err := lowerSpec(&spec); err != nil {
		return wire.AddReply{}, err
	}
	return call[wire.AddReply](ctx, a.client, a.to(wire.WorkAdd), &wire.AddRequest{Acting: a.acting(), ItemSpec: spec})
}

// AddItems adds all of the items or none, as the operator. If one of them is at
// fault, the refusal's Index says which. A prerequisite may be the key of an earlier one.
func (c *Client) AddItems(ctx context.Context, by wire.Order, specs ...wire.ItemSpec) (wire.ImportReply, error) {
	return c.Import(ctx, by, specs, nil)
}

// Import is [Client.AddItems] that tells its progress, unless that is nil. As each part goes out, progress is
// given the number of items sent. Once that is all of them, the mesh is storing them. A failover starts it again.
func (c *Client) Import(
	ctx context.Context, by wire.Order, specs []wire.ItemSpec, progress func(sent int),
) (wire.ImportReply, error) {
	send := func(mutation wire.Mutation, part wire.Import) (wire.ImportReply, error) {
		by.Mutation = mutation
		return call[wire.ImportReply](ctx, c, route{endpoint: wire.AdminWorkImport},
			&wire.AdminImportRequest{Order: by, Import: part})
	}
	return upload(specs, by.Mutation, send, progress)
}

// AddItems is [Client.AddItems] as this session.
func (a *Actor) AddItems(ctx context.Context, specs ...wire.ItemSpec) (wire.ImportReply, error) {
	return a.Import(ctx, specs, nil)
}

// Import is [Client.Import] as this session.
func (a *Actor) Import(ctx context.Context, specs []wire.ItemSpec, progress func(sent int)) (wire.ImportReply, error) {
	send := func(mutation wire.Mutation, part wire.Import) (wire.ImportReply, error) {
		request := wire.ImportRequest{Acting: wire.Acting{Mutation: mutation, Session: a.id}, Import: part}
		return call[wire.ImportReply](ctx, a.client, a.to(wire.WorkImport), &request)
	}
	return upload(specs, wire.Mutation{}, send, progress)
}

func (a *Actor) acting() wire.Acting { return wire.Acting{Mutation: newMutation(), Session: a.id} }

// upload sends specs in as many parts as they need, and starts again if a failover loses one.
func upload(
	specs []wire.ItemSpec, last wire.Mutation, send func(wire.Mutation, wire.Import) (wire.ImportReply, error),
	progress func(sent int),
) (reply wire.ImportReply, err error) {
	parts, err := divide(specs)
	if err != nil {
		return reply, err
	}
	last = cmp.Or(last, newMutation())
	var lastSent time.Time // When the last part, which is the one that adds, was first sent.
	for range 5 {
		sent := 0
		for i, items := range parts {
			part, mutation := wire.Import{Items: items, Part: i, More: i < len(parts)-1}, wire.Mutation{}
			if len(parts) > 1 {
				part.Batch = string(last.RequestID)
			}
			if !part.More {
				mutation, lastSent = last, cmp.Or(lastSent, time.Now())
				if time.Since(lastSent) > retryFor/2 { // Its retries must still end while the mesh remembers it.
					return reply, wire.Errorf(ErrUnavailable, "the import was interrupted, and may have been added")
				}
			}
			sent += len(items)
			if progress != nil {
				progress(sent)
			}
			reply, err = send(mutation, part)
			if err != nil {
				break
			}
		}
		if refusal, ok := errors.AsType[*wire.Error](err); !ok || refusal.Code != ErrNotFound || refusal.Index != nil {
			break
		}
	}
	return reply, err
}

// divide checks every spec before any is sent. It always returns at least one part.
func divide(specs []wire.ItemSpec) ([][]wire.ItemSpec, error) {
	const room = wire.MaxBodyBytes - 32<<10 // The rest is for an operator's note.
	if len(specs) > wire.MaxImportItems {
		return nil, wire.Errorf(ErrTooLarge, "there are %d items, and %d can be added at once", len(specs),
			wire.MaxImportItems)
	}
	parts, bytes, total := [][]wire.ItemSpec{nil}, 0, 0
	for i, spec := range specs {
		if err := cmp.Or(lowerSpec(&spec), spec.Check()); err != nil {
			return nil, wire.AtIndex(i, err)
		}
		encoded, _ := wire.Marshal(&spec) // It holds only text and numbers.
		size := len(encoded) + 1
		if size > room {
			return nil, wire.AtIndex(i,
				wire.Errorf(ErrTooLarge, "the item takes %d bytes; the limit is %d", size, room))
		}
		bytes, total = bytes+size, total+size
		if bytes > room {
			parts, bytes = append(parts, nil), size
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], spec)
	}
	if total > wire.MaxImportBytes {
		return nil, wire.Errorf(ErrTooLarge, "the items take %d bytes, and %d can be added at once", total,
			wire.MaxImportBytes)
	}
	return parts, nil
}

func lowerSpec(spec *wire.ItemSpec) error {
	return cmp.Or(lowerQueue(&spec.Queue), lower(&spec.Assignee))
}

func lowerQueue(queue *wire.Queue) (err error) {
	if *queue != "" {
		*queue, err = wire.ParseQueue(string(*queue))
	}
	return err
}

// Item returns all that is known of an item, and why it is where it is.
func (c *Client) Item(ctx context.Context, item wire.ItemRef) (wire.ItemDetail, error) {
	return call[wire.ItemDetail](ctx, c, route{endpoint: wire.QueryItem}, &wire.ItemRequest{Item: item})
}

// Items returns one page of items, oldest first.
func (c *Client) Items(ctx context.Context, request wire.ItemsRequest) (wire.Items, error) {
	if err := cmp.Or(lowerQueue(&request.Queue), lower(&request.Agent)); err != nil {
		return wire.Items{}, err
	}
	return call[wire.Items](ctx, c, route{endpoint: wire.QueryItems}, &request)
}

// CancelItem finishes an item as cancelled, and ends its attempt.
func (c *Client) CancelItem(ctx context.Context, request wire.ItemOrder) (wire.Item, error) {
	return itemOf(order[wire.ItemReply](ctx, c, wire.WorkCancel, &request.Order, &request))
}

// RetryItem starts a failed or cancelled item again, lets one go on after a
// restore, or wakes one that waits for a time, a monitor or an effect.
func (c *Client) RetryItem(ctx context.Context, request wire.ItemOrder) (wire.Item, error) {
	return itemOf(order[wire.ItemReply](ctx, c, wire.WorkRetry, &request.Order, &request))
}

// Approve passes the gate that an item waits at.
func (c *Client) Approve(ctx context.Context, request wire.ApproveRequest) (wire.Item, error) {
	return itemOf(order[wire.ItemReply](ctx, c, wire.WorkApprove, &request.Order, &request))
}

// Reject refuses the gate that an item waits at.
func (c *Client) Reject(ctx context.Context, request wire.RejectRequest) (wire.Item, error) {
	return itemOf(order[wire.ItemReply](ctx, c, wire.WorkReject, &request.Order, &request))
}

func itemOf(reply wire.ItemReply, err error) (wire.Item, error) { return reply.Item, err }

// ResolveEffect says whether an unknown effect happened.
func (c *Client) ResolveEffect(ctx context.Context, request wire.ResolveRequest) (wire.Effect, error) {
	reply, err := order[wire.EffectReply](ctx, c, wire.EffectResolve, &request.Order, &request)
	return reply.Effect, err
}
