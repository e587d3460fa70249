//go:build unix

package sdk

import (
	"slices"
	"strconv"
	"testing"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestImportWhoseFactsOutweighAFeedDoesNotCostWorkItsRole(t *testing.T) {
	rig.Long(t, "it stores 150 MB")
	mesh := mustertest.Start(t)
	client, ctx := mesh.Client(t), t.Context()
	var specs []wire.ItemSpec
	var after []wire.ItemRef
	for i := range wire.MaxPrerequisites {
		key := strconv.Itoa(i)
		specs, after = append(specs, wire.ItemSpec{Title: key, Key: key}), append(after, wire.ItemRef(key))
	}
	specs = append(specs, slices.Repeat([]wire.ItemSpec{{Title: "late", After: after}}, 3800)...)
	fence := func() wire.Fence {
		rig.Must(client.Budgets(ctx, wire.BudgetsRequest{}))(t) // Only a holder answers.
		return rig.Must(client.Status(ctx))(t).Roles[wire.ServiceWork].Fence
	}
	before := fence()
	rig.Must(client.AddItems(ctx, wire.Order{}, specs...))(t)
	rig.Same(t, "the fence of work", fence(), before)
}
