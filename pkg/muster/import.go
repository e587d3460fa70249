package muster

import (
	"cmp"
	"context"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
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

// upload sends a plan in as many parts as it needs.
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
	sent := 0
	return sendParts(len(parts), last, func(mutation wire.Mutation, at wire.Upload) (wire.ImportReply, error) {
		part := wire.Import{Items: parts[at.Part], Batch: at.Batch, Part: at.Part, More: at.More}
		if !part.More {
			part.Goal = plan.Goal
		}
		if part.Part == 0 {
			sent = 0
		}
		sent += len(part.Items)
		if plan.Progress != nil {
			plan.Progress(sent)
		}
		return send(mutation, part)
	})
}

// divide checks every spec before any is sent. It always returns at least one part.
func divide(plan Plan) ([][]wire.ItemSpec, error) {
	if len(plan.Items) > wire.MaxImportItems {
		return nil, wire.Errorf(ErrTooLarge, "there are %d items, and %d can be added at once", len(plan.Items),
			wire.MaxImportItems)
	}
	divided := newPartition[wire.ItemSpec]()
	for i, spec := range plan.Items {
		err := cmp.Or(lowerSpec(&spec), spec.Check())
		if err == nil {
			err = divided.add(spec)
		}
		if err != nil {
			return nil, wire.AtIndex(i, err)
		}
	}
	if plan.Goal != nil {
		goal, _ := wire.Marshal(plan.Goal)
		divided.makeRoom(len(goal))
	}
	if divided.total > wire.MaxImportBytes {
		return nil, wire.Errorf(ErrTooLarge, "the items take %s, and %s can be added at once",
			units.Size(divided.total),
			units.Size(wire.MaxImportBytes))
	}
	return divided.parts, nil
}
