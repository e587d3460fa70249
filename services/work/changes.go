package work

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/items"
)

func itemKey(id wire.ItemID) wire.Key { return wire.KindItem.Key(string(id)) }

var arrivals = map[wire.ItemState]wire.FactType{
	wire.ItemReady: wire.FactWorkReady, wire.ItemRunning: wire.FactWorkTaken, wire.ItemWaiting: wire.FactWorkWaiting,
	wire.ItemDone: wire.FactWorkDone, wire.ItemFailed: wire.FactWorkFailed, wire.ItemCancelled: wire.FactWorkCancelled,
}

// becomes is the change from the entry's item to that one, which must be the next commit's. Unless it is running or
// finished, it first has the item wait for whatever holds it.
func (b *backlog) becomes(tx *txn.Tx, e *entry, item *wire.Item) ledger.Change {
	b.place(e, item, tx.Now)
	fact := wire.FactWorkUpdated
	if item.State != e.item.State {
		fact = arrivals[item.State]
		if len(item.Leases) > 0 && (item.State == wire.ItemRunning || e.item.State == wire.ItemRunning) {
			reserveLease(tx, item)
		}
	}
	return itemChange(fact, item)
}

func itemChange(fact wire.FactType, item *wire.Item) ledger.Change {
	return ledger.Change{Type: fact, Key: itemKey(item.ID), State: ledger.Of(item)}
}

func bodyKey(id wire.ItemID) wire.Key { return wire.KindBody.Key(string(id)) }

func bodyChange(body *wire.ItemBody) ledger.Change {
	return ledger.Change{Type: wire.FactWorkDescribed, Key: bodyKey(body.Item), State: ledger.Of(body)}
}

// body reads that of the entry's item.
func (e *entry) body(tx *txn.Tx) (string, error) {
	if e.bodySize == 0 {
		return "", nil
	}
	return tx.Text(bodyKey(e.item.ID)).Read()
}

func handoffChange(handoff *wire.Handoff) ledger.Change {
	return ledger.Change{
		Type: wire.FactWorkNoted, Key: wire.KindHandoff.Key(string(handoff.Item)), State: ledger.Of(handoff),
	}
}

var settlements = map[wire.EffectState]wire.FactType{
	wire.EffectOpen: wire.FactEffectBegun, wire.EffectCommitted: wire.FactEffectCommitted,
	wire.EffectAbsent: wire.FactEffectAbsent, wire.EffectUnknown: wire.FactEffectUnknown,
}

func effectChange(effect *wire.Effect) ledger.Change {
	return ledger.Change{
		Type: settlements[effect.State], Key: wire.KindEffect.Key(string(effect.Item) + "/" + effect.Key),
		State: ledger.Of(effect),
	}
}

func monitorChange(fact wire.FactType, monitor *wire.Monitor) ledger.Change {
	return ledger.Change{Type: fact, Key: wire.KindMonitor.Key(string(monitor.Item)), State: ledger.Of(monitor)}
}

func forgotten(change ledger.Change) ledger.Change {
	change.Type, change.Removed = wire.FactWorkForgotten, true
	return change
}

// conclude commits an item whose attempt has just ended, with that attempt's cost and the alarm if
// it has failed for good. The exit code is nil unless a command failed.
func (b *backlog) conclude(tx *txn.Tx, e *entry, item *wire.Item, cost int64, exitCode *int) (wire.ItemReply, error) {
	attempt := items.Last(item)
	if item.State == wire.ItemFailed {
		alarm := role.Alarm{
			Kind: wire.AlarmWorkFailed, Agent: attempt.Agent, Session: attempt.Session, About: itemKey(item.ID),
			Detail: items.Label(item) + ": " + item.Result,
		}
		if b.upgraded() {
			alarm.ExitCode = exitCode
		}
		tx.Raise(alarm)
	}
	charges := b.charge(tx, attempt.Agent, cost)
	if len(charges) > 0 {
		countAgainst(item, cost)
	}
	return b.commitItem(tx, e, item, charges...)
}

func (b *backlog) commitItem(tx *txn.Tx, e *entry, item *wire.Item, with ...ledger.Change) (wire.ItemReply, error) {
	err := tx.Commit(append([]ledger.Change{b.becomes(tx, e, item)}, with...)...)
	return wire.ItemReply{Item: *item}, err
}
