package work

import (
	"fmt"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// fanIn adds so many items without keys, and then each of the dependants after them all.
func (f *fleet) fanIn(count int, dependants ...string) []wire.ItemID {
	f.T.Helper()
	ids := rig.Must(f.AddItems(f.Ctx, wire.Order{}, specs(count, 0)...))(f.T).IDs
	var after []wire.ItemRef
	for _, id := range ids {
		after = append(after, wire.ItemRef(id))
	}
	for _, name := range dependants {
		f.add(spec(name, after...))
	}
	return ids
}

func (f *fleet) finish(s *muster.Session, count int) {
	f.T.Helper()
	for range count {
		rig.Must(f.take(s).Complete(f.Ctx, ""))(f.T)
	}
}

func TestOnlyAnItemWithFewPrerequisitesIsWrittenAsEachIsDone(t *testing.T) {
	t.Parallel()
	for count, updates := range map[int]int{16: 15, 17: 0} {
		t.Run(fmt.Sprint(count), func(t *testing.T) {
			f := start(t)
			f.fanIn(count, "last")
			f.finish(f.Session("alice"), count)
			want(f, "last", wire.ItemReady)
			rig.SameJSON(t, "updates", f.count(wire.FactWorkUpdated), updates)
		})
	}
}

func TestEveryReplyShowsExactNeedsOfAnItemWithManyPrerequisites(t *testing.T) {
	f := start(t)
	ids, alice := f.fanIn(20, "last"), f.Session("alice")
	f.finish(alice, 3)
	detail := f.Show("last")
	rig.SameJSON(t, "shown", detail.Item.Needs, ids[3:])
	rig.SameJSON(t, "shown with states", len(detail.Needs), 17)
	rig.Says(t, detail.Item.Why, ids[3].Short(), "16 more")
	listed := rig.Must(f.Items(f.Ctx, wire.ItemsRequest{WaitingFor: wire.ForPrerequisites}))(t).Items[0]
	rig.SameJSON(t, "listed", listed, detail.Item)
	rig.SameJSON(t, "added again", f.add(spec("last")).Needs, ids[3:])
	rig.SameJSON(t, "cancelled", rig.Must(f.CancelItem(f.Ctx, about("last")))(t).Needs, ids[3:])
	f.finish(alice, 3)
	rig.SameJSON(t, "retried", rig.Must(f.RetryItem(f.Ctx, about("last")))(t).Needs, ids[6:])
	f.finish(alice, 3)
	f.FailOver(wire.ServiceWork)
	rig.SameJSON(t, "after a failover", f.Show("last").Item.Needs, ids[9:])
	f.finish(alice, 10)
	want(f, "last", wire.ForPrerequisites)
	f.finish(alice, 1)
	want(f, "last", wire.ItemReady)
}

func TestDonePrerequisiteAgesOutOnlyOnceNoUnfinishedItemHasItAsAnInput(t *testing.T) {
	f := start(t)
	ids := f.fanIn(20, "one", "two")
	f.finish(f.Session("alice"), 5)
	f.Clock.Step(8 * 24 * time.Hour)
	want(f, wire.ItemRef(ids[0]), wire.ItemDone)

	f.cancel("one", "two")
	rig.Until(t, "the done items are forgotten", func() bool { return f.counts().Done == 0 })
	rig.SameJSON(t, "needs", f.Show("two").Item.Needs, ids[5:])
}
