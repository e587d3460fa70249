package sim

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// resendAfter is how long a client waits for an answer, and takeWait how long it asks the mesh to.
	resendAfter = time.Second
	takeWait    = wire.Millis(500)
)

// client is an agent that does one thing again and again, as a coroutine of the simulation.
type client struct {
	*simulation
	agent   wire.Agent
	session wire.SessionID
	// producer is set if it makes work for others, which it stops doing after the faults. It is busy until it has.
	producer, busy bool
	resume         func() (struct{}, bool)
	pause          func(struct{}) bool
}

var errOver = errors.New("the run is over")

// cast is the clients of one kind of run.
type cast struct {
	name  string
	parts []part
	// turns is how many clients go on in one step.
	turns int
	// patience is the fleet's, unless it is zero.
	patience wire.Millis
	// expected are the refusals that are no fault, besides the ends of sessions, attempts and deliveries.
	expected []error
	// shares is set if its leases are of every kind.
	shares bool
}

type part struct {
	agent    wire.Agent
	producer bool
	act      func(*client) error
}

// crowd is the cast that works on loose items, and sends mail.
var crowd = cast{name: "crowd", turns: 1, parts: []part{
	{"planner", true, (*client).addItem},
	{"viewer", true, (*client).readItem},
	{"alice", true, (*client).sendMessage},
	{"alice", false, (*client).answerMessage},
	{"alice", false, (*client).workOnItem},
	{"alice", false, (*client).workOnItem},
	{"bob", true, (*client).sendMessage},
	{"bob", false, (*client).answerMessage},
	{"bob", false, (*client).workOnItem},
	{"bob", false, (*client).workOnItem},
	{"alice", true, (*client).prompt},
}}

// startClients returns what stops them.
func (s *simulation) startClients() (stopAll func()) {
	var stops []func()
	for _, p := range s.cast.parts {
		c := &client{simulation: s, agent: p.agent, producer: p.producer}
		var stop func()
		c.resume, stop = iter.Pull(func(pause func(struct{}) bool) {
			for c.pause = pause; pause(struct{}{}); {
				c.act(p.act)
			}
		})
		c.session = s.open(p.agent, "")
		s.clients, stops = append(s.clients, c), append(stops, stop)
	}
	return func() {
		for _, stop := range stops {
			stop()
		}
	}
}

func (c *client) run()            { c.resume() }
func (c *client) producing() bool { return c.producer && c.busy }

func (c *client) act(act func(*client) error) {
	c.busy = !c.producer || !c.healed
	if !c.busy {
		return
	}
	if c.head.Session(c.session) == nil {
		c.session = c.open(c.agent, pick(c.random, c.clients).session)
	}
	err := act(c)
	for _, expected := range append([]error{errOver, wire.CodeNotLive, wire.CodeStaleFence}, c.cast.expected...) {
		if errors.Is(err, expected) {
			return
		}
	}
	c.check(err)
}

func (c *client) acting() wire.Acting {
	return wire.Acting{Mutation: c.mutation(), Session: c.session}
}

func (c *client) mutation() wire.Mutation {
	return wire.Mutation{RequestID: wire.RequestID(c.newID().String())}
}

// ask sends a request until it is answered or refused.
func ask[Reply any](c *client, endpoint wire.Endpoint, request wire.Request) (reply Reply, err error) {
	agent, answered := c.agent, false
	if !strings.HasPrefix(string(endpoint), "agent.") {
		agent = ""
	}
	heard := func(body []byte, refusal error) {
		if !answered && (refusal == nil || link.Final(refusal)) {
			answered, err = true, refusal
			if refusal == nil {
				mustBeNil(wire.Unmarshal(body, &reply))
			}
		}
	}
	for sent := (time.Time{}); !answered; {
		if c.now.Sub(sent) >= resendAfter {
			if add, ok := request.(*wire.AddRequest); ok && c.bug == freshRequestIDs {
				add.Mutation = c.mutation()
			}
			body, _ := wire.Marshal(request)
			c.request(endpoint, agent, body, c.checkAnswer(c.world, agent, endpoint, request), heard)
			sent = c.now
		}
		if !c.pause(struct{}{}) {
			return reply, errOver
		}
	}
	return reply, err
}

func (c *client) addItem() error {
	spec := wire.ItemSpec{Title: c.newID().String(), MaxFailures: new(100), Backoff: new(wire.Millis(10))}
	if len(c.added) > 0 && c.random.IntN(2) == 0 {
		spec.After = []wire.ItemRef{wire.ItemRef(pick(c.random, c.added))}
	}
	_, err := ask[wire.AddReply](c, wire.WorkAdd, &wire.AddRequest{Acting: c.acting(), ItemSpec: spec})
	if errors.Is(err, wire.CodeNotLive) {
		c.refused = append(c.refused, spec.Title)
	}
	return err
}

// readItem wants to be shown an item as it was when it asked, or later.
func (c *client) readItem() error {
	if len(c.added) == 0 {
		return nil
	}
	id := pick(c.random, c.added[max(0, len(c.added)-3):])
	before := itemIn(c.head, id)
	detail, err := ask[wire.ItemDetail](c, wire.QueryItem, &wire.ItemRequest{Item: wire.ItemRef(id)})
	if errors.Is(err, wire.CodeNotFound) || err == nil && progress(&detail.Item) < progress(before) {
		return fmt.Errorf("stale read: item %s was %s, and then was shown as %q", id, before.State, detail.Item.State)
	}
	return err
}

