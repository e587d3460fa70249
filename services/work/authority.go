package work

import (
	"cmp"
	"slices"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/gates"
	"github.com/muster/muster/services/work/items"
)

// Each of these rules lets an operator do anything.

// workingOn returns the item of the asker's attempt, or nil. A run of the same agent inside an attempt shares it.
func (b *backlog) workingOn(tx *txn.Tx) *entry {
	if e := b.running[tx.Actor.ID]; e != nil {
		return e
	}
	for _, up := range slices.Backward(tx.Actor.Ancestors) {
		if up.Agent != tx.Actor.Agent {
			break
		}
		if e := b.running[up.Session]; e != nil {
			return e
		}
	}
	return nil
}

// leads reports whether the asker added an item, or is working on one above it.
func (b *backlog) leads(tx *txn.Tx, e *entry) bool {
	if tx.Actor == nil || e.item.AddedBy == tx.Actor.Agent {
		return true
	}
	own := b.workingOn(tx)
	return own != nil && own != e && e.within(own)
}

func (b *backlog) mayOrder(tx *txn.Tx, e *entry) error {
	if b.leads(tx, e) {
		return nil
	}
	return wire.Deniedf("agent %q did not add item %s, and is not working on one above it; ask an operator",
		tx.Actor.Agent, e.item.ID.Short())
}

func (b *backlog) mayReadOutput(tx *txn.Tx, e *entry, attempt wire.Attempt) error {
	if b.leads(tx, e) || attempt.Agent == tx.Actor.Agent {
		return nil
	}
	return wire.Deniedf("agent %q did not add item %s or make that attempt, and is not working on one above it",
		tx.Actor.Agent, e.item.ID.Short())
}

func (b *backlog) mayAddChild(tx *txn.Tx, parent *entry) error {
	if tx.Actor == nil || parent.item.AddedBy == tx.Actor.Agent {
		return nil
	}
	if own := b.workingOn(tx); own != nil && own.within(parent) {
		return nil
	}
	return wire.Deniedf("agent %q did not add item %s, and is not working on it or beneath it, so it may add no child",
		tx.Actor.Agent, parent.item.ID.Short())
}

// stepsRound refuses an agent's order, if it would step round something.
func stepsRound(tx *txn.Tx, item *wire.Item, what string) error {
	if tx.Actor == nil || what == "" {
		return nil
	}
	return wire.Deniedf("that would step round %s of item %s; ask an operator", what, item.ID.Short())
}

// Each of these names what an order would step round, or returns nothing.

func restoresHold(item *wire.Item) string {
	if item.Restored {
		return "a restore's hold"
	}
	return ""
}

func othersPause(item *wire.Item, agent wire.Agent) string {
	if item.Paused && item.PausedBy != agent {
		return "somebody else's pause"
	}
	return ""
}

// operatorsEnding takes an item that was cancelled because its parent failed or was skipped for an operator's too.
func operatorsEnding(item *wire.Item) string {
	switch gate := gates.Last(item); {
	case item.State == wire.ItemCancelled && item.CancelledBy == "":
		return "an operator's cancellation"
	case item.State == wire.ItemFailed && gate.State == wire.GateRejected &&
		items.Last(item).StartedAt.Before(gate.DecidedAt):
		return "an operator's rejection"
	}
	return restoresHold(item)
}

// othersGate is for an item that is to be done without passing its gates. An attempt's are its agent's.
func othersGate(item *wire.Item, agent wire.Agent) string {
	switch last := gates.Last(item); {
	case slices.ContainsFunc(item.Gates, func(gate wire.Gate) bool { return gate.State == wire.GateRejected }):
		return "an operator's rejection"
	case item.AddedBy != agent && item.Review:
		return "the review"
	case item.AddedBy != agent && gates.HoldsStart(item),
		last.Stage != wire.StageStart && last.State != "" && last.State != wire.GateApproved &&
			items.Last(item).Agent != agent:
		return "a gate"
	}
	return ""
}

// othersHold is for an item beneath which, or in whose place, something is to be done.
func (b *backlog) othersHold(e *entry, agent wire.Agent) string {
	item := e.item
	others := func(need wire.Prerequisite) bool { return items.SetterOf(item, need.ID) != agent }
	switch {
	case e.capped(item) && item.CappedBy != agent:
		return "the cap"
	case gates.HoldsStart(item) && item.AddedBy != agent:
		return "a gate"
	case slices.ContainsFunc(b.unmet(item), others):
		return "a prerequisite"
	}
	return othersPause(item, agent)
}

// maySkip refuses an agent to finish an item that somebody else is holding, or that has such an item beneath it.
func (b *backlog) maySkip(tx *txn.Tx, e *entry) error {
	if tx.Actor == nil {
		return nil
	}
	agent := tx.Actor.Agent
	for at := range e.parent().lineage() {
		if err := stepsRound(tx, at.item, b.othersHold(at, agent)); err != nil {
			return err
		}
	}
	for _, at := range slices.AppendSeq([]*entry{e}, e.undone()) {
		item := at.item
		what := []string{othersGate(item, agent), b.othersHold(at, agent), restoresHold(item)}
		if at == e || !item.WithParent {
			what = append(what, operatorsEnding(item))
		}
		if !item.Goal && b.policy(item.Queue).Paused {
			what = append(what, "the paused queue")
		}
		if err := stepsRound(tx, item, cmp.Or(what...)); err != nil {
			return err
		}
	}
	return nil
}

// othersLimit is for an edit that makes an item into next.
func (b *backlog) othersLimit(item, next *wire.Item, agent wire.Agent) string {
	dropped := func(from, kept []wire.ItemID) bool {
		return slices.ContainsFunc(from, func(id wire.ItemID) bool {
			return !slices.Contains(kept, id) && items.SetterOf(item, id) != agent
		})
	}
	lacks := func(lease wire.ItemLease) bool { return !slices.Contains(next.Leases, lease) }
	switch policy := b.policy(item.Queue); {
	case item.MaxSpend != 0 && item.CappedBy != agent && (next.MaxSpend == 0 || next.MaxSpend > item.MaxSpend):
		return "the cap"
	case dropped(item.After, next.After), dropped(item.AfterAny, items.Prerequisites(next)):
		return "a prerequisite"
	case item.AddedBy != agent && slices.ContainsFunc(item.Leases, lacks):
		return "a lease"
	case next.Queue != item.Queue && (policy.Paused || policy.MaxRunning > 0):
		return "the paused or capped queue"
	}
	return ""
}
