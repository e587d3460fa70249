package check

import (
	"cmp"
	"fmt"

	"github.com/muster/muster/pkg/wire"
)

// ApprovalsAreForOneRevision checks W5: a gate is approved only by an operator who named the item's
// revision, and an item that has a gate acts and finishes only while it is at the approved revision.
func ApprovalsAreForOneRevision(e *Evidence) error {
	type order struct {
		item     wire.ItemID
		revision wire.Revision
	}
	ordered := map[order]bool{}
	for _, c := range e.Calls {
		if c.Endpoint == wire.WorkApprove && (c.OK() || c.InDoubt) {
			ordered[order{c.Item, c.Revision}] = true
		}
	}
	s, approved := newFleet(), map[wire.ItemID]bool{}
	voided := false
	for f := range s.replay(e) {
		if f.Type == wire.FactEffectBegun {
			item := s.items[f.Effect.Item]
			if item != nil && len(item.Gates) > 0 && !approved[item.ID] {
				return fmt.Errorf("fact %d begins an effect at revision %q without approval", f.N, item.Revision)
			}
		}
		if f.Item == nil || len(f.Item.Gates) == 0 || s.items[f.Item.ID] == nil {
			continue
		}
		item, before := f.Item, s.items[f.Item.ID]
		if item.Revision != before.Revision {
			voided = voided || approved[item.ID]
			approved[item.ID] = false
		}
		if lastGate(item).State == wire.GateApproved && lastGate(before).State != wire.GateApproved {
			if f.Agent != "" || !ordered[order{item.ID, item.Revision}] {
				return fmt.Errorf("fact %d approves revision %q, which no operator did", f.N, item.Revision)
			}
			approved[item.ID] = true
		}
		if item.State == wire.ItemDone && !approved[item.ID] {
			return fmt.Errorf("fact %d finishes item %s at revision %q without approval", f.N, item.ID, item.Revision)
		}
	}
	return cmp.Or(need(voided, "a change of revision after an approval"),
		need(e.anyCall(wire.WorkApprove, refusedAs(wire.CodeConflict)), "an approval of another revision"))
}
