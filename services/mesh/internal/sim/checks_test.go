package sim

import (
	"bytes"
	"fmt"
	"time"

	"github.com/muster/muster/itest/chaos/check/teams"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/audit"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
	"github.com/muster/muster/services/work/schedules"
)

// checker has what the promises are checked against, and the first that was broken.
type checker struct {
	broken error
	audit  *audit.Checker
	replay *teams.Replay
	// refusals counts the commits that leases refused, by whether a session waited in line.
	refusals map[bool]int
	// applied has a name for each request that the ledger has taken.
	applied  map[string]bool
	added    []wire.ItemID
	attempts map[wire.Attempt]bool
	// refused has the titles of the items that were refused, and actions counts what was done for each item.
	refused []string
	actions map[wire.ItemID]int
}

func newChecker() checker {
	return checker{
		audit: audit.NewChecker(life, 1), applied: map[string]bool{}, attempts: map[wire.Attempt]bool{},
		actions: map[wire.ItemID]int{}, replay: teams.NewReplay(), refusals: map[bool]int{},
	}
}

func (c *checker) fail(format string, args ...any) { c.check(fmt.Errorf(format, args...)) }

func (c *checker) check(err error) {
	if c.broken == nil {
		c.broken = err
	}
}

func (c *checker) once(format string, args ...any) {
	name := fmt.Sprintf(format, args...)
	if c.applied[name] {
		c.fail("%s was applied twice", name)
	}
	c.applied[name] = true
}

// checkFrame holds the ledger to what `muster verify` does, to the promises about goals, and to taking each
// request once.
func (c *checker) checkFrame(frame *ledger.Frame) {
	c.audit.Frame(frame)
	if report, _ := c.audit.Report(); len(report.Violations) > 0 {
		c.fail("the audit found %v", report.Violations[0])
	}
	c.replay.Frame(factsOf(frame))
	c.checkReplay()
	for _, e := range frame.Entries {
		if e.Receipt.ID != 0 {
			c.once("request %d", e.Receipt.ID)
		}
		switch message := ledger.As[wire.Message](e); {
		case e.Type == wire.FactWorkAdded:
			item := ledger.As[wire.Item](e)
			if schedules.Of(item) != "" { // A schedule's items share a title.
				c.once("the adding of %s", item.Key)
			} else {
				c.once("the adding of %s", item.Title)
			}
			c.added = append(c.added, item.ID)
		case e.Type == wire.FactWorkTaken:
			attempt := *ledger.As[wire.Item](e).Current()
			c.attempts[attempt] = true
			if attempt.Fence > e.N {
				c.fail("fact %d gives fence %d, which a later term could give again", e.N, attempt.Fence)
			}
		case e.Type == ledger.FactCommitRefused:
			c.refusals[len(ledger.As[ledger.RefusedCommit](e).Awaited) > 0]++
		case e.Type == wire.FactWorkDone:
			c.once("the completion of %s", e.Key)
		case e.Type == wire.FactMessageSent && message.ReplyTo != "":
			c.once("the reply to %s", message.ReplyTo)
		case e.Type == wire.FactMessageSent:
			c.once("the sending of the message due in %v", message.Deadline.Sub(message.SentAt))
		}
	}
}

func factsOf(frame *ledger.Frame) (facts []teams.Fact) {
	for _, e := range frame.Entries {
		change, err := e.Change()
		mustBeNil(err)
		facts = append(facts, teams.Fact{
			N: e.N, Type: e.Type, At: e.At, Agent: e.Agent, Session: e.Session, Actor: change.Actor, By: change.By,
			State: teams.OneOf(ledger.As[wire.Item](e), ledger.As[wire.Session](e), ledger.As[wire.Lease](e),
				ledger.As[wire.Spend](e), ledger.As[wire.Budget](e), ledger.As[wire.Effect](e),
				ledger.As[wire.Alarm](e), ledger.As[wire.QueuePolicy](e)),
		})
	}
	return facts
}

func (c *checker) checkReplay() {
	for _, promise := range teams.Promises() {
		c.check(c.replay.Broken(promise))
	}
}

