package teams

import (
	"iter"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// operator stands in for an agent's name.
const operator wire.Agent = ""

// item is the last state of one, and what its facts have shown.
type item struct {
	*wire.Item
	// spent is by it and all beneath it.
	spent int64
	// mayStart is set unless it has a start gate, and no approval since its title last changed.
	mayStart bool

	adder, pauser, capper, canceller wire.Agent
	// setters has who gave it each prerequisite.
	setters map[wire.ItemID]wire.Agent
}

// fleet is what the facts so far leave.
type fleet struct {
	now   time.Time
	items map[wire.ItemID]*item
	// order has the items as they were added, and children those of each.
	order    []*item
	children map[wire.ItemID][]*item
	sessions map[wire.SessionID]*wire.Session
	queues   map[wire.Queue]wire.QueuePolicy
	budgets  map[wire.Agent]*wire.Budget
}

func newFleet() fleet {
	return fleet{
		items: map[wire.ItemID]*item{}, children: map[wire.ItemID][]*item{},
		sessions: map[wire.SessionID]*wire.Session{}, queues: map[wire.Queue]wire.QueuePolicy{},
		budgets: map[wire.Agent]*wire.Budget{},
	}
}

func (s *fleet) learn(f Fact) {
	switch state := f.State.(type) {
	case *wire.Item:
		s.learnItem(f, state)
	case *wire.Session:
		s.sessions[state.ID] = state
	case *wire.QueuePolicy:
		s.queues[state.Name] = *state
	case *wire.Budget:
		s.budgets[state.Agent] = state
		if f.Type == wire.FactBudgetRemoved {
			delete(s.budgets, state.Agent)
		}
	case *wire.Spend:
		if f.Type == wire.FactBudgetSpent {
			for up := range s.lineage(s.items[state.Item]) {
				up.spent += state.Units
			}
		}
	}
}

func (s *fleet) learnItem(f Fact, next *wire.Item) {
	it, author := s.items[next.ID], f.Actor
	if f.Type == wire.FactWorkForgotten {
		if it != nil && !it.State.Finished() { // Its import was undone. One that aged out still counts.
			same := func(other *item) bool { return other == it }
			s.order = slices.DeleteFunc(s.order, same)
			s.children[it.Parent] = slices.DeleteFunc(s.children[it.Parent], same)
			delete(s.items, it.ID)
		}
		return
	}
	if it == nil {
		author = f.Agent
		it = &item{Item: &wire.Item{}, adder: author, setters: map[wire.ItemID]wire.Agent{}}
		s.items[next.ID], s.order = it, append(s.order, it)
		s.children[next.Parent] = append(s.children[next.Parent], it)
	}
	it.attribute(next, author)
	switch gate := startGate(next); {
	case gate == "", gate == wire.GateApproved && startGate(it.Item) != gate:
		it.mayStart = true
	case gate == wire.GatePending, gate == wire.GateRejected, next.Title != it.Title:
		it.mayStart = false
	}
	it.Item = next
}

// attribute notes who set what is new in an item's next state.
func (it *item) attribute(next *wire.Item, author wire.Agent) {
	if next.Paused && !it.Paused {
		it.pauser = author
	}
	if next.MaxSpend != it.MaxSpend && (it.MaxSpend == 0 || author == operator) { // An agent may lower anybody's.
		it.capper = author
	}
	if next.State == wire.ItemCancelled && it.State != wire.ItemCancelled {
		it.canceller = author
	}
	for _, id := range prerequisites(next) {
		if !slices.Contains(prerequisites(it.Item), id) {
			it.setters[id] = author
		}
	}
}

func prerequisites(it *wire.Item) []wire.ItemID { return slices.Concat(it.After, it.AfterAny) }

// startGate is empty if the item has none.
func startGate(it *wire.Item) wire.GateState {
	for _, gate := range slices.Backward(it.Gates) {
		if gate.Stage == wire.StageStart {
			return gate.State
		}
	}
	return ""
}

// lastGate is zero if the item has none.
func lastGate(it *wire.Item) wire.Gate {
	if len(it.Gates) == 0 {
		return wire.Gate{}
	}
	return it.Gates[len(it.Gates)-1]
}

// lineage yields an item, unless it is nil, and then its ancestors.
func (s *fleet) lineage(it *item) iter.Seq[*item] {
	return func(yield func(*item) bool) {
		for at := it; at != nil && yield(at); {
			at = s.items[at.Parent]
		}
	}
}

// within reports whether an item is that one, or beneath it.
func (s *fleet) within(it, top *item) bool {
	return slices.Contains(slices.Collect(s.lineage(it)), top)
}

// first returns the oldest item that meets the condition, or nil.
func (s *fleet) first(condition func(*item) bool) *item {
	if i := slices.IndexFunc(s.order, condition); i >= 0 {
		return s.order[i]
	}
	return nil
}

func (s *fleet) live(id wire.SessionID) bool { return s.sessions[id] != nil && s.sessions[id].Live() }
