//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// fanin works 500 items, and 100 that each come after all of them. Only the 100 are scaled,
// since 500 is the most that an item may wait for. There is one worker, so that
// completions cannot share the cost of telling their dependants.
func fanin(ctx context.Context, m *musterSystem) ([]figure, error) {
	const prerequisites = 500
	dependants := scaled(100)
	specs := slices.Repeat([]wire.ItemSpec{{Title: itemTitle}}, prerequisites)
	added, err := m.client.AddItems(ctx, wire.Order{}, specs...)
	if err != nil {
		return nil, err
	}
	dependant := wire.AdminAddRequest{ItemSpec: wire.ItemSpec{Title: itemTitle}}
	for _, id := range added.IDs {
		dependant.After = append(dependant.After, wire.ItemRef(id))
	}
	for range dependants {
		if _, err := m.client.AddItem(ctx, dependant); err != nil {
			return nil, err
		}
	}
	status, err := m.client.Status(ctx)
	if err != nil {
		return nil, err
	}
	if status.Work.Waiting != dependants {
		return nil, fmt.Errorf("%d items wait, not %d", status.Work.Waiting, dependants)
	}
	rate, err := workOff(ctx, m, 1, prerequisites+dependants, addNothing)
	if err != nil {
		return nil, err
	}
	used, err := footprint(m.running)
	return append([]figure{{"completions per second", rate}}, used...), err
}
