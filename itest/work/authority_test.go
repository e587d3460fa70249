package work

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// orderer is an operator's client, or an agent's session.
type orderer interface {
	CancelItem(context.Context, wire.ItemOrder) (wire.Item, error)
	RetryItem(context.Context, wire.ItemOrder) (wire.Item, error)
	SkipItem(context.Context, wire.ItemOrder) (wire.Item, error)
	EditItem(context.Context, wire.EditRequest) (wire.Item, error)
	Pause(context.Context, wire.PauseRequest) (wire.PauseReply, error)
	Resume(context.Context, wire.PauseRequest) (wire.PauseReply, error)
}

type order func(context.Context, orderer, wire.ItemRef) error

func cancels(ctx context.Context, o orderer, ref wire.ItemRef) error {
	return rig.ErrorOf(o.CancelItem(ctx, about(ref)))
}

func retries(ctx context.Context, o orderer, ref wire.ItemRef) error {
	return rig.ErrorOf(o.RetryItem(ctx, about(ref)))
}

func skips(ctx context.Context, o orderer, ref wire.ItemRef) error {
	return rig.ErrorOf(o.SkipItem(ctx, about(ref)))
}

func pauses(ctx context.Context, o orderer, ref wire.ItemRef) error {
	return rig.ErrorOf(o.Pause(ctx, wire.PauseRequest{Item: ref}))
}

func resumes(ctx context.Context, o orderer, ref wire.ItemRef) error {
	return rig.ErrorOf(o.Resume(ctx, wire.PauseRequest{Item: ref}))
}

func edits(change wire.ItemChange) order {
	return func(ctx context.Context, o orderer, ref wire.ItemRef) error {
		return rig.ErrorOf(o.EditItem(ctx, wire.EditRequest{ItemOrder: about(ref), ItemChange: change}))
	}
}

// team has a lead that is working on "mid", between "top" and whatever is added.
type team struct {
	*fleet
	lead, other *muster.Session
	added       int
}

func newTeam(t *testing.T) *team {
	f := start(t)
	f.goal(wire.ItemSpec{Key: "top"}, spec("mid"), child("mid", "below"))
	m := &team{fleet: f, lead: f.Session("lead"), other: f.Session("other")}
	f.takeKey(m.lead, "mid")
	f.takeKey(m.other, "below")
	return m
}

// by adds an item as a session, or with nil as the operator.
func (m *team) by(adder *muster.Session, s wire.ItemSpec) wire.ItemRef {
	m.T.Helper()
	m.added++
	s.Title, s.Key = "it", fmt.Sprint("item-", m.added)
	if adder == nil {
		m.add(s)
	} else {
		rig.Must(adder.AddItem(m.Ctx, s))(m.T)
	}
	return wire.ItemRef(s.Key)
}

// judge wants the lead's order to be carried out in its name, or denied with no change.
func (m *team) judge(what string, ref wire.ItemRef, allowed bool, give func() error) {
	m.T.Helper()
	before := m.Show(ref)
	err := give()
	if allowed && err != nil || !allowed && !errors.Is(err, muster.ErrDenied) {
		m.T.Errorf("%s: got %v, and allowed is %v", what, err, allowed)
	}
	if changed := string(rig.Encode(m.T, m.Show(ref))) != string(rig.Encode(m.T, before)); changed != allowed {
		m.T.Errorf("%s: changed is %v, and allowed is %v", what, changed, allowed)
	}
}

