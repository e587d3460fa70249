package snapshot

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

var someAgents = []wire.Agent{"a", "b", "c"}

// randomChange adds, rewrites or removes one of a few keys. A session's id is never used again.
func randomChange(random *rand.Rand, state *ledger.State) ledger.Change {
	owner := someAgents[random.IntN(len(someAgents))]
	live := slices.Collect(state.All(wire.KindSession))
	anySession := func() *wire.Session { return ledger.As[wire.Session](live[random.IntN(len(live))]) }
	name := fmt.Sprint(random.IntN(8))
	c := ledger.Change{Type: "some.thing", Agent: owner, Removed: random.IntN(3) == 0}
	switch choice := random.IntN(4); {
	case len(live) == 0 || choice == 0 && !c.Removed:
		session := &wire.Session{ID: wire.SessionID(fmt.Sprint(name, "-", state.N)), Agent: owner, Serial: state.N + 1}
		c.Key, c.State, c.Removed = wire.KindSession.Key(string(session.ID)), ledger.Of(session), false
	case choice <= 1:
		session := anySession()
		c.Key, c.State, c.Agent = wire.KindSession.Key(string(session.ID)), ledger.Of(session), session.Agent
	case choice == 2:
		c.Key = wire.KindEdge.Key(name)
		c.State = ledger.Of(&wire.Edge{ID: name, From: anySession().ID, To: anySession().ID})
	default:
		claim := &wire.Claim{Resource: wire.Resource(string(owner) + name), Agent: owner}
		c.Key, c.State = wire.KindClaim.Key(string(claim.Resource)), ledger.Of(claim)
		c.Removed = state.Get(c.Key) != nil
	}
	return c
}

func (v *view) mustApply(t *testing.T, c ledger.Change) {
	t.Helper()
	e, err := c.Number(v.state.N+1, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	v.apply(&ledger.Frame{
		Seq: v.state.Seq + 1, Term: "term", First: e.N, At: e.At,
		Entries: []*ledger.Entry{e}, Before: []*ledger.Entry{nil},
	})
}

func TestAnAgentsRosterIsWhatFilteringEveryonesWouldGive(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	v := newView(ledger.NewState(""))
	for step := range 1000 {
		v.mustApply(t, randomChange(random, v.state))
		if step%100 == 99 {
			v = newView(v.state)
		}
		for _, agent := range someAgents {
			others := func(e *ledger.Entry) bool {
				if edge := ledger.As[wire.Edge](e); edge != nil && !v.dangles(e) {
					return v.state.Session(edge.From).Agent != agent && v.state.Session(edge.To).Agent != agent
				}
				return e.Agent != agent || v.dangles(e)
			}
			for _, kind := range pageOrder {
				for _, after := range []wire.Key{"", kind.Key("4")} {
					got := slices.DeleteFunc(slices.Collect(v.entriesAfter(agent, kind, after)), v.dangles)
					want := slices.DeleteFunc(slices.Collect(v.state.After(kind, after)), others)
					if !slices.Equal(got, want) {
						t.Fatalf("step %d: %s has %d of kind %s after %q, want %d",
							step, agent, len(got), kind, after, len(want))
					}
				}
			}
		}
	}
}

func TestTheViewCountsItemsWithoutKeepingThem(t *testing.T) {
	ready := func(id string) ledger.Change {
		item := &wire.Item{ID: wire.ItemID(id), State: wire.ItemReady}
		return ledger.Change{Type: "some.thing", Key: wire.KindItem.Key(id), State: ledger.Of(item)}
	}
	state := ledger.NewState("")
	first, _ := ready("first").Number(1, time.Now())
	if err := state.Apply(&ledger.Frame{Seq: 1, Term: "term", First: 1, Entries: []*ledger.Entry{first}}); err != nil {
		t.Fatal(err)
	}
	v := newView(state)
	v.mustApply(t, ready("second"))
	if counted, kept := v.work.Counts.Ready, v.state.Count(wire.KindItem); counted != 2 || kept != 0 {
		t.Errorf("it counts %d and keeps %d", counted, kept)
	}
}
