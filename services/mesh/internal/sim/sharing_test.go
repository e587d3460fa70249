package sim

import "github.com/muster/muster/pkg/wire"

// sharers is the team, with leases of every kind, which its orders also edit.
var sharers = func() cast {
	c := team
	c.name, c.shares = "sharers", true
	return c
}()

// lease draws a resource and a kind. Those of one pool are likelier to meet than any others.
func (c *client) lease() wire.ItemLease {
	if !c.cast.shares {
		return wire.ItemLease{Resource: pick(c.random, resources)}
	}
	if c.chance(3) {
		return wire.ItemLease{Resource: "gpu", Sharing: wire.Sharing{Slots: pick(c.random, []int{2, 2, 2, 2, 3})}}
	}
	kinds := []wire.Sharing{{}, {}, {Shared: true}, {Shared: true}, {Shared: true}, {Slots: 2}}
	return wire.ItemLease{Resource: pick(c.random, resources), Sharing: pick(c.random, kinds)}
}

// itemLeases draws those of one item.
func (c *client) itemLeases() (leases []wire.ItemLease) {
	for range c.random.IntN(3) {
		more := wire.ItemSpec{Title: "any", Leases: append(leases, c.lease())}
		if more.Check() == nil {
			leases = more.Leases
		}
	}
	return leases
}
