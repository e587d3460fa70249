package sim

import (
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// mend does one thing that waits for a person. It goes by what the mesh says waits, so that a run in
// which something is stranded in silence does not finish.
func (c *client) mend() error {
	if !c.healed {
		c.idle(10) // Agents get their chance to step round what it would lift.
	}
	var repairs []func() error
	add := func(due bool, repair func() error) {
		if due {
			repairs = append(repairs, repair)
		}
	}
	policy := ledger.As[wire.QueuePolicy](c.head.Get(wire.KindQueue.Key(string(side))))
	add(policy != nil && policy.Paused, func() error {
		return c.tell(wire.WorkResume, &wire.PauseRequest{Order: c.order(), Queue: side})
	})
	add(c.replay.Stands(wire.AlarmSpendCapped, wire.KindBudget.Key("bob")), func() error {
		return c.tell(wire.BudgetSet, &wire.BudgetRequest{Order: c.order(), Agent: "bob", Remove: true})
	})
	open := c.items(unfinished)
	for _, item := range open {
		key := wire.KindItem.Key(string(item.ID))
		add(item.Paused, func() error { return c.command(resume, item, true) })
		add(c.replay.Stands(wire.AlarmGateWaiting, key), func() error {
			return c.tell(wire.WorkApprove, &wire.ApproveRequest{ItemOrder: c.about(item)})
		})
		add(c.replay.Stands(wire.AlarmSpendCapped, key), func() error {
			raise := wire.ItemChange{MaxSpend: new(2*item.MaxSpend + 4)}
			return c.tell(wire.WorkEdit, &wire.EditRequest{ItemOrder: c.about(item), ItemChange: raise})
		})
	}
	for _, item := range c.items(broken) {
		add(c.strands(item, open), func() error {
			return c.command(pick(c.random, []verb{retry, retry, skip}), item, true)
		})
	}
	if len(repairs) == 0 {
		return nil
	}
	return pick(c.random, repairs)()
}

// strands reports whether a person would know to repair a failed or cancelled item: it has no parent, an alarm
// says that an ancestor is stuck, or an item with another parent needs it.
func (c *client) strands(item *wire.Item, open []*wire.Item) bool {
	for up := itemIn(c.head, item.Parent); up != nil && unfinished(up); up = itemIn(c.head, up.Parent) {
		if c.replay.Stands(wire.AlarmGoalStuck, wire.KindItem.Key(string(up.ID))) {
			return true
		}
	}
	return item.Parent == "" || slices.ContainsFunc(open, func(other *wire.Item) bool {
		return other.Parent != item.Parent && slices.Contains(other.After, item.ID)
	})
}
