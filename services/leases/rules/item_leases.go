package rules

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/overlap"
)

// dispatch works out the leases that one commit grants and frees, as it starts and ends attempts.
type dispatch struct {
	*Decision
	changes []ledger.Change
	// granted has the leases that the commit has granted and not freed, and freed the older ones that it has freed.
	granted map[wire.ItemID]*wire.Lease
	taken   overlap.Index[*wire.Lease]
	freed   map[wire.Fence]bool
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

// withItemLeases puts a grant after each change that starts an attempt at an item with leases, and a release after
// each that ends one. The result must be the next facts. If a grant is not possible, it says why instead.
func (d *Decision) withItemLeases(changes []ledger.Change) ([]ledger.Change, *ledger.RefusedCommit) {
	if !slices.ContainsFunc(changes, func(change ledger.Change) bool { return leasedItem(change) != nil }) {
		return changes, nil
	}
	p := dispatch{Decision: d, granted: map[wire.ItemID]*wire.Lease{}, freed: map[wire.Fence]bool{}}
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

// free finds nothing if the session has ended, or the lease was revoked.
func (p *dispatch) free(id wire.ItemID) {
	held := p.granted[id]
	if held != nil {
		delete(p.granted, id)
		p.taken.Remove(held, held.Resources...)
	} else if old := p.itemLeases[id]; old != nil && !p.freed[old.Fence] {
		held, p.freed[old.Fence] = old.Lease, true
	} else {
		return
	}
	p.changes = append(p.changes, p.sessions[held.Session].releases(&lease{Lease: held}))
}

func (p *dispatch) grant(item *wire.Item) *ledger.RefusedCommit {
	attempt, resources := item.Current(), item.Resources()
	holder := p.sessions[attempt.Session]
	if holder == nil || p.restore != nil || p.unclaimed(attempt.Agent, resources) != nil || p.inUse(resources) {
		return &ledger.RefusedCommit{}
	}
	if awaited := p.Awaited(resources); awaited != nil {
		return &ledger.RefusedCommit{Awaited: awaited}
	}
	granted := &wire.Lease{
		Fence: p.n + 1 + wire.Fence(len(p.changes)), Resources: resources, Agent: attempt.Agent,
		Session: attempt.Session, GrantedAt: p.Now, Item: item.ID, Attempt: attempt.Fence,
	}
	p.granted[item.ID] = granted
	p.taken.Add(granted, resources...)
	p.changes = append(p.changes,
		holder.did(ledger.Change{Type: wire.FactLeaseGranted, Key: leaseKey(granted), State: ledger.Of(granted)}))
	return nil
}

func (p *dispatch) inUse(resources []wire.Resource) bool {
	for range p.taken.Overlapping(resources...) {
		return true
	}
	for l := range p.held.Overlapping(resources...) {
		if !p.freed[l.Fence] {
			return true
		}
	}
	return false
}
