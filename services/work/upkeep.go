package work

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/items"
)

// These are tended like keys, but are in no ledger.
const (
	keyAgeing  wire.Key = "ageing"
	keyUploads wire.Key = "uploads"
)

// Tend implements [txn.Rules]. A commit touches its keys again, so each call need take only one step.
func (b *backlog) Tend(tx *txn.Tx, key wire.Key) error {
	switch kind := key.Kind(); {
	case kind == wire.KindItem:
		next, err := b.tendItem(tx, wire.ItemID(strings.TrimPrefix(string(key), string(itemKey("")))))
		b.core.TendAt(key, next)
		return err
	case kind == wire.KindSpend:
		return b.tendSpend(tx, key)
	case kind == wire.KindBudget:
		b.tendBudget(tx, key)
	case key == keyIntake:
		return b.tendIntake(tx)
	case key == keyAgeing:
		return b.age(tx)
	case key == keyUploads:
		b.core.TendAt(key, b.uploads.Clear(tx.Now, b.stored))
	}
	return nil
}

// session reports whether one is live, and otherwise how it ended, if that is still known.
func (b *backlog) session(id wire.SessionID) (live bool, ending *wire.Session) {
	b.core.Read(func(state *ledger.State) { live, ending = state.Session(id) != nil, state.Endings.Get(id) })
	return live, ending
}

// sooner takes the zero time for never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// tendItem returns when to look at it again, if it changed nothing.
func (b *backlog) tendItem(tx *txn.Tx, id wire.ItemID) (next time.Time, err error) {
	e := b.entries[id]
	switch {
	case e == nil:
		return next, nil
	case e.item == nil: // Only a repair leaves parts without their item.
		return next, forget(tx, id, e)
	case b.intake.Life != b.life && !e.item.State.Finished() && !e.item.Restored:
		return next, b.holdRestored(tx, e)
	case e.item.State == wire.ItemRunning:
		next, err = b.tendAttempt(tx, e)
		if err != nil {
			return next, err
		}
	}
	if stranded := e.effects.Stranded(e.item.Current()); stranded != nil {
		unknown := *stranded
		unknown.State = wire.EffectUnknown
		return next, tx.Commit(effectChange(&unknown))
	}
	observe, err := b.tendMonitor(tx, e)
	if err != nil {
		return next, err
	}
	return sooner(sooner(next, observe), e.item.NotBefore), b.tendWait(tx, e)
}

func (b *backlog) holdRestored(tx *txn.Tx, e *entry) error {
	item := *b.exact(e)
	item.Restored = true
	if item.State == wire.ItemRunning {
		items.Stop(&item, wire.OutcomeLost, "the fleet was restored", tx.Now)
	}
	items.Schedule(&item, tx.Now)
	return tx.Commit(e.becomes(&item))
}

func (b *backlog) tendAttempt(tx *txn.Tx, e *entry) (next time.Time, err error) {
	attempt := e.item.Current()
	live, ending := b.session(attempt.Session)
	if live && (attempt.Deadline.IsZero() || tx.Now.Before(attempt.Deadline)) {
		return attempt.Deadline, nil
	}
	item, cost := *e.item, e.item.Cost
	if live {
		items.Fail(&item, wire.OutcomeTimedOut, fmt.Sprintf("it ran for its limit of %v", item.Timeout.Duration()),
			false, tx.Now)
	} else if !items.Lose(&item, ending, tx.Now) {
		cost = 0
	}
	_, err = b.conclude(tx, e, &item, cost)
	return next, err
}

// tendWait drops the obstacles that are gone, and puts a finished item in line to age out.
func (b *backlog) tendWait(tx *txn.Tx, e *entry) error {
	if e.item.State.Finished() {
		b.file(e)
	}
	if e.item.State != wire.ItemWaiting && len(e.item.Needs) == 0 {
		return nil
	}
	item := *b.exact(e)
	if item.Awaits == wire.ForEffect && e.effects.Settled() == nil {
		item.Awaits = ""
	}
	if item.State == wire.ItemWaiting {
		items.Schedule(&item, tx.Now)
	}
	if !b.needsAreDue(e) && item.Awaits == e.item.Awaits && item.NotBefore.Equal(e.item.NotBefore) {
		return nil
	}
	return tx.Commit(e.becomes(&item))
}

// tendIntake undoes half an import, from its last item back, and then notes that all is in order.
func (b *backlog) tendIntake(tx *txn.Tx) error {
	serial, last, found := b.byID.Last()
	switch {
	case b.intake.From != 0 && serial >= b.intake.From:
		b.core.Touch(keyIntake)
		return forget(tx, last.ID, b.entries[last.ID])
	case b.intake.From != 0 || found && b.intake.Life != b.life:
		return tx.CommitPart(b.markIntake(0)) // With no request in its batch, it cannot be undone out of order.
	}
	return nil
}

// forget removes the item last, so that whatever a crash leaves is forgotten again.
func forget(tx *txn.Tx, id wire.ItemID, e *entry) error {
	var parts []ledger.Change
	for _, key := range slices.Sorted(maps.Keys(e.spends)) {
		parts = append(parts, ledger.Change{Key: key, State: ledger.Of(e.spends[key])})
	}
	for _, effect := range e.effects.List() {
		parts = append(parts, effectChange(&effect))
	}
	if e.monitor != nil {
		parts = append(parts, monitorChange("", e.monitor))
	}
	if e.handoff != nil {
		parts = append(parts, handoffChange(e.handoff))
	}
	if e.bodySize > 0 {
		body, err := tx.Text(bodyKey(id)).Read()
		if err != nil {
			return err
		}
		parts = append(parts, bodyChange(&wire.ItemBody{Item: id, Body: body}))
	}
	if e.item != nil {
		parts = append(parts, e.becomes(e.item))
	}
	for _, part := range parts {
		err := tx.Commit(forgotten(part))
		if part.Key == bodyKey(id) && errors.Is(err, wire.CodeTooLarge) { // max_payload was lowered since.
			err = tx.Commit(forgotten(bodyChange(&wire.ItemBody{Item: id})))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