// checkAnswer returns what sees each answer to a request as it leaves a holder. Only a wait that
// ran out and a dropped prompt store nothing.
func (c *checker) checkAnswer(w *world, agent wire.Agent, endpoint wire.Endpoint, request wire.Request) replier {
	var receipt ledger.Receipt
	if mutation, ok := request.(interface{ ID() wire.RequestID }); ok {
		receipt = ledger.NewReceipt(agent, mutation.ID(), endpoint, nil)
	}
	return func(body []byte, refusal error) {
		empty := endpoint == wire.WorkTake && !bytes.Contains(body, []byte(`"attempt"`)) ||
			endpoint == wire.InboxReceive && !bytes.Contains(body, []byte(`"message"`)) ||
			endpoint == wire.EdgePrompt && bytes.Contains(body, []byte(`"dropped":true`))
		if _, stored := w.head.Answer(receipt); receipt.ID != 0 && refusal == nil && !stored && !empty {
			c.fail("%s was acknowledged, but not stored: %s", endpoint, body)
		}
		var completed wire.CompleteReply
		if endpoint == wire.WorkComplete && wire.Unmarshal(body, &completed) == nil && completed.Next != nil &&
			!c.attempts[asTaken(*completed.Next.Attempt)] {
			c.fail("the next attempt was acknowledged, but not stored: %s", body)
		}
	}
}

// asTaken leaves out what an attempt has spent since, which the answer to a late repeat shows.
func asTaken(attempt wire.Attempt) wire.Attempt {
	attempt.Spent = 0
	return attempt
}

// unfinished names an item or a message that is still to be dealt with, if there is one.
func (c *checker) unfinished(head *ledger.State) string {
	for e := range head.All(wire.KindItem, wire.KindMessage) {
		if item := ledger.As[wire.Item](e); item != nil && !settled(head, item) {
			return fmt.Sprintf("%s is %s", e.Key, item.State)
		}
		m := ledger.As[wire.Message](e)
		if m != nil && m.State != wire.MessageClosed && m.Requeues < wire.MaxRequeues {
			return fmt.Sprintf("%s is %s", e.Key, m.State)
		}
	}
	return ""
}

// settled reports whether an item is done, or finished beneath one that is.
func settled(head *ledger.State, item *wire.Item) bool {
	if item == nil || unfinished(item) {
		return false
	}
	return item.State == wire.ItemDone || settled(head, itemIn(head, item.Parent))
}

// checkActions is for the end of a run in which each item has an action.
func (c *checker) checkActions(w *world) {
	if len(c.added) == 0 || w.head.Count(wire.KindMessage) == 0 {
		c.fail("the run made no item, or no message")
	}
	for _, id := range c.added {
		if c.actions[id] != 1 {
			c.fail("item %s is done, with %d actions", id, c.actions[id])
		}
	}
}

// checkEnd wants no refusal applied, no alarm left standing, and each holder to know only what the ledger does.
func (c *checker) checkEnd(w *world) {
	c.check(w.settle(w.current()...))
	for _, title := range c.refused {
		if c.applied["the adding of "+title] {
			c.fail("item %s was refused, and added", title)
		}
	}
	for e := range w.head.All(wire.KindEdge) {
		if edge := ledger.As[wire.Edge](e); w.head.Session(edge.From) == nil || w.head.Session(edge.To) == nil {
			c.fail("%s has lost an end", e.Key)
		}
	}
	w.now = w.now.Add(time.Second) // Every wait runs out.
	c.check(w.settle(w.current()...))
	c.replay.End()
	c.checkReplay()
	lists := func() string { return c.list(w, wire.QueryItems) + c.list(w, wire.AdminInboxList) }
	before, facts := lists(), w.head.N
	for _, service := range services {
		w.grant(service)
	}
	if after := lists(); after != before || int(w.head.N-facts) != len(services) {
		c.fail("new holders made %d facts, and show\n%s\nwhere the last showed\n%s", w.head.N-facts, after, before)
	}
}

func (c *checker) list(w *world, endpoint wire.Endpoint) (list string) {
	entry, _ := endpoints.Find(endpoint)
	w.holders[entry.Service].receive(endpoint, "", []byte(`{"limit":500}`), replier(func(body []byte, refusal error) {
		list = string(body)
		c.check(refusal)
	}))
	c.check(w.settle(w.current()...))
	return list
}
