package muster

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// AddItems adds all of the items or none, as the operator. If one of them is at
// fault, the refusal's Index says which. A parent or a prerequisite may be the key of another.
func (c *Client) AddItems(ctx context.Context, by wire.Order, specs ...wire.ItemSpec) (wire.ImportReply, error) {
	return c.Import(ctx, by, specs, nil)
}

// Import is [Client.AddItems] that tells its progress, unless that is nil. As each part goes out, progress is
// given the number of items sent. Once that is all of them, the mesh is storing them. A failover starts it again.
func (c *Client) Import(
	ctx context.Context, by wire.Order, specs []wire.ItemSpec, progress func(sent int),
) (wire.ImportReply, error) {
	return c.ImportPlan(ctx, by, Plan{Items: specs, Progress: progress})
}

// Plan is items to add, all or none.
type Plan struct {
	// Goal, if there is one, is added as the parent of each item that names none. If its key exists, nothing is added.
	Goal  *wire.ItemSpec
	Items []wire.ItemSpec
	// Progress is as in [Client.Import].
	Progress func(sent int)
}

// ImportPlan is [Client.Import] for items that may have a goal.
func (c *Client) ImportPlan(ctx context.Context, by wire.Order, plan Plan) (wire.ImportReply, error) {
	send := func(mutation wire.Mutation, part wire.Import) (wire.ImportReply, error) {
		by.Mutation = mutation
		return call[wire.ImportReply](ctx, c, route{endpoint: wire.AdminWorkImport},
			&wire.AdminImportRequest{Order: by, Import: part})
	}
	return upload(plan, by.Mutation, send)
}

// AddItems is [Client.AddItems] as this session.
func (a *Actor) AddItems(ctx context.Context, specs ...wire.ItemSpec) (wire.ImportReply, error) {
	return a.Import(ctx, specs, nil)
}

// Import is [Client.Import] as this session.
func (a *Actor) Import(ctx context.Context, specs []wire.ItemSpec, progress func(sent int)) (wire.ImportReply, error) {
	return a.ImportPlan(ctx, Plan{Items: specs, Progress: progress})
}

// ImportPlan is [Client.ImportPlan] as this session.
func (a *Actor) ImportPlan(ctx context.Context, plan Plan) (wire.ImportReply, error) {
	send := func(mutation wire.Mutation, part wire.Import) (wire.ImportReply, error) {
		request := wire.ImportRequest{Acting: wire.Acting{Mutation: mutation, Session: a.id}, Import: part}
		return call[wire.ImportReply](ctx, a.client, a.to(wire.WorkImport), &request)
	}
	return upload(plan, wire.Mutation{}, send)
}

// upload sends a plan in as many parts as it needs, and starts again if a failover loses one.
func upload(
	plan Plan, last wire.Mutation, send func(wire.Mutation, wire.Import) (wire.ImportReply, error),
) (reply wire.ImportReply, err error) {
	if plan.Goal != nil {
		plan.Goal = new(*plan.Goal)
		plan.Goal.Goal = true
		if err := cmp.Or(lowerSpec(plan.Goal), plan.Goal.Check()); err != nil {
			return reply, err
		}
	}
	parts, err := divide(plan)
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
				part.Goal, mutation, lastSent = plan.Goal, last, cmp.Or(lastSent, time.Now())
				if time.Since(lastSent) > retryFor/2 { // Its retries must still end while the mesh remembers it.
					return reply, wire.Errorf(ErrUnavailable, "the import was interrupted, and may have been added")
				}
			}
			sent += len(items)
			if plan.Progress != nil {
				plan.Progress(sent)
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
func divide(plan Plan) ([][]wire.ItemSpec, error) {
	specs := plan.Items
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
	if goal, _ := wire.Marshal(plan.Goal); plan.Goal != nil && bytes > 0 && bytes+len(goal) > room {
		parts = append(parts, nil)
	}
	if total > wire.MaxImportBytes {
		return nil, wire.Errorf(ErrTooLarge, "the items take %d bytes, and %d can be added at once", total,
			wire.MaxImportBytes)
	}
	return parts, nil
}
