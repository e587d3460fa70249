package work

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func (f *fleet) remove(ref wire.ItemRef) wire.Removal {
	f.T.Helper()
	return rig.Must(f.RemoveItem(f.Ctx, about(ref)))(f.T)
}

// keeps wants a removal refused, in those words.
func (f *fleet) keeps(ref wire.ItemRef, words ...string) {
	f.T.Helper()
	rig.Says(f.T, rig.Refused(f.RemoveItem(f.Ctx, about(ref)))(f.T, wire.CodeConflict).Message, words...)
	f.Show(ref)
}

func TestRemovalForgetsAFamilyWithItsPartsAndKeysOnce(t *testing.T) {
	f := start(t)
	step := spec("step")
	step.Body = "in full"
	f.goal(wire.ItemSpec{}, step, spec("last", "step"))
	f.add(wire.ItemSpec{Title: "other", Queue: "other"})
	worker := f.Session("worker")
	f.do(worker, "step")
	f.do(worker, "last")
	goal := want(f, "goal", wire.ItemDone)

	order := wire.ItemOrder{Item: "goal", Order: wire.Order{Mutation: wire.Mutation{RequestID: "once"}}}
	removal := rig.Must(f.RemoveItem(f.Ctx, order))(t)
	rig.Same(t, "removal", removal, wire.Removal{Item: goal.ID, Key: "goal", Title: "goal", Descendants: 2})
	rig.Same(t, "what is left", f.titles(wire.ItemsRequest{}), []string{"other"})
	state := rig.Load(t, f.Store())
	rig.Same(t, "bodies and removals", state.Count(wire.KindBody)+state.Count(wire.KindRemoval), 0)

	again := f.add(spec("goal"))
	f.cancel("goal")
	f.Mesh.Restart(t)
	rig.Same(t, "a repeat", rig.Must(f.RemoveItem(f.Ctx, order))(t), removal)
	rig.Same(t, "the key's item", f.Show("goal").Item.ID, again.ID)
}

func TestRemovalTakesAnItemsOutput(t *testing.T) {
	f := start(t)
	a := printing(f.Fleet, "w", wire.ItemSpec{})
	rig.Must(a.Output().Write([]byte("hello")))(t)
	item := rig.Must(a.Complete(f.Ctx, ""))(t)
	rig.Same(t, "output", string(keptOutput(f.Fleet, item.ID)), "hello")
	f.remove(wire.ItemRef(item.ID))
	rig.Until(t, "the output is gone", func() bool { return outputStream(f.Fleet).State.Msgs == 0 })
}

func TestRemovalIsRefusedWhileAnythingNeedsTheItem(t *testing.T) {
	f := start(t)
	worker := f.Session("worker")
	f.goal(wire.ItemSpec{}, spec("first"), spec("second"))
	reader := f.add(spec("reader", "first"))
	f.keeps("first", "is ready", "muster work cancel")
	f.do(worker, "first")
	f.keeps("first", `"goal", which is unfinished`, "muster work tree")
	f.do(worker, "second")
	f.keeps("first", "only as a whole", "muster work rm "+f.Show("goal").Item.ID.Short())
	f.keeps("goal", `"reader" comes after "first"`, "muster work cancel "+reader.ID.Short())
	f.do(worker, "reader")
	f.remove("goal")

	f.add(spec("broken"))
	f.add(spec("behind", "broken"))
	f.add(wire.ItemSpec{Title: "report", Key: "report", AfterAny: []wire.ItemRef{"broken"}})
	f.giveUp(worker, "broken")
	f.keeps("broken", `"behind" comes after`)
	f.cancel("behind")
	f.keeps("broken", `"report" comes after`)
	f.do(worker, "report")
	f.keeps("broken", `"behind" would wait for "broken"`)
	f.remove("behind")
	f.remove("broken")
	rig.Same(t, "what is left", f.titles(wire.ItemsRequest{}), []string{"reader", "report"})
}

