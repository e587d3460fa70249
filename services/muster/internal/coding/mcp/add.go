package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// plannedItem has the fields of add. They are described once, in [workArguments], since a model pays for each word.
type plannedItem struct {
	Title        string         `json:"title"`
	Text         string         `json:"text,omitempty"`
	Key          string         `json:"key,omitempty"`
	Queue        wire.Queue     `json:"queue,omitempty"`
	Parent       wire.ItemRef   `json:"parent,omitempty"`
	Goal         bool           `json:"goal,omitempty"`
	After        []wire.ItemRef `json:"after,omitempty"`
	AfterAny     []wire.ItemRef `json:"after_any,omitempty"`
	Assignee     wire.Agent     `json:"assignee,omitempty"`
	Priority     int            `json:"priority,omitempty"`
	Files        []string       `json:"files,omitempty"`
	Resources    []string       `json:"resources,omitempty"`
	Slots        int            `json:"slots,omitempty"`
	Shared       bool           `json:"shared,omitempty"`
	MaxSpend     int64          `json:"max_spend,omitempty"`
	StallSeconds int32          `json:"stall_seconds,omitempty"`
}

func (a workArguments) planned() plannedItem {
	return plannedItem{
		Title: a.Title, Text: a.Text, Key: a.Key, Queue: a.Queue, Parent: a.Parent, Goal: a.Goal, After: a.After,
		AfterAny: a.AfterAny, Assignee: a.Assignee, Priority: a.Priority, Files: a.Files, Resources: a.Resources,
		Slots: a.Slots, Shared: a.Shared, MaxSpend: a.MaxSpend, StallSeconds: a.StallSeconds,
	}
}

func (s *server) spec(in plannedItem) (wire.ItemSpec, error) {
	spec := wire.ItemSpec{
		Title: in.Title, Body: in.Text, Key: in.Key, Queue: in.Queue, Parent: in.Parent, Goal: in.Goal, After: in.After,
		AfterAny: in.AfterAny, Assignee: in.Assignee, Priority: in.Priority, MaxSpend: in.MaxSpend,
		Stall: wire.Millis(in.StallSeconds) * 1000,
	}
	kind := wire.Sharing{Slots: in.Slots, Shared: in.Shared}
	if len(in.Files)+len(in.Resources) == 0 {
		if !kind.Plain() {
			return spec, errors.New("slots and shared go with files or resources")
		}
		return spec, nil
	}
	resources, err := s.targets(claimArguments{Files: in.Files, Resources: in.Resources})
	for _, resource := range resources {
		spec.Leases = append(spec.Leases, wire.ItemLease{Resource: resource, Sharing: kind})
	}
	return spec, cmp.Or(err, kind.CheckFor(len(resources)))
}

func (s *server) addWork(ctx context.Context, c *call, in workArguments) error {
	spec, err := s.spec(in.planned())
	if err != nil {
		return err
	}
	if len(in.Items) > 0 {
		return s.addPlan(ctx, c, spec, in.Items)
	}
	reply, err := c.Session.AddItem(ctx, spec)
	c.screen.ItemChanged(wire.ItemReply{Item: reply.Item})
	if reply.Existing {
		c.screen.Line("It had that key already, so nothing was added.")
	}
	return err
}

// addPlan takes what was given beside the items. With a title that is their goal, and otherwise their parent and queue.
func (s *server) addPlan(ctx context.Context, c *call, beside wire.ItemSpec, items []plannedItem) error {
	var plan muster.Plan
	parent := beside.Parent
	if beside.Title != "" {
		plan.Goal, parent = &beside, ""
	}
	if err := checkBeside(beside); err != nil {
		return err
	}
	for i, item := range items {
		item.Parent, item.Queue = cmp.Or(item.Parent, parent), cmp.Or(item.Queue, beside.Queue)
		spec, err := s.spec(item)
		if err != nil {
			return locate(wire.AtIndex(i, err))
		}
		plan.Items = append(plan.Items, spec)
	}
	reply, err := c.Session.ImportPlan(ctx, plan)
	if err != nil {
		return locate(err)
	}
	if reply.ExistingGoal {
		c.screen.Line("Item %s had that key already, so nothing was added.", reply.Goal.Short())
		return nil
	}
	if reply.Goal != "" {
		c.screen.Line("Added goal %s.", reply.Goal.Short())
	}
	c.screen.Line("Added %d of %d items. In order:", len(reply.IDs)-reply.Existing, len(reply.IDs))
	for i, id := range reply.IDs {
		c.screen.Line("%s %s", id.Short(), items[i].Key)
	}
	return nil
}

// checkBeside refuses a field that would be dropped, such as a cap with no goal to bear it.
func checkBeside(beside wire.ItemSpec) error {
	if beside.Title != "" || reflect.DeepEqual(beside, wire.ItemSpec{Parent: beside.Parent, Queue: beside.Queue}) {
		return nil
	}
	return errors.New("beside items, give a title for their goal, or else only parent and queue")
}

func locate(err error) error {
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Index != nil {
		return fmt.Errorf("items[%d]: %w; nothing was added", *refusal.Index, err)
	}
	return err
}
