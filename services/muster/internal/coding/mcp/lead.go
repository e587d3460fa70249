package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

const leadHelp = `Repair a plan that you added with the work tool; follow it with work_read. Actions: ` +
	`edit, retry, skip (it counts as done), cancel, pause and resume an item that you added or that is ` +
	`beneath yours, and after editing a failed one, retry it; signal a target, to wake the items that monitor it; ` +
	`retire, which asks a session that you started to stop, and kill, which ends it.`

const workReadHelp = `Read the fleet's queue of work. Actions: list, the unfinished items; show an item; tree, an ` +
	`item and all beneath it, with states, spend and causes of failure; await an item's result, but for your own ` +
	`item's children use the work tool's wait.`

type workReadArguments struct {
	Action      string       `json:"action"`
	Queue       wire.Queue   `json:"queue,omitempty" jsonschema:"list: only this queue"`
	Item        wire.ItemRef `json:"item,omitempty" jsonschema:"an item's id or key"`
	Offset      int          `json:"offset,omitempty" jsonschema:"where to go on in a result that was cut"`
	WaitSeconds int          `json:"wait_seconds,omitempty" jsonschema:"await: for this long, at most 45"`
}

func (a workReadArguments) wait() time.Duration { return waitOf(a.WaitSeconds) }

func (s *server) readWork(ctx context.Context, c *call, in workReadArguments) error {
	if in.Action == "list" || in.Action == "show" {
		return s.work(ctx, c, workArguments{Action: in.Action, Queue: in.Queue, Item: in.Item, Offset: in.Offset})
	}
	return s.lead(ctx, c, leadArguments{
		Action: in.Action, Item: in.Item, Offset: in.Offset, WaitSeconds: in.WaitSeconds,
	})
}

type leadArguments struct {
	Action      string       `json:"action"`
	Item        wire.ItemRef `json:"item,omitempty" jsonschema:"an item's id or key"`
	Note        string       `json:"note,omitempty" jsonschema:"why, for the record"`
	Offset      int          `json:"offset,omitempty" jsonschema:"tree, await: where to go on in a result that was cut"`
	WaitSeconds int          `json:"wait_seconds,omitempty" jsonschema:"await: for this long, at most 45"`

	Title          *string         `json:"title,omitempty" jsonschema:"edit"`
	Text           *string         `json:"text,omitempty" jsonschema:"edit: the details; signal: what the target shows"`
	Priority       *int            `json:"priority,omitempty" jsonschema:"edit"`
	Queue          wire.Queue      `json:"queue,omitempty" jsonschema:"edit"`
	Assignee       *wire.Agent     `json:"assignee,omitempty" jsonschema:"edit: empty for anyone"`
	After          *[]wire.ItemRef `json:"after,omitempty" jsonschema:"edit: replaces the list"`
	AfterAny       *[]wire.ItemRef `json:"after_any,omitempty" jsonschema:"edit: replaces the list"`
	MaxFailures    *int            `json:"max_failures,omitempty" jsonschema:"edit"`
	MaxSpend       *int64          `json:"max_spend,omitempty" jsonschema:"edit: 0 for no cap"`
	StallSeconds   *int32          `json:"stall_seconds,omitempty" jsonschema:"edit: 0 for no limit"`
	TimeoutSeconds *int32          `json:"timeout_seconds,omitempty" jsonschema:"edit: of an attempt; 0 for no limit"`

	Target  string `json:"target,omitempty" jsonschema:"signal"`
	Session string `json:"session,omitempty" jsonschema:"retire, kill: its id, as the roster shows it"`
}

func (a leadArguments) wait() time.Duration { return waitOf(a.WaitSeconds) }

func (a leadArguments) change() wire.ItemChange {
	change := wire.ItemChange{
		Title: a.Title, Body: a.Text, Priority: a.Priority, Queue: a.Queue, After: a.After, AfterAny: a.AfterAny,
		MaxFailures: a.MaxFailures, MaxSpend: a.MaxSpend, Stall: millisOf(a.StallSeconds),
		Timeout: millisOf(a.TimeoutSeconds),
	}
	if a.Assignee != nil {
		change.Assignee, change.Unassign = *a.Assignee, *a.Assignee == ""
	}
	return change
}

