package leases

import (
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/overlap"
	"github.com/muster/muster/services/leases/rules"
)

// itemTurn is an item's turn in line. The line grants it nothing: later sessions wait until work has started it.
// It ends with any fact about the item, or when work withdraws it or has not asked for it for [role.PlaceLapse].
type itemTurn struct {
	id     wire.ItemID
	leases []wire.ItemLease
	// places has one for each lease of an attempt, all with one ticket. They have no session, and so do not wait for
	// those of other items, whose order is work's.
	places []*waiter
	asked  time.Time
}

func itemKey(id wire.ItemID) wire.Key { return wire.KindItem.Key(string(id)) }

// keepItems gives each item a turn, or renews the one that it has. It passes over one that is no longer ready.
func (l *line) keepItems(r *role.PlacesRequest) {
	for _, id := range r.Behind {
		l.dropItem(itemKey(id))
	}
	for _, id := range r.Items {
		var item *wire.Item
		l.t.Mirror.Read(func(state *ledger.State) {
			if e := state.Get(itemKey(id)); e != nil {
				item = ledger.As[wire.Item](e)
			}
		})
		if item == nil || item.State != wire.ItemReady || l.t.state.HasLeases(id) { // The mirror may be behind.
			continue
		}
		turn := l.turnOf(item)
		if turn == nil {
			l.dropItem(itemKey(id))
			turn = l.joinItem(item)
		}
		turn.asked = time.Now()
	}
}

// turnOf returns nil unless the item has a turn for the leases that it now names.
func (l *line) turnOf(item *wire.Item) *itemTurn {
	if turn := l.items[itemKey(item.ID)]; turn != nil && slices.Equal(turn.leases, item.Leases) {
		return turn
	}
	return nil
}

func (l *line) joinItem(item *wire.Item) *itemTurn {
	l.tickets++
	turn := &itemTurn{id: item.ID, leases: item.Leases}
	for _, lease := range ledger.LeasesFor(item) {
		r := &wire.AcquireRequest{Sharing: lease.Sharing}
		r.Resources = lease.Resources
		p := &waiter{ticket: l.tickets, request: r, item: turn}
		turn.places = append(turn.places, p)
		l.indexOf(r).Add(p, r.Resources...)
	}
	l.items[itemKey(item.ID)] = turn
	if len(l.queued) > 0 {
		for held := range l.t.state.Overlapping(item.Resources()) {
			l.letPass(held.Session)
		}
	}
	return turn
}

// dropItem ends the turn of the item with that key, if there is one.
func (l *line) dropItem(key wire.Key) {
	turn := l.items[key]
	if turn == nil {
		return
	}
	delete(l.items, key)
	for _, p := range turn.places {
		l.indexOf(p.request).RemoveOne(p, p.request.Resources...)
		l.t.later(func() { l.offer(p.request) })
	}
}

func (l *line) dropLapsedItems() {
	for key, turn := range l.items {
		if time.Since(turn.asked) > role.PlaceLapse {
			l.dropItem(key)
		}
	}
}

// aheadOfItem returns a session's place that the item must wait for, or nil.
func (l *line) aheadOfItem(turn *itemTurn) *waiter {
	for _, p := range turn.places {
		if ahead := l.ahead(p.request, p); ahead != nil {
			return ahead
		}
	}
	return nil
}

// heldFrom returns a refusal that names a lease in the item's way, or nil.
func (turn *itemTurn) heldFrom(d *rules.Decision) error {
	for _, p := range turn.places {
		if err := d.InUse(p.request); err != nil {
			return err
		}
	}
	return nil
}

// behindItem is [line.obstacle] for a request that comes after an item's place.
func (l *line) behindItem(d *rules.Decision, ahead *waiter) (unsure bool, _ error) {
	behind := wire.Errorf(wire.CodeHeld,
		"item %s waits for these resources, and is ahead in line", ahead.item.id.Short())
	cause := l.firstObstacle(d, ahead)
	if refusal, ok := errors.AsType[*wire.Error](cause); ok && refusal.Code == wire.CodeHeld {
		behind.Holder = refusal.Holder
	}
	return cause == nil, behind
}

// awaited returns nil unless a session's place is ahead of the item. One that has no turn is behind them all.
func (l *line) awaited(item *wire.Item) *ledger.RefusedCommit {
	if l.count == 0 {
		return nil
	}
	if turn := l.turnOf(item); turn != nil && l.aheadOfItem(turn) == nil {
		return nil
	}
	for path, places := range l.rivals(wire.Sharing{}, item.Resources()) {
		if slices.ContainsFunc(places, (*waiter).ofSession) {
			return l.refuseItem(item.ID, path)
		}
	}
	return nil
}

// refuseItem says all that sessions wait for, so that work need not find out each by a refusal.
func (l *line) refuseItem(id wire.ItemID, inItsWay wire.Resource) *ledger.RefusedCommit {
	refused, room := &ledger.RefusedCommit{Awaited: []wire.Resource{inItsWay}}, 32<<10
	for _, key := range slices.Sorted(maps.Keys(l.items)) {
		if turn := l.items[key]; turn.id != id && l.aheadOfItem(turn) == nil && len(refused.First) < role.MaxPlaces {
			refused.First = append(refused.First, turn.id)
			room -= len(turn.id) + len(`"",`)
		}
	}
	for path := range l.sessionPaths() {
		room -= wire.TextSize(path) + len(`"",`)
		if room < 0 {
			break
		}
		if path != inItsWay {
			refused.Awaited = append(refused.Awaited, path)
		}
	}
	return refused
}

// sessionPaths yields those that sessions have places for.
func (l *line) sessionPaths() iter.Seq[wire.Resource] {
	return func(yield func(wire.Resource) bool) {
		for _, index := range []*overlap.Index[*waiter]{&l.wanted, &l.reading} {
			for path := range index.Paths() {
				if slices.ContainsFunc(index.At(path), (*waiter).ofSession) && !yield(path) {
					return
				}
			}
		}
	}
}
