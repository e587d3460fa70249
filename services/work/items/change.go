package items

import (
	"cmp"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// Change applies all of an edit but its body and its prerequisites. The editor is empty for an operator.
func Change(item *wire.Item, c *wire.ItemChange, editor wire.Agent) {
	item.Edits++
	set(&item.Title, c.Title)
	set(&item.Priority, c.Priority)
	set(&item.Timeout, c.Timeout)
	set(&item.Stall, c.Stall)
	set(&item.MaxFailures, c.MaxFailures)
	set(&item.Backoff, c.Backoff)
	set(&item.Cost, c.Cost)
	item.Queue, item.Assignee = cmp.Or(c.Queue, item.Queue), cmp.Or(c.Assignee, item.Assignee)
	if c.Leases != nil {
		item.Leases = leasesOf(*c.Leases)
	}
	if c.Unassign {
		item.Assignee = ""
	}
	switch {
	case c.MaxSpend == nil:
	case *c.MaxSpend == 0:
		item.MaxSpend, item.CappedBy = 0, ""
	case editor == "" || item.MaxSpend == 0:
		item.MaxSpend, item.CappedBy = *c.MaxSpend, editor
	default: // Lowering another's cap must not make it the editor's to raise.
		item.MaxSpend = *c.MaxSpend
	}
}

func set[T any](field, to *T) {
	if to != nil {
		*field = *to
	}
}

// SetterOf returns the agent that gave an item one of its prerequisites, or nothing for an operator.
func SetterOf(item *wire.Item, prerequisite wire.ItemID) wire.Agent {
	for _, imposed := range item.Imposed {
		if slices.Contains(imposed.Prerequisites, prerequisite) {
			return imposed.Actor
		}
	}
	return item.AddedBy
}

// Attribute notes who set each of an edited item's prerequisites. Those that it did not have are the editor's, and so
// is one that an operator has made stricter.
func Attribute(item, before *wire.Item, editor wire.Agent) {
	had := Prerequisites(before)
	item.Imposed = nil
	for _, id := range Prerequisites(item) {
		setter := editor
		stricter := slices.Contains(item.After, id) && !slices.Contains(before.After, id)
		if slices.Contains(had, id) && (editor != "" || !stricter) {
			setter = SetterOf(before, id)
		}
		if setter == item.AddedBy {
			continue
		}
		at := slices.IndexFunc(item.Imposed, func(imposed wire.Imposition) bool { return imposed.Actor == setter })
		if at < 0 {
			at, item.Imposed = len(item.Imposed), append(item.Imposed, wire.Imposition{Actor: setter})
		}
		item.Imposed[at].Prerequisites = append(item.Imposed[at].Prerequisites, id)
	}
}