// progress rises as each attempt at an item begins and ends.
func progress(item *wire.Item) int {
	if len(item.Attempts) == 0 {
		return 0
	}
	last := item.Attempts[len(item.Attempts)-1]
	if last.Outcome == "" {
		return 2*last.Number - 1
	}
	return 2 * last.Number
}

func (c *client) workOnItem() error {
	if c.healed && c.bug == abandonedWork {
		return nil
	}
	taken, err := ask[wire.TakeReply](c, wire.WorkTake, &wire.TakeRequest{Acting: c.acting(), Wait: takeWait})
	for next := &taken; err == nil && next != nil && next.Attempt != nil; {
		next, err = c.workOn(next)
	}
	return err
}

// workOn returns the attempt that came with its completion, if one did.
func (c *client) workOn(taken *wire.TakeReply) (*wire.TakeReply, error) {
	attempt := func() wire.AttemptRequest {
		return wire.AttemptRequest{Acting: c.acting(), Item: taken.Item.ID, Fence: taken.Attempt.Fence}
	}
	if err := c.takeEffect(taken.Item.ID, attempt); err != nil {
		return nil, err
	}
	if c.random.IntN(5) == 0 {
		failure := &wire.FailRequest{ReleaseItemRequest: wire.ReleaseItemRequest{AttemptRequest: attempt()}}
		_, err := ask[wire.ItemReply](c, wire.WorkFail, failure)
		return nil, err
	}
	request := &wire.CompleteRequest{AttemptRequest: attempt()}
	request.Take = pick(c.random, []wire.Queue{"", wire.DefaultQueue})
	completed, err := ask[wire.CompleteReply](c, wire.WorkComplete, request)
	return completed.Next, err
}

// takeEffect does an item's one action outside the mesh, unless it has been done.
func (c *client) takeEffect(item wire.ItemID, attempt func() wire.AttemptRequest) error {
	settle := func(state wire.EffectState) error {
		request := &wire.SettleRequest{AttemptRequest: attempt(), Settlement: wire.Settlement{Key: "act", State: state}}
		_, err := ask[wire.EffectReply](c, wire.EffectSettle, request)
		return err
	}
	begun, err := ask[wire.EffectReply](c, wire.EffectBegin, &wire.BeginRequest{AttemptRequest: attempt(), Key: "act"})
	switch {
	case errors.Is(err, wire.CodeConflict) && c.actions[item] > 0:
		return settle(wire.EffectCommitted)
	case errors.Is(err, wire.CodeConflict):
		if err := settle(wire.EffectAbsent); err != nil {
			return err
		}
		return c.takeEffect(item, attempt)
	case err != nil || begun.Effect.State == wire.EffectCommitted:
		return err
	case c.head.Session(c.session) == nil: // Its guard would have stopped it.
		return wire.CodeNotLive
	}
	c.actions[item]++
	if c.actions[item] > 1 {
		return fmt.Errorf("the action of item %s was applied twice", item)
	}
	return settle(wire.EffectCommitted)
}

// sendMessage gives each a deadline of its own, by which the checks tell them apart.
func (c *client) sendMessage() error {
	draft := wire.Draft{
		To: pick(c.random, []wire.Agent{"alice", "bob"}), Text: "hello",
		Deadline: wire.ToMillis(time.Hour) + wire.Millis(c.ids),
	}
	_, err := ask[wire.SendReply](c, wire.InboxSend, &wire.SendRequest{Acting: c.acting(), Draft: draft})
	for rested := c.now.Add(time.Second); c.now.Before(rested) && c.pause(struct{}{}); {
		continue
	}
	return err
}

func (c *client) answerMessage() error {
	got, err := ask[wire.ReceiveReply](c, wire.InboxReceive, &wire.ReceiveRequest{Acting: c.acting(), Wait: takeWait})
	if err != nil || got.Message == nil {
		return err
	}
	about := func() wire.MessageRequest {
		return wire.MessageRequest{Acting: c.acting(), Message: got.Message.ID.Ref()}
	}
	_, err = ask[wire.MessageReply](c, wire.InboxAccept, &wire.AcceptRequest{MessageRequest: about(), Requeue: true})
	switch {
	case errors.Is(err, wire.CodeConflict): // A late copy of an earlier receive has been given another.
		return nil
	case err == nil && got.Message.ReplyTo != "":
		_, err = ask[wire.MessageReply](c, wire.InboxClose, new(about()))
	case err == nil:
		_, err = ask[wire.MessageReply](c, wire.InboxReply, &wire.ReplyRequest{MessageRequest: about()})
	}
	return err
}

func (c *client) prompt() error {
	request := &wire.PromptRequest{Mutation: c.mutation(), Session: c.session, To: pick(c.random, c.clients).session}
	_, err := ask[wire.EdgeReply](c, wire.EdgePrompt, request)
	return err
}