func TestFamiliesThatNeedEachOthersFailuresGoOnlyOnceOneNoLongerDoes(t *testing.T) {
	f := start(t)
	add := func(key string, parent wire.ItemRef, after ...wire.ItemRef) {
		f.add(wire.ItemSpec{Title: key, Key: key, Parent: parent, After: after})
	}
	add("a", "")
	add("b", "")
	add("a1", "a")
	add("b1", "b")
	add("a2", "a", "b1")
	add("b2", "b", "a1")
	f.cancel("a")
	f.cancel("b")
	f.keeps("a", `"b2" would wait for "a1"`, "muster work edit "+f.Show("b2").Item.ID.Short())
	f.keeps("b", `"a2" would wait for "b1"`)

	rig.Must(f.EditItem(f.Ctx, wire.EditRequest{
		ItemOrder: about("b2"), ItemChange: wire.ItemChange{After: &[]wire.ItemRef{}},
	}))(t)
	f.remove("a")
	rig.Must(f.RetryItem(f.Ctx, about("b")))(t)
	want(f, "b2", wire.ItemReady)
}

func TestWhatCameAfterARemovedItemThatWasDoneCanStillBeRetried(t *testing.T) {
	f := start(t)
	worker := f.Session("worker")
	f.add(spec("first"))
	f.add(spec("second", "first"))
	f.cancel("second")
	f.do(worker, "first")
	f.remove("first")
	f.Mesh.Restart(t)
	rig.Must(f.RetryItem(f.Ctx, about("second")))(t)
	f.do(worker, "second")
}

func TestRemovalWaitsForAnUnknownEffectBeneathToBeResolved(t *testing.T) {
	f := start(t)
	f.goal(wire.ItemSpec{}, spec("pay"))
	rig.Must(f.takeKey(f.Session("worker"), "pay").BeginEffect(f.Ctx, "charge", ""))(t)
	f.cancel("goal")
	f.keeps("goal", "charge", "muster work resolve")
	rig.Must(f.ResolveEffect(f.Ctx, wire.ResolveRequest{
		ItemOrder: about("pay"), Settlement: wire.Settlement{Key: "charge", State: wire.EffectAbsent},
	}))(t)
	f.remove("goal")
	rig.Same(t, "what is left", f.titles(wire.ItemsRequest{}), nil)
}

func TestNoRequestSeesHalfOfAFamilyThatTakesManyCommitsToRemove(t *testing.T) {
	f := start(t)
	var steps []wire.ItemSpec
	for i := range 30 {
		steps = append(steps, wire.ItemSpec{Title: fmt.Sprint("step ", i), Body: strings.Repeat("x", 30<<10)})
	}
	f.goal(wire.ItemSpec{}, steps...)
	f.cancel("goal")
	rig.Same(t, "descendants", f.remove("goal").Descendants, 30)
	rig.Same(t, "what is left", f.titles(wire.ItemsRequest{}), nil)
}

func TestScheduleNeitherRepeatsATimeNorOverlapsBecauseItsItemWasRemoved(t *testing.T) {
	f := start(t)
	timing := hourly
	timing.Overlap = wire.OverlapQueue
	next := f.setSchedule(schedule("tests", timing)).Next
	run := func(i int) wire.ItemRef { return wire.ItemRef(keyAt("tests", next[i])) }
	f.Clock.Step(time.Hour)
	f.schedules()
	f.do(f.Session("worker"), string(run(0)))
	f.remove(run(0))
	f.Mesh.Restart(t)
	rig.Same(t, "the last outcome", f.schedules()[0].Last.Outcome, wire.ItemDone)
	rig.Same(t, "items ever added", f.count(wire.FactWorkAdded), 1)

	for range 2 {
		f.Clock.Step(time.Hour)
		f.schedules()
	}
	f.cancel(run(2))
	f.keeps(run(2), "an earlier run of schedule tests")
	f.cancel(run(1))
	f.remove(run(2))
}
