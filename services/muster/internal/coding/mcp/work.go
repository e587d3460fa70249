package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const askEvery = 500 * time.Millisecond

const workHelp = `The fleet's durable queue of work. To list or show items, use work_read. Actions: add one, ` +
	`with a title, or a plan of items; take the next ready item, with what earlier attempts noted and the results ` +
	`of its prerequisites and children. You have one item at a time, and ` +
	`these act on it: note your progress, evidence and next step, so that another can go on if you stop; complete ` +
	`it, with its result as text; fail it, with the reason as text; wait, which ends your attempt until a gate, a ` +
	`delay, a monitor, an unknown effect or its children are settled; release, which gives it back as no failure. ` +
	`To split your item, add items with it as their parent, and wait for children.`

const effectsHelp = `Makes an outside action for the item that you have taken, such as a deployment or an email, ` +
	`happen at most once. Call begin with a key first, and act only if the answer says to. Then record the outcome ` +
	`under that key: committed, with a receipt; absent if it certainly did not happen; unknown if you cannot tell. ` +
	`If begin says that an earlier try is unknown, find out whether it happened, and record committed or absent.`

type workArguments struct {
	Action      string       `json:"action"`
	Queue       wire.Queue   `json:"queue,omitempty" jsonschema:"list, add, take: the queue; add and take use 'default' without one"` //nolint:lll // A tag cannot be broken.
	Item        wire.ItemRef `json:"item,omitempty" jsonschema:"show: an item's id or key"`
	Offset      int          `json:"offset,omitempty" jsonschema:"show: where to go on in a result that was cut"`
	WaitSeconds int          `json:"wait_seconds,omitempty" jsonschema:"take: wait this long for an item, at most 45"`

	Title    string         `json:"title,omitempty" jsonschema:"add: one line"`
	Key      string         `json:"key,omitempty" jsonschema:"add: a unique name, which makes adding it again harmless"`
	After    []wire.ItemRef `json:"after,omitempty" jsonschema:"add: items that must be done first"`
	Assignee wire.Agent     `json:"assignee,omitempty" jsonschema:"add: the only agent that may take it"`
	Priority int            `json:"priority,omitempty" jsonschema:"add: higher goes first"`

	Parent       wire.ItemRef   `json:"parent,omitempty" jsonschema:"add: the item that it is a child of"`
	Goal         bool           `json:"goal,omitempty" jsonschema:"add: never taken; done when its children are"`
	AfterAny     []wire.ItemRef `json:"after_any,omitempty" jsonschema:"add: items that must finish first, even badly"`
	Files        []string       `json:"files,omitempty" jsonschema:"add: paths that it has to itself while it runs"`
	Resources    []string       `json:"resources,omitempty" jsonschema:"add: as files, for names such as deploy/prod"`
	Slots        int            `json:"slots,omitempty" jsonschema:"add: this many may hold its one resource"`
	Shared       bool           `json:"shared,omitempty" jsonschema:"add: it only reads its files and resources"`
	MaxSpend     int64          `json:"max_spend,omitempty" jsonschema:"add: a cap on it and all beneath it"`
	StallSeconds int32          `json:"stall_seconds,omitempty" jsonschema:"add: no progress for this long fails an attempt"`                                                                                                               //nolint:lll // A tag cannot be broken.
	Items        []plannedItem  `json:"items,omitempty" jsonschema:"add: a plan, all or none, whose items may name each other by key. With a title, the other fields make a goal above them; without, parent and queue are their defaults"` //nolint:lll // A tag cannot be broken.

	Text     string        `json:"text,omitempty" jsonschema:"add: the details; note: progress so far; complete: the result; fail, release: why"` //nolint:lll // A tag cannot be broken.
	Evidence []string      `json:"evidence,omitempty" jsonschema:"note: what you have checked"`
	Next     *string       `json:"next,omitempty" jsonschema:"note: the next step"`
	Revision wire.Revision `json:"revision,omitempty" jsonschema:"note, wait: the commit or version that this is about"`
	Final    bool          `json:"final,omitempty" jsonschema:"fail: trying again cannot help"`

	Gate         string  `json:"gate,omitempty" jsonschema:"wait: a question that an operator must approve"`
	DelaySeconds int32   `json:"delay_seconds,omitempty" jsonschema:"wait: for this long"`
	Monitor      string  `json:"monitor,omitempty" jsonschema:"wait: until an observer sees this target change"`
	Seen         *string `json:"seen,omitempty" jsonschema:"wait: what you last saw at the monitor's target"`
	Effect       bool    `json:"effect,omitempty" jsonschema:"wait: until an operator resolves the unknown effects"`
	Children     bool    `json:"children,omitempty" jsonschema:"wait: until its children are done, or one's failure stops them"` //nolint:lll // A tag cannot be broken.
}

