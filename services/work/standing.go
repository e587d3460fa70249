package work

import (
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

// kindStanding has a key for each alarm that has been raised and not cleared, so that no holder raises it again.
var kindStanding = ledger.Private[role.Alarm]("standing")

const (
	factStandingNoted     wire.FactType = "standing.noted"
	factStandingForgotten wire.FactType = "standing.forgotten"
)

// standing follows the alarms that stand until their cause is gone.
type standing struct {
	patience time.Duration
	raised   map[wire.Key]map[wire.AlarmKind]*role.Alarm
	// unraised has the keys with a cause whose alarm is still to come.
	unraised map[wire.Key]struct{}
}

// cause is something that waits for a person. Its alarm is due after the fleet's patience, or at once if since is zero.
type cause struct {
	role.Alarm
	since time.Time
}

func standingChange(alarm role.Alarm, cleared bool) ledger.Change {
	change := ledger.Change{
		Type: factStandingNoted, Key: kindStanding.Key(string(alarm.Kind) + "/" + string(alarm.About)),
		State: ledger.Of(&alarm), Removed: cleared,
	}
	if cleared {
		change.Type = factStandingForgotten
	}
	return change
}

// stand raises an alarm for each cause that is due, and clears each other one about that key. It returns when
// the next is due. An older leases knows no such alarms, so they wait for a newer.
func (b *backlog) stand(tx *txn.Tx, about wire.Key, causes ...cause) (next time.Time, _ error) {
	if len(causes) == 0 && len(b.raised)+len(b.unraised) == 0 {
		return next, nil
	}
	delete(b.unraised, about)
	if !b.upgraded() {
		b.unraised = upsert(b.unraised, about, struct{}{}, len(causes)+len(b.raised[about]) > 0)
		return next, nil
	}
	var due []role.Alarm
	for _, kind := range slices.Sorted(maps.Keys(b.raised[about])) {
		if !slices.ContainsFunc(causes, func(c cause) bool { return c.Kind == kind }) {
			cleared := *b.raised[about][kind]
			cleared.Cleared = true
			due = append(due, cleared)
		}
	}
	for _, c := range causes {
		switch at := c.since.Add(b.patience); {
		case b.raised[about][c.Kind] != nil:
		case tx.Now.Before(at):
			next, b.unraised = sooner(next, at), upsert(b.unraised, about, struct{}{}, true)
		default:
			c.About, c.At, c.Detail = about, tx.Now, wire.CutText(c.Detail, role.MaxDetailBytes)
			due = append(due, c.Alarm)
		}
	}
	for _, alarm := range due {
		tx.Raise(alarm)
		if err := tx.Commit(standingChange(alarm, alarm.Cleared)); err != nil {
			return next, err
		}
	}
	return next, nil
}

// touchUnraised follows a change of the patience, or of leases.
func (b *backlog) touchUnraised() {
	for _, key := range slices.Sorted(maps.Keys(b.unraised)) {
		b.touchAbout(key)
	}
}

// touchAbout has an alarm's subject tended, in the turn that it always takes.
func (b *backlog) touchAbout(key wire.Key) {
	if kind := key.Kind(); kind == wire.KindSchedule || kind == wire.KindExpectation {
		b.core.TouchLast(key)
	} else {
		b.core.Touch(key)
	}
}
