package work

import (
	"fmt"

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

// becomes is the change from the entry's item to that one.
func (e *entry) becomes(item *wire.Item) ledger.Change {
	fact := arrivals[item.State]
	if item.State == e.item.State {
		fact = wire.FactWorkUpdated
	}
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
// it has failed for good.
func (b *backlog) conclude(tx *txn.Tx, e *entry, item *wire.Item, cost int64) (wire.ItemReply, error) {
	attempt := items.Last(item)
	if item.State == wire.ItemFailed {
		tx.Raise(role.Alarm{
			Kind: wire.AlarmWorkFailed, Agent: attempt.Agent, Session: attempt.Session, About: itemKey(item.ID),
			Detail: fmt.Sprintf("item %s, %q: %s", item.ID.Short(), wire.CutText(item.Title, 100), item.Result),
		})
	}
	charges := b.charge(tx, attempt.Agent, cost)
	if len(charges) > 0 {
		countAgainst(item, cost)
	}
	return commitItem(tx, e, item, charges...)
}

func commitItem(tx *txn.Tx, e *entry, item *wire.Item, with ...ledger.Change) (wire.ItemReply, error) {
	return wire.ItemReply{Item: *item}, tx.Commit(append([]ledger.Change{e.becomes(item)}, with...)...)
}
