package console

import (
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
		order.What, order.About = evidentOrder(fact, item)
		order.after = &orderedState{edits: item.Edits, paused: item.Paused, pauser: item.PausedBy}
		return item.ID, order
	}
	return "", order
}

// evidentOrder returns nothing if it takes the order before to tell.
func evidentOrder(fact wire.Fact, item *wire.Item) (what, about string) {
	if fact.Type == wire.FactWorkAdded {
		return "added", ""
	}
	for _, gate := range item.Gates {
		switch {
		case !gate.DecidedAt.Equal(fact.At):
		case gate.State == wire.GateRejected && item.State != wire.ItemFailed:
			return "sent back for rework", gate.Question
		default:
			return string(gate.State), gate.Question
		}
	}
	switch {
	case item.Skipped:
		return "skipped", ""
	case fact.Type == wire.FactWorkCancelled:
		return "cancelled", ""
	}
	return "", ""
}

// nameOrders fills in what each order did. They are oldest first.
func nameOrders(orders []pastOrder) {
	var before orderedState
	for i, order := range orders {
		if order.after == nil {
			continue
		}
		if order.What == "" {
			orders[i].What = order.after.changeFrom(before)
		}
		before = *order.after
	}
}

func (s orderedState) changeFrom(before orderedState) string {
	switch {
	case s.edits > before.edits:
		return "edited"
	case s.paused && (!before.paused || s.pauser != before.pauser):
		return "paused"
	case !s.paused && before.paused:
		return "resumed"
	}
	return "retried"
}