func TestEveryOrderAgainstEveryRelation(t *testing.T) {
	m := newTeam(t)
	later := wire.ToMillis(time.Hour) // So that there is a wait to retry.
	allowed := 0
	for _, relation := range []struct {
		name   string
		adder  *muster.Session
		parent wire.ItemRef
		orders bool
	}{
		{"its own", m.lead, "", true},
		{"an operator's beneath it", nil, "mid", true},
		{"another's beneath it", m.other, "below", true},
		{"another's", m.other, "", false},
		{"an operator's", nil, "", false},
		{"an operator's beside it", nil, "top", false},
	} {
		add := func() wire.ItemRef { return m.by(relation.adder, wire.ItemSpec{Parent: relation.parent, Delay: later}) }
		for name, give := range map[string]order{
			"cancel": cancels, "retry": retries, "skip": skips, "pause": pauses, "resume": resumes,
			"edit": edits(wire.ItemChange{Priority: new(1)}),
		} {
			ref := add()
			if name == "resume" {
				rig.Check(t, pauses(m.Ctx, map[bool]orderer{true: m.lead, false: m.Client}[relation.orders], ref))
			}
			m.judge(name+" "+relation.name, ref, relation.orders, func() error { return give(m.Ctx, m.lead, ref) })
		}
		if relation.orders {
			allowed += 6 + 1
		}
		ref := add()
		m.judge("add a child to "+relation.name, ref, relation.adder == m.lead, func() error {
			return rig.ErrorOf(m.lead.AddItem(m.Ctx, wire.ItemSpec{Title: "child", Parent: ref}))
		})
	}
	for _, ref := range []wire.ItemRef{"mid", "top"} {
		m.judge("pause "+string(ref), ref, false, func() error { return pauses(m.Ctx, m.lead, ref) })
		m.judge("add a child to "+string(ref), ref, true, func() error {
			return rig.ErrorOf(m.lead.AddItem(m.Ctx, wire.ItemSpec{Title: "child", Parent: ref}))
		})
	}
	rig.Is(t, rig.ErrorOf(m.lead.Pause(m.Ctx, wire.PauseRequest{Queue: "default"})), muster.ErrDenied)

	named := 0
	for _, e := range m.facts() {
		if rig.Decode[wire.Fact](t, rig.Must(e.Public())(t)).Actor == "lead" {
			named++
		}
	}
	rig.Same(t, "facts that name the lead as their actor", named, allowed)
}

