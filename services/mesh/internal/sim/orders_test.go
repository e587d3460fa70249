package sim

import (
	"errors"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/leases/rules"
)

// verb is an order, as an agent and as an operator give it.
type verb struct{ agents, operators wire.Endpoint }

var (
	cancel = verb{wire.AgentWorkCancel, wire.WorkCancel}
	retry  = verb{wire.AgentWorkRetry, wire.WorkRetry}
	skip   = verb{wire.AgentWorkSkip, wire.WorkSkip}
	edit   = verb{wire.AgentWorkEdit, wire.WorkEdit}
	pause  = verb{wire.AgentWorkPause, wire.WorkPause}
	resume = verb{wire.AgentWorkResume, wire.WorkResume}
	verbs  = []verb{cancel, retry, skip, edit, edit, edit, pause, resume}
)

func (c *client) order() wire.Order { return wire.Order{Mutation: c.mutation(), By: string(c.agent)} }

func (c *client) about(item *wire.Item) wire.ItemOrder {
	return wire.ItemOrder{Order: c.order(), Item: wire.ItemRef(item.ID)}
}

// tell is [ask] for a reply that says nothing of use. It expects a cycle to be refused.
func (c *client) tell(endpoint wire.Endpoint, request wire.Request) error {
	_, err := ask[struct{}](c, endpoint, request)
	if errors.Is(err, wire.CodeInvalid) && strings.Contains(err.Error(), "cycle") {
		return nil
	}
	return err
}

// command gives an order about an item, whether or not the client may.
func (c *client) command(v verb, item *wire.Item, asOperator bool) error {
	var agents, operators wire.Request
	in := wire.InSession{Session: c.session}
	switch about := c.about(item); v {
	case edit:
		request := wire.EditRequest{ItemOrder: about, ItemChange: c.change(item)}
		agents, operators = &wire.AgentEditRequest{InSession: in, EditRequest: request}, &request
	case pause, resume:
		request := wire.PauseRequest{Order: about.Order, Item: about.Item}
		agents, operators = &wire.AgentPauseRequest{InSession: in, PauseRequest: request}, &request
	default:
		agents, operators = &wire.AgentItemOrder{InSession: in, ItemOrder: about}, &about
	}
	if asOperator {
		return c.tell(v.operators, operators)
	}
	return c.tell(v.agents, agents)
}

// change draws an edit. Its prerequisites may make a cycle, which must then be refused for the run to finish.
func (c *client) change(item *wire.Item) wire.ItemChange {
	if c.cast.shares && !item.Goal && c.chance(2) {
		return wire.ItemChange{Leases: new(c.itemLeases())}
	}
	other := &[]wire.ItemRef{wire.ItemRef(pick(c.random, c.added[max(0, len(c.added)-maxBacklog):]))}
	none := &[]wire.ItemRef{}
	return pick(c.random, []wire.ItemChange{
		{Title: new(item.Title + "!")}, {Priority: new(c.random.IntN(3))}, {MaxSpend: new(c.random.Int64N(8))},
		{Queue: side}, {Queue: wire.DefaultQueue}, {Assignee: "bob"},
		{After: other}, {AfterAny: other}, {After: none, AfterAny: none},
	})
}

// target draws an item that an order could change, or returns nil.
func (c *client) target(v verb) *wire.Item {
	suited := c.items(func(item *wire.Item) bool {
		return item.State != wire.ItemDone && (v != resume || item.Paused) && (v != retry || broken(item))
	})
	if len(suited) == 0 {
		return nil
	}
	return pick(c.random, suited)
}

// meddle gives any order about any item or session, as an agent.
func (c *client) meddle() error {
	c.idle(10)
	v := pick(c.random, verbs)
	item := c.target(v)
	switch roll := c.random.IntN(8); {
	case roll == 0:
		return c.killHelper()
	case item == nil:
		return nil
	case roll == 1:
		child := c.spec()
		child.Parent = wire.ItemRef(item.ID)
		return c.tell(wire.WorkAdd, &wire.AddRequest{Acting: c.acting(), ItemSpec: child})
	default:
		return c.command(v, item, false)
	}
}