type effectArguments struct {
	Action  string `json:"action"`
	Key     string `json:"key" jsonschema:"tells this action from the item's others; the same in every attempt"`
	Intent  string `json:"intent,omitempty" jsonschema:"begin: what you will do; the same in every attempt"`
	Receipt string `json:"receipt,omitempty" jsonschema:"committed: the proof, such as an id or a URL"`
}

func (a workArguments) wait() time.Duration { return waitOf(a.WaitSeconds) }
func (effectArguments) wait() time.Duration { return 0 }

func (s *server) work(ctx context.Context, c *call, in workArguments) error {
	switch in.Action {
	case "list":
		items, err := c.Client.Items(ctx, wire.ItemsRequest{
			Queue: in.Queue, States: []wire.ItemState{wire.ItemReady, wire.ItemRunning, wire.ItemWaiting},
			Limit: new(listLimit),
		})
		c.screen.Items(items)
		if items.NextPage != "" {
			c.screen.Line("These are the oldest %d. Name a queue to see others.", listLimit)
		}
		return err
	case "show":
		detail, err := c.Client.Item(ctx, in.Item)
		c.offset = in.Offset
		if err == nil {
			c.screen.Item(detail)
		}
		return err
	case "add":
		return s.addWork(ctx, c, in)
	}
	s.working.Lock()
	defer s.working.Unlock()
	if in.Action == "take" {
		return s.take(ctx, c, in)
	}
	attempt, err := s.taken(ctx, c)
	if err != nil {
		return err
	}
	return advance(ctx, c, attempt, in)
}

func (s *server) take(ctx context.Context, c *call, in workArguments) error {
	if attempt, err := s.taken(ctx, c); err == nil && attempt == s.attempt {
		return fmt.Errorf("you already have item %s; complete, fail, wait or release it first", attempt.Item().Short())
	}
	// It asks until there is something, since a take that is given up on may yet be granted an
	// item, and must give it back.
	ask := wire.ShouldRunRequest{Agent: c.Session.Agent(), Queue: cmp.Or(in.Queue, wire.DefaultQueue)}
	verdict, err := c.Client.ShouldRun(ctx, ask)
	for until := time.Now().Add(in.wait()); err == nil && !verdict.Run && time.Now().Before(until) &&
		link.Sleep(ctx, askEvery); {
		verdict, err = c.Client.ShouldRun(ctx, ask)
	}
	if err != nil || !verdict.Run {
		c.screen.Line("Nothing to take: %s", c.screen.Localize(verdict.Why))
		return err
	}
	s.attempt, err = c.Session.Take(ctx, in.Queue)
	if errors.Is(err, context.DeadlineExceeded) {
		c.screen.Line("Nothing to take: another agent was quicker.")
		return nil
	} else if err != nil {
		return err
	}
	attempt, info := s.attempt, s.attempt.Info()
	stop := context.AfterFunc(c.Conversation, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Timeout)
		defer cancel()
		_ = attempt.Release(ctx, "its agent has left that conversation") // It goes on in the background.
	})
	context.AfterFunc(attempt.Context(), func() { stop() })
	c.screen.Line("Item %s is yours until you complete, fail, wait or release it.", info.Item.ID.Short())
	c.screen.Item(wire.ItemDetail{
		Item: *info.Item, Handoff: info.Handoff, Effects: info.Effects, Monitor: info.Monitor,
	})
	switch {
	case info.Lease == nil:
	case info.Lease.Plain() && len(info.OtherLeases) == 0:
		c.screen.Line("Its leases are yours until then, with fence %d.", info.Lease.Fence)
	default:
		c.screen.LeasesChanged("Granted", append([]wire.Lease{*info.Lease}, info.OtherLeases...)...)
	}
	c.screen.Inputs(info.Inputs, info.InputsOmitted)
	return nil
}