func TestLeadStepsRoundOnlyWhatItSetItself(t *testing.T) {
	m := newTeam(t)
	needed := m.by(nil, wire.ItemSpec{Queue: "elsewhere"})
	after := edits(wire.ItemChange{After: &[]wire.ItemRef{needed}})
	capped := func(units int64) order { return edits(wire.ItemChange{MaxSpend: &units}) }
	then := func(first, second order) order {
		return func(ctx context.Context, o orderer, ref wire.ItemRef) error {
			rig.Check(t, first(ctx, o, ref))
			return second(ctx, o, ref)
		}
	}
	for name, c := range map[string]struct {
		spec      wire.ItemSpec
		set, step order
		// onParent is set if it is the item's parent that is held.
		onParent bool
	}{
		"skip a gate":           {spec: wire.ItemSpec{Gate: true}, step: skips},
		"skip a review":         {spec: wire.ItemSpec{Review: true}, step: skips},
		"skip beneath a gate":   {spec: wire.ItemSpec{Gate: true}, step: skips, onParent: true},
		"raise the adder's cap": {spec: wire.ItemSpec{MaxSpend: 5}, step: capped(6)},
		"raise a cap":           {set: capped(5), step: capped(6)},
		"remove a cap":          {set: capped(5), step: capped(0)},
		"resume":                {set: pauses, step: resumes},
		"skip a pause":          {set: pauses, step: skips},
		"skip beneath a pause":  {set: pauses, step: skips, onParent: true},
		"drop a prerequisite":   {set: after, step: edits(wire.ItemChange{After: &[]wire.ItemRef{}})},
		"loosen a prerequisite": {
			set: after, step: edits(wire.ItemChange{After: &[]wire.ItemRef{}, AfterAny: &[]wire.ItemRef{needed}}),
		},
		"skip a prerequisite":  {set: after, step: skips},
		"retry a cancellation": {set: cancels, step: retries},
		"skip a cancellation":  {set: cancels, step: skips},
	} {
		for _, setter := range []orderer{m.Client, m.lead} {
			own, adder := setter == orderer(m.lead), m.lead
			if !own && c.set == nil {
				adder = nil
			}
			c.spec.Parent = "mid"
			ref := m.by(adder, c.spec)
			if c.set != nil {
				rig.Check(t, c.set(m.Ctx, setter, ref))
			}
			if c.onParent {
				ref = m.by(nil, wire.ItemSpec{Parent: ref})
			}
			m.judge(name, ref, own, func() error { return c.step(m.Ctx, m.lead, ref) })
		}
	}

	// No first step makes another's setting the lead's.
	for name, c := range map[string]struct{ set, steps order }{
		"lower, then raise":  {capped(5), then(capped(4), capped(5))},
		"pause, then resume": {pauses, then(pauses, resumes)},
		"cancel, then skip":  {pauses, then(cancels, skips)},
		"restate, then drop": {after, then(after, edits(wire.ItemChange{After: &[]wire.ItemRef{}}))},
	} {
		ref := m.by(m.lead, wire.ItemSpec{})
		rig.Check(t, c.set(m.Ctx, m.Client, ref))
		if err := c.steps(m.Ctx, m.lead, ref); !errors.Is(err, muster.ErrDenied) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestLeadDoesNotStepRoundARejectionAQueueOrARestore(t *testing.T) {
	m := newTeam(t)
	denied := func(what string, ref wire.ItemRef, give order) {
		t.Helper()
		m.judge(what, ref, false, func() error { return give(m.Ctx, m.lead, ref) })
	}
	rejected := m.by(m.lead, wire.ItemSpec{Gate: true})
	rig.Must(m.Reject(m.Ctx, wire.RejectRequest{ApproveRequest: wire.ApproveRequest{ItemOrder: about(rejected)}}))(t)
	denied("retry a rejection", rejected, retries)
	denied("skip a rejection", rejected, skips)

	parent := m.by(m.lead, wire.ItemSpec{Goal: true})
	m.by(nil, wire.ItemSpec{Parent: parent, Gate: true})
	denied("skip above a gate", parent, skips)

	parent = m.by(m.lead, wire.ItemSpec{Goal: true})
	m.edit(m.by(m.lead, wire.ItemSpec{Parent: parent}), wire.ItemChange{After: &[]wire.ItemRef{"below"}})
	denied("skip above a prerequisite", parent, skips)

	parent = m.by(m.lead, wire.ItemSpec{Goal: true, Review: true})
	rig.Check(t, skips(m.Ctx, m.lead, m.by(m.lead, wire.ItemSpec{Parent: parent})))
	m.sendBack(parent)
	rig.Check(t, cancels(m.Ctx, m.lead, parent))
	rig.Check(t, retries(m.Ctx, m.lead, parent))
	denied("skip what was sent back, after starting it again", parent, skips)

	rig.Must(m.Pause(m.Ctx, wire.PauseRequest{Queue: "paused"}))(t)
	rig.Must(m.SetQueue(m.Ctx, wire.QueueRequest{Queue: "capped", MaxRunning: 1}))(t)
	for _, queue := range []wire.Queue{"paused", "capped"} {
		denied("move out of a queue", m.by(m.lead, wire.ItemSpec{Queue: queue}), edits(wire.ItemChange{Queue: "free"}))
	}

	held := m.by(m.lead, wire.ItemSpec{})
	m.fleet = m.restored()
	m.lead = m.Session("lead")
	for _, give := range []order{retries, skips, cancels} {
		denied("a restore's hold", held, give)
	}
}

func TestAgentStopsOnlyItsSessionsDescendants(t *testing.T) {
	f := start(t)
	open := func(agent wire.Agent, seat wire.Seat, parent wire.SessionID) *muster.Session {
		return rig.Open(t, f.Client, muster.SessionConfig{Agent: agent, Seat: seat, Parent: parent})
	}
	boss := open("boss", "", "")
	earlier := open("lead", "seat", boss.ID())
	inherited := open("worker", "", earlier.ID())
	rig.Check(t, earlier.Close(f.Ctx))
	lead := open("lead", "seat", boss.ID())
	own := open("worker", "", lead.ID())
	for _, c := range []struct {
		name    string
		target  *muster.Session
		allowed bool
	}{
		{"itself", lead, false},
		{"its parent", boss, false},
		{"a sibling", open("worker", "", boss.ID()), false},
		{"another session of its agent", open("lead", "", ""), false},
		{"a grandchild", open("helper", "", own.ID()), true},
		{"a child", own, true},
		{"a child from before a renewal", inherited, true},
	} {
		_, retiring := lead.Retire(f.Ctx, wire.RetireRequest{Session: c.target.ID()})
		_, killing := lead.Kill(f.Ctx, wire.KillRequest{Session: c.target.ID(), Order: wire.Order{By: "someone else"}})
		for _, err := range []error{retiring, killing} {
			if c.allowed && err != nil || !c.allowed && !errors.Is(err, muster.ErrDenied) {
				t.Errorf("%s: got %v, and allowed is %v", c.name, err, c.allowed)
			}
		}
	}
	rig.Is(t, rig.ErrorOf(lead.Retire(f.Ctx, wire.RetireRequest{Agent: "worker"})), muster.ErrDenied)
	var killers []string
	for _, fact := range f.Facts(wire.FactSessionEnded)[1:] {
		killers = append(killers, string(fact.Actor)+" as "+fact.By)
	}
	rig.Same(t, "who killed", killers, slices.Repeat([]string{"lead as someone else"}, 3))
}