// killHelper opens a session beneath its own or another's, and tries to end it.
func (c *client) killHelper() error {
	request := &wire.AgentKillRequest{}
	request.Session = c.session
	request.Target = c.open("helper", pick(c.random, []*client{c, pick(c.random, c.clients)}).session)
	return c.decide(func(d *rules.Decision) error {
		_, err := d.KillDescendant(c.agent, request)
		return err
	})
}

// interfere gives any order as an operator, for [client.mend] to undo.
func (c *client) interfere() error {
	c.idle(20)
	v := pick(c.random, verbs)
	item := c.target(v)
	switch roll := c.random.IntN(12); {
	case roll == 0:
		return c.tell(wire.WorkPause, &wire.PauseRequest{Order: c.order(), Queue: side})
	case roll == 1:
		return c.tell(wire.QueueSet, &wire.QueueRequest{Order: c.order(), Queue: side, MaxRunning: c.random.IntN(2)})
	case roll == 2:
		return c.tell(wire.BudgetSet, &wire.BudgetRequest{
			Order: c.order(), Agent: "bob", Units: new(c.random.Int64N(6)), Hard: new(true),
		})
	case roll == 3:
		return c.revoke()
	case item == nil:
		return nil
	case roll < 7 && item.AddedBy != "":
		return c.restrain(item)
	case item.WaitingFor == wire.ForGate:
		gate := wire.ApproveRequest{ItemOrder: c.about(item)}
		return c.tell(wire.WorkReject, &wire.RejectRequest{ApproveRequest: gate})
	default:
		return c.command(v, item, true)
	}
}

// restrain holds an item as an operator, and then has a session of its adder try to undo that.
func (c *client) restrain(item *wire.Item) error {
	orders := pick(c.random, [][2]verb{{pause, resume}, {pause, skip}, {cancel, retry}, {edit, edit}, {edit, skip}})
	if err := c.command(orders[0], item, true); err != nil {
		return err
	}
	adder := *c
	adder.agent, adder.session = item.AddedBy, c.open(item.AddedBy, "")
	return adder.command(orders[1], item, false)
}

// revoke takes the oldest lease away, if there is one.
func (c *client) revoke() error {
	var fences []wire.Fence
	for e := range c.head.All(wire.KindLease) {
		fences = append(fences, e.N)
	}
	if len(fences) == 0 {
		return nil
	}
	return c.decide(func(d *rules.Decision) error {
		_, err := d.RevokeLease(&wire.RevokeLeaseRequest{Order: c.order(), Fence: slices.Min(fences)})
		return err
	})
}

// contend waits in line for a resource that items need, or claims it, and keeps it for a while. The holder of work
// may not have read of that, and then leases refuses its commit.
func (c *client) contend() error {
	c.idle(20)
	drawn := c.lease()
	wanted := &wire.AcquireRequest{
		ResourcesRequest: wire.ResourcesRequest{Session: c.session, Resources: []wire.Resource{drawn.Resource}},
		Sharing:          drawn.Sharing,
	}
	if c.chance(4) {
		return c.claim(&wanted.ResourcesRequest)
	}
	var got wire.LeaseReply
	acquire := func(d *rules.Decision) (err error) {
		got, err = d.Acquire(c.agent, wanted)
		return err
	}
	c.leases.Awaited = func(item *wire.Item) *ledger.RefusedCommit {
		if !slices.ContainsFunc(item.Resources(), wanted.Resources[0].Overlaps) {
			return nil
		}
		return &ledger.RefusedCommit{Awaited: wanted.Resources}
	}
	for c.leases.Taken(c.agent, wanted) && c.pause(struct{}{}) {
		continue
	}
	c.leases.Awaited = func(*wire.Item) *ledger.RefusedCommit { return nil }
	if err := c.decide(acquire); err != nil {
		return err
	}
	c.idle(10)
	return c.decide(func(d *rules.Decision) error {
		_, err := d.Release(c.agent, &wire.ReleaseRequest{Session: wanted.Session, Fence: got.Lease.Fence})
		return err
	})
}

func (c *client) claim(wanted *wire.ResourcesRequest) error {
	err := c.decide(func(d *rules.Decision) error {
		_, err := d.TakeClaims(c.agent, wanted)
		return err
	})
	if err != nil {
		return err
	}
	c.idle(20)
	return c.decide(func(d *rules.Decision) error { // Its session may have ended.
		_, err := d.RevokeClaim(&wire.RevokeClaimRequest{Resource: wanted.Resources[0]})
		return err
	})
}
