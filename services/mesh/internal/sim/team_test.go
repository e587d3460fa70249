package sim

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

const (
	// side is the queue that an operator caps.
	side wire.Queue = "side"
	// maxBacklog is the number of unfinished items at which planning pauses.
	maxBacklog = 10
	// toSplit begins the title of an item that its worker is to split.
	toSplit = "split "
)

var resources = []wire.Resource{"src", "src/a", "src/b", "docs"}

// team is the cast that works on goals. Its orders are drawn at random, so many are refused.
var team = cast{
	name: "team", turns: 3, patience: 300,
	expected: []error{wire.CodeConflict, wire.CodeHeld},
	parts: []part{
		{"lead", true, (*client).planGoal},
		{"lead", true, (*client).meddle},
		{"alice", true, (*client).contend},
		{"alice", false, worker(wire.DefaultQueue)},
		{"alice", false, worker(side)},
		{"bob", false, worker(wire.DefaultQueue)},
		{"bob", false, worker(wire.DefaultQueue)},
		{"bob", false, worker(side)},
		{"operator", true, (*client).interfere},
		{"operator", false, (*client).mend},
	},
}

func (c *client) chance(oneIn int) bool { return c.random.IntN(oneIn) == 0 }

// idle lets so many of the client's turns go by, at most.
func (c *client) idle(turns int) {
	for left := c.random.IntN(turns); left > 0 && c.pause(struct{}{}); {
		left--
	}
}

// items returns those that the ledger has and that meet the condition, oldest first.
func (s *simulation) items(condition func(*wire.Item) bool) (items []*wire.Item) {
	for _, id := range s.added {
		if item := itemIn(s.head, id); item != nil && condition(item) {
			items = append(items, item)
		}
	}
	return items
}

func itemIn(state *ledger.State, id wire.ItemID) *wire.Item {
	return ledger.As[wire.Item](state.Get(wire.KindItem.Key(string(id))))
}

func unfinished(item *wire.Item) bool { return !item.State.Finished() }

func broken(item *wire.Item) bool { return item.State.Finished() && item.State != wire.ItemDone }

// spec draws an item.
func (c *client) spec() wire.ItemSpec {
	name := c.newID().String()
	spec := wire.ItemSpec{
		Title: name, Key: "key " + name, MaxFailures: new(2), Backoff: new(wire.Millis(10)),
		Gate: c.chance(10), Review: c.chance(12), Priority: c.random.IntN(2),
	}
	if c.chance(3) {
		spec.Queue = side
	}
	if c.chance(5) {
		spec.MaxSpend = 1 + c.random.Int64N(6)
	}
	spec.Leases = c.itemLeases()
	if c.chance(6) && !c.healed {
		spec.Title = toSplit + name
	}
	return spec
}

// steps draws siblings, of which some wait for those before them.
func (c *client) steps(parent wire.ItemID) (specs []wire.ItemSpec) {
	for i := range 2 + c.random.IntN(2) {
		spec := c.spec()
		spec.Parent = wire.ItemRef(parent)
		switch roll := c.random.IntN(4); {
		case i > 0 && roll == 0:
			spec.After = []wire.ItemRef{wire.ItemRef(pick(c.random, specs).Key)}
		case i > 0 && roll == 1:
			spec.AfterAny = []wire.ItemRef{wire.ItemRef(pick(c.random, specs).Key)}
		}
		specs = append(specs, spec)
	}
	return specs
}

