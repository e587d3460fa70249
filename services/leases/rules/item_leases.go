package rules

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// dispatch works out the leases that one commit grants and frees, as it starts and ends attempts. It tries each on
// the holdings, since the next depends on it, and must put those back before anything is committed.
type dispatch struct {
	*Decision
	changes []ledger.Change
	// current has the leases of each item whose leases the commit has changed so far.
	current map[wire.ItemID][]*lease
}

// leasedItem returns the item that a change stores, if that names resources. From another process it comes as JSON.
func leasedItem(change ledger.Change) *wire.Item {
	item := ledger.Is[wire.Item](change.State)
	raw := ledger.Is[json.RawMessage](change.State)
	if raw != nil && change.Key.Kind() == wire.KindItem && bytes.Contains(*raw, []byte(`"leases":`)) {
		_ = wire.Unmarshal(*raw, &item) // A commit with an unreadable state is refused when it is numbered.
	}
	if item == nil || len(item.Leases) == 0 {
		return nil
	}
	return item
}

// withItemLeases puts grants after each change that starts an attempt at an item with leases, and releases after
// each that ends one. The result must be the next facts. If a grant is not possible, it says why instead.
func (d *Decision) withItemLeases(changes []ledger.Change) ([]ledger.Change, *ledger.RefusedCommit) {
	if !slices.ContainsFunc(changes, func(change ledger.Change) bool { return leasedItem(change) != nil }) {
		return changes, nil
	}
	p := dispatch{Decision: d, current: map[wire.ItemID][]*lease{}}
	defer p.putBack()
	for _, change := range changes {
		p.changes = append(p.changes, change)
		switch item := leasedItem(change); {
		case item == nil:
		case item.Current() == nil:
			p.free(item.ID)
		case change.Type == wire.FactWorkTaken:
			if refused := p.grant(item); refused != nil {
				refused.Key = change.Key
				return nil, refused
			}
		}
	}
	return p.changes, nil
}

// HasLeases reports whether an attempt at the item holds any.
func (s *State) HasLeases(id wire.ItemID) bool { return len(s.itemLeases[id]) > 0 }

func (p *dispatch) leasesOf(id wire.ItemID) []*lease {
	if leases, changed := p.current[id]; changed {
		return leases
	}
	return p.itemLeases[id]
}

// free finds nothing if the session has ended, and none that was revoked.
func (p *dispatch) free(id wire.ItemID) {
	for _, l := range p.leasesOf(id) {
		p.held.remove(l)
		p.changes = append(p.changes, p.sessions[l.Session].releases(l))
	}
	p.current[id] = nil
}

func (p *dispatch) grant(item *wire.Item) *ledger.RefusedCommit {
	attempt, resources, wanted := item.Current(), item.Resources(), ledger.LeasesFor(item)
	holder := p.sessions[attempt.Session]
	inUse := slices.ContainsFunc(wanted, func(l wire.Lease) bool {
		return p.held.rival(l.Sharing, l.Resources, "") != nil
	})
	if holder == nil || p.restore != nil || p.unclaimed(attempt.Agent, resources) != nil || inUse {
		return &ledger.RefusedCommit{}
	}
	if refused := p.Awaited(item); refused != nil {
		return refused
	}
	for _, l := range wanted {
		l.Fence, l.Slot = p.n+1+wire.Fence(len(p.changes)), p.held.slotFor(l.Sharing, l.Resources[0])
		l.Agent, l.Session, l.GrantedAt = attempt.Agent, attempt.Session, p.Now
		l.Item, l.Attempt = item.ID, attempt.Fence
		granted := &lease{Lease: &l}
		p.held.add(granted)
		p.current[item.ID] = append(slices.Clip(p.leasesOf(item.ID)), granted)
		p.changes = append(p.changes,
			holder.did(ledger.Change{Type: wire.FactLeaseGranted, Key: leaseKey(&l), State: ledger.Of(&l)}))
	}
	return nil
}

// putBack leaves the holdings as the ledger has them. All go before any returns, since they may have one slot.
func (p *dispatch) putBack() {
	for _, leases := range p.current {
		for _, l := range leases {
			p.held.remove(l)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(p.current)) {
		for _, l := range p.itemLeases[id] {
			p.held.add(l)
		}
	}
}
