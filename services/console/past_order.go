package console

import (
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// pastOrder is an order about an item, as the fact that it caused tells it.
type pastOrder struct {
	N  wire.Fence `json:"n"`
	At time.Time  `json:"at"`
	// What is a verb, such as rejected, and About the gate's question or the effect's key.
	What  string     `json:"what"`
	About string     `json:"about,omitzero"`
	Actor wire.Agent `json:"actor,omitzero"`
	By    string     `json:"by,omitzero"`
	Note  string     `json:"note,omitzero"`

	// after is nil for an order about an effect.
	after *orderedState
}

// orderedState is the part of an item that only orders change, so that two in a row show what the second did.
type orderedState struct {
	edits  int
	paused bool
	pauser wire.Agent
	// decided is when its latest gate to be decided was. Verdict and question are that one's, if the
	// fact has the same author and note.
	decided           time.Time
	verdict, question string
	// passive is set if the fact may be only what an order about a descendant did to it.
	passive bool
}

// orderIn returns the order that caused a fact, and its item. That is empty if the
// fact is about no item, or names neither an author nor a note, as those that no order caused.
func orderIn(fact wire.Fact) (wire.ItemID, pastOrder) {
	order := pastOrder{N: fact.N, At: fact.At, Actor: fact.Actor, By: fact.By, Note: fact.Note}
	switch kind := fact.Key.Kind(); {
	case fact.Removed || fact.Actor == "" && fact.By == "" && fact.Note == "":
	case kind == wire.KindEffect:
		effect := stateOf[wire.Effect](fact)
		order.What, order.About = "resolved as "+string(effect.State), effect.Key
		return effect.Item, order
	case kind == wire.KindItem:
		item := stateOf[wire.Item](fact)
		order.What, order.after = evidentOrder(fact, item), orderedStateOf(fact, item)
		return item.ID, order
	}
	return "", order
}

// evidentOrder returns nothing if it takes the order before to tell.
func evidentOrder(fact wire.Fact, item *wire.Item) string {
	switch {
	case fact.Type == wire.FactWorkAdded:
		return "added"
	case item.Skipped:
		return "skipped"
	case fact.Type == wire.FactWorkCancelled:
		return "cancelled"
	}
	return ""
}

func orderedStateOf(fact wire.Fact, item *wire.Item) *orderedState {
	var gate wire.Gate
	for _, other := range item.Gates {
		if other.DecidedAt.After(gate.DecidedAt) {
			gate = other
		}
	}
	s := &orderedState{
		edits: item.Edits, paused: item.Paused, pauser: item.PausedBy, decided: gate.DecidedAt,
		passive: fact.Type == wire.FactWorkUpdated && item.BlockedBy == wire.ByChildren,
	}
	if gate.By != fact.By || gate.Note != wire.CutText(fact.Note, wire.MaxQuestionBytes) {
		return s
	}
	s.verdict, s.question = string(gate.State), gate.Question
	if gate.State == wire.GateRejected && item.State != wire.ItemFailed {
		s.verdict = "sent back for rework"
	}
	return s
}

// nameOrders fills in what each order did, and drops those that were about another item. They are oldest first.
func nameOrders(orders []pastOrder) []pastOrder {
	var before orderedState
	for i, order := range orders {
		if order.after == nil {
			continue
		}
		if order.What == "" {
			orders[i].What, orders[i].About = order.after.changeFrom(before)
		}
		before = *order.after
	}
	return slices.DeleteFunc(orders, func(order pastOrder) bool { return order.What == "" })
}

func (s orderedState) changeFrom(before orderedState) (what, about string) {
	switch {
	case s.verdict != "" && s.decided.After(before.decided):
		return s.verdict, s.question
	case s.edits > before.edits:
		return "edited", ""
	case s.paused && (!before.paused || s.pauser != before.pauser):
		return "paused", ""
	case !s.paused && before.paused:
		return "resumed", ""
	case s.passive:
		return "", ""
	}
	return "retried", ""
}
