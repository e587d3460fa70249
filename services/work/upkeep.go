package work

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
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
	next, err := b.tend(tx, key)
	b.core.TendAt(key, next)
	return err
}

// tend returns when to look at the key again.
func (b *backlog) tend(tx *txn.Tx, key wire.Key) (next time.Time, err error) {
	id := idOf(key)
	switch kind := key.Kind(); {
	case kind == wire.KindItem:
		next, err = b.tendItem(tx, wire.ItemID(id))
		if err != nil {
			return next, err
		}
		due, err := b.stand(tx, key, b.entries[wire.ItemID(id)].causes()...)
		return sooner(next, due), err
	case kind == kindFamily:
		return next, b.tendFamily(tx, b.entries[wire.ItemID(id)])
	case kind == wire.KindQueue:
		return b.tendQueue(tx, wire.Queue(id))
	case kind == wire.KindSpend:
		return b.tendSpend(tx, key)
	case kind == wire.KindBudget:
		return b.tendBudget(tx, wire.Agent(id))
	case kind == wire.KindSignal:
		return b.tendSignal(tx, key)
	case kind == wire.KindSession:
		return b.tendSession(tx, key)
	case kind == wire.KindSchedule:
		return b.tendSchedule(tx, wire.ScheduleName(id))
	case kind == wire.KindExpectation:
		return next, b.tendExpectation(tx, wire.Agent(id))
	case kind == wire.KindRemoval:
		return next, b.tendRemoval(tx, wire.ItemID(id))
	case key == keyReading:
		return next, b.tendReading(tx)
	case key == keyApply:
		return next, b.tendApply(tx)
	case kind == kindLine:
		b.stopYielding(key)
	case key == keyOutlook:
		b.assessAll()
	case key == keyPlaces:
		b.tendPlaces(tx.Now)
	case key == keyLeases:
		b.followLeases()
	case key == keyIntake:
		return next, b.tendIntake(tx)
	case key == keyAgeing:
		return b.age(tx)
	case key == keyUploads:
		return sooner(b.uploads.Clear(tx.Now, b.stored), b.declarations.Clear(tx.Now, b.stored)), nil
	}
	return next, nil
}

func idOf(key wire.Key) string {
	_, id, _ := strings.Cut(string(key), "/")
	return id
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
	case e.item == nil: // A repair may leave parts without their item, and half an import children.
		return next, forget(tx, id, e)
	case b.intake.Life != b.life && !e.item.State.Finished() && !e.item.Restored:
		return next, b.holdRestored(tx, e)
	}
	if err := cmp.Or(b.recordOutcome(tx, e.item), b.recordSuccess(tx, e.item)); err != nil {
		return next, err
	}
	b.tendBeneath(e)
	if item := b.followParent(e, tx.Now); item != nil {
		return next, tx.Commit(b.becomes(tx, e, item))
	}
	if e.item.State == wire.ItemRunning {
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
	return tx.Commit(b.becomes(tx, e, &item))
}

// tendAttempt ends one that may not go on.
func (b *backlog) tendAttempt(tx *txn.Tx, e *entry) (next time.Time, err error) {
	attempt := e.item.Current()
	live, ending := b.session(attempt.Session)
	stop, failure := b.capReached(e, attempt.Agent, tx.Now), ""
	switch {
	case !live || stop != "":
	case !attempt.Deadline.IsZero() && !tx.Now.Before(attempt.Deadline):
		failure = fmt.Sprintf("it ran for its limit of %s", units.Duration(e.item.Timeout.Duration()))
	case e.stalled == attempt.Fence:
		failure = fmt.Sprintf("it stalled, with no progress for %s", units.Duration(attempt.Stall.Duration()))
	case e.revoked == attempt.Fence:
		stop = "its lease was revoked"
	default:
		return attempt.Deadline, nil
	}
	item, cost := b.exact(e), e.item.Cost
	switch {
	case !live:
		if !items.Lose(item, ending, tx.Now) {
			cost = 0
		}
	case failure != "":
		items.Fail(item, wire.OutcomeTimedOut, failure, false, tx.Now)
	default:
		items.Stop(item, wire.OutcomeCancelled, stop, tx.Now)
		cost = 0
	}
	_, err = b.conclude(tx, e, item, cost, nil)
	return next, err
}

// tendWait has an item wait for what holds it now, and puts a finished one in line to age out.
func (b *backlog) tendWait(tx *txn.Tx, e *entry) error {
	old := e.item
	if old.State.Finished() {
		b.file(e.root())
	}
	held := old.State == wire.ItemReady && b.holds(e, old) != items.Holds{}
	if old.State != wire.ItemWaiting && len(old.Needs) == 0 && !held {
		return nil
	}
	item := b.exact(e)
	if item.Awaits == wire.ForEffect && e.effects.Settled() == nil {
		item.Awaits = ""
	}
	b.place(e, item, tx.Now)
	if !b.needsAreDue(e) && items.WaitsAlike(item, old) {
		return nil
	}
	return tx.Commit(b.becomes(tx, e, item))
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
		parts = append(parts, itemChange("", e.item))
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