// taken returns the attempt that the model took, or else the one that it was started for.
func (s *server) taken(ctx context.Context, c *call) (*muster.Attempt, error) {
	if attempt := s.attempt; attempt != nil {
		cause := context.Cause(attempt.Context())
		if cause == nil {
			return attempt, nil
		}
		s.attempt = nil
		_ = attempt.Release(ctx, "its agent lost it") // It goes on in the background.
		if !errors.Is(cause, muster.ErrClosed) {
			return nil, wire.Errorf(muster.ErrStaleFence, "your attempt at item %s is over: %v",
				attempt.Item().Short(), cause)
		}
	}
	if s.Served {
		if attempt, err := c.Client.SurroundingAttempt(); err == nil {
			return attempt, nil
		}
	}
	return nil, errors.New(`you have no item; get one with the work tool's "take"`)
}

func advance(ctx context.Context, c *call, attempt *muster.Attempt, in workArguments) (err error) {
	var item wire.Item
	switch in.Action {
	case "note":
		note := wire.Note{Evidence: in.Evidence, Next: in.Next, Revision: in.Revision}
		if in.Text != "" {
			note.Progress = &in.Text
		}
		_, err = attempt.Note(ctx, note)
		c.screen.Line("Noted on item %s.", attempt.Item().Short())
		return err
	case "release":
		c.screen.Line("Gave back item %s.", attempt.Item().Short())
		return attempt.Release(ctx, in.Text)
	case "complete":
		item, err = attempt.Complete(ctx, in.Text)
	case "fail":
		if in.Final {
			item, err = attempt.GiveUp(ctx, in.Text)
		} else {
			item, err = attempt.Fail(ctx, in.Text)
		}
	case "wait":
		wait := wire.Wait{
			Gate: in.Gate, Delay: wire.Millis(in.DelaySeconds) * 1000, Effect: in.Effect, Children: in.Children,
			Revision: in.Revision,
		}
		if in.Monitor != "" {
			wait.Monitor = &wire.MonitorSpec{Target: in.Monitor, Seen: in.Seen}
		}
		item, err = attempt.Wait(ctx, wait)
		if errors.Is(err, muster.ErrInvalid) {
			return fmt.Errorf("wait takes exactly one of gate, delay_seconds, monitor, effect and children (%w)", err)
		}
	}
	c.screen.ItemChanged(wire.ItemReply{Item: item})
	if item.State == wire.ItemRunning {
		c.screen.Line("There is nothing to wait for. It is still yours: go on.")
	} else {
		c.screen.Line("Your attempt is over. Stop working on it.")
	}
	return err
}

func (s *server) effects(ctx context.Context, c *call, in effectArguments) error {
	s.working.Lock()
	defer s.working.Unlock()
	attempt, err := s.taken(ctx, c)
	if err != nil {
		return err
	}
	if in.Action != "begin" {
		effect, err := attempt.SettleEffect(ctx, wire.Settlement{
			Key: in.Key, State: wire.EffectState(in.Action), Receipt: in.Receipt,
		})
		c.screen.Line("Effect %q is %s.", effect.Key, effect.State)
		return err
	}
	effect, err := attempt.BeginEffect(ctx, in.Key, in.Intent)
	if effect.State == wire.EffectOpen {
		c.screen.Line("Effect %q is open. Do it now, once, and record the outcome.", effect.Key)
	} else {
		c.screen.Line("Effect %q is committed already, with receipt %q. Do not do it again.", effect.Key,
			effect.Receipt)
	}
	return err
}