// planGoal adds a goal with its steps, or an item for a worker to split, as itself or as an operator.
func (c *client) planGoal() error {
	open := c.items(unfinished)
	if len(open) >= maxBacklog {
		return nil
	}
	top := c.spec()
	if len(open) > 0 && c.chance(5) {
		top.After = []wire.ItemRef{wire.ItemRef(pick(c.random, open).ID)}
	}
	if c.chance(3) {
		top.MaxSpend = 2 + c.random.Int64N(6)
	}
	plan := wire.Import{Goal: &top, Items: c.steps("")}
	if c.chance(3) {
		top.Title = toSplit + top.Title
		plan = wire.Import{Items: []wire.ItemSpec{top}}
	}
	top.Leases = nil // A goal takes none.
	if c.chance(3) {
		return c.tell(wire.AdminWorkImport, &wire.AdminImportRequest{Order: c.order(), Import: plan})
	}
	return c.tell(wire.WorkImport, &wire.ImportRequest{Acting: c.acting(), Import: plan})
}

func worker(queue wire.Queue) func(*client) error {
	return func(c *client) error {
		request := &wire.TakeRequest{Acting: c.acting(), Queue: queue, Wait: takeWait}
		taken, err := ask[wire.TakeReply](c, wire.WorkTake, request)
		for next := &taken; err == nil && next != nil && next.Attempt != nil; {
			next, err = c.attempt(next, queue)
		}
		return err
	}
}

// attempt returns the one that came with its completion, if one did.
func (c *client) attempt(taken *wire.TakeReply, queue wire.Queue) (*wire.TakeReply, error) {
	item := taken.Item
	attempt := func() wire.AttemptRequest {
		return wire.AttemptRequest{Acting: c.acting(), Item: item.ID, Fence: taken.Attempt.Fence}
	}
	if lease := taken.Lease; lease != nil && (lease.Attempt != taken.Attempt.Fence || lease.Item != item.ID) {
		return nil, fmt.Errorf("attempt %d was told of the lease of attempt %d", taken.Attempt.Fence, lease.Attempt)
	}
	waits, err := false, error(nil)
	switch {
	case strings.HasPrefix(item.Title, toSplit):
		waits, err = c.lead(item)
	case !c.healed && c.chance(4):
		err = c.meddle()
	case c.chance(2):
		_, err = ask[wire.SpendReply](c, wire.BudgetSpend, &wire.SpendRequest{
			Acting: c.acting(), Key: c.newID().String(), Units: 1 + c.random.Int64N(3),
			Item: item.ID, Fence: taken.Attempt.Fence,
		})
	}
	switch {
	case err != nil && !errors.Is(err, wire.CodeConflict):
	case waits:
		request := &wire.WaitRequest{AttemptRequest: attempt(), Wait: wire.Wait{Children: true}}
		_, err = ask[wire.ItemReply](c, wire.WorkWait, request)
	case c.chance(5):
		failure := &wire.FailRequest{ReleaseItemRequest: wire.ReleaseItemRequest{AttemptRequest: attempt()}}
		failure.Final = c.chance(2)
		_, err = ask[wire.ItemReply](c, wire.WorkFail, failure)
	default:
		request := &wire.CompleteRequest{AttemptRequest: attempt(), Take: pick(c.random, []wire.Queue{"", queue})}
		completed, err := ask[wire.CompleteReply](c, wire.WorkComplete, request)
		return completed.Next, err
	}
	return nil, err
}

// lead splits an item, or replans after a failure. It reports whether to ask to wait, which completing also does.
func (c *client) lead(own *wire.Item) (waits bool, err error) {
	children := c.items(func(item *wire.Item) bool { return item.Parent == own.ID })
	failed := slices.DeleteFunc(slices.Clone(children), func(item *wire.Item) bool { return !broken(item) })
	switch {
	case len(children) == 0:
		request := &wire.ImportRequest{Acting: c.acting(), Import: wire.Import{Items: c.steps(own.ID)}}
		_, err = ask[wire.ImportReply](c, wire.WorkImport, request)
	case len(failed) > 0:
		err = c.command(pick(c.random, []verb{retry, retry, skip}), pick(c.random, failed), false)
	case !c.healed:
		return false, c.command(pick(c.random, verbs), pick(c.random, children), false)
	default:
		return false, nil
	}
	return c.chance(2), err
}