func millisOf(seconds *int32) *wire.Millis {
	if seconds == nil {
		return nil
	}
	return new(wire.Millis(*seconds) * 1000)
}

// lead gives every order as the session, whatever else the credentials would allow.
func (s *server) lead(ctx context.Context, c *call, in leadArguments) (err error) {
	order := wire.ItemOrder{Order: wire.Order{By: string(c.Session.Agent()), Note: in.Note}, Item: in.Item}
	c.offset = in.Offset
	var item wire.Item
	switch in.Action {
	case "tree":
		return showTree(ctx, c, in.Item)
	case "await":
		return s.await(ctx, c, in)
	case "signal":
		reply, err := c.Session.Signal(ctx, wire.SignalSpec{Target: in.Target, Observation: *cmp.Or(in.Text, new(""))})
		c.screen.Signalled(reply)
		return err
	case "retire", "kill":
		return stopSession(ctx, c, in, order.Order)
	case "pause", "resume":
		return pause(ctx, c, in.Action, order)
	case "edit":
		item, err = c.Session.EditItem(ctx, wire.EditRequest{ItemOrder: order, ItemChange: in.change()})
	case "retry":
		item, err = c.Session.RetryItem(ctx, order)
	case "skip":
		item, err = c.Session.SkipItem(ctx, order)
	case "cancel":
		item, err = c.Session.CancelItem(ctx, order)
	}
	c.screen.ItemChanged(wire.ItemReply{Item: item})
	return err
}

func showTree(ctx context.Context, c *call, item wire.ItemRef) error {
	tree, err := c.Client.Tree(ctx, wire.TreeRequest{Item: item})
	if tree.NextPage != "" {
		c.screen.Line("These are the first %d. Name an item to see those beneath it.", len(tree.Items))
	}
	c.screen.Tree(tree)
	return err
}

func (s *server) await(ctx context.Context, c *call, in leadArguments) error {
	detail, err := c.Client.Item(ctx, in.Item)
	if err != nil {
		return err
	}
	s.working.Lock()
	attempt, err := s.taken(ctx, c)
	s.working.Unlock()
	if errors.Is(err, muster.ErrStaleFence) { // It is told so only once.
		return err
	}
	if attempt != nil && slices.Contains(append(detail.Ancestors, detail.Item.ID), attempt.Item()) {
		return errors.New("that is your own item, or beneath it; use the work tool's wait, with children")
	}
	waiting, cancel := context.WithTimeout(ctx, max(in.wait(), time.Second))
	defer cancel()
	item, err := c.Session.AwaitItem(waiting, in.Item)
	if item.ID == "" || err != nil && !errors.Is(err, muster.ErrUnavailable) {
		return err
	}
	c.screen.ItemChanged(wire.ItemReply{Item: item})
	if item.State == wire.ItemDone {
		c.screen.Result(item.Result)
	} else {
		c.screen.Line("Why: %s", c.screen.Localize(item.Why))
	}
	return nil
}

func pause(ctx context.Context, c *call, action string, order wire.ItemOrder) error {
	give := c.Session.Pause
	if action == "resume" {
		give = c.Session.Resume
	}
	if order.Item == "" {
		return errors.New("name an item; only an operator pauses or resumes a queue")
	}
	reply, err := give(ctx, wire.PauseRequest{Order: order.Order, Item: order.Item})
	c.screen.PauseChanged(reply)
	return err
}

func stopSession(ctx context.Context, c *call, in leadArguments, order wire.Order) error {
	target, err := c.Client.FindSession(ctx, wire.SessionRequest{Suffix: in.Session})
	if err != nil {
		return fmt.Errorf("name a session as the roster shows it (%w)", err)
	}
	if !target.Live() {
		c.screen.Line("Session %s has ended already, as %s.", target.ID.Short(), target.Reason)
		return nil
	}
	if in.Action == "kill" {
		reply, err := c.Session.Kill(ctx, wire.KillRequest{Order: order, Session: target.ID})
		c.screen.Killed(reply)
		return err
	}
	_, err = c.Session.Retire(ctx, wire.RetireRequest{Order: order, Session: target.ID})
	c.screen.Line("Asked session %s of %s to retire.", target.ID.Short(), target.Agent)
	return err
}
