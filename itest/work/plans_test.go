package work

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestCycleIsRefusedAndNamed(t *testing.T) {
	f := start(t)
	f.goal(wire.ItemSpec{}, spec("step"))
	f.add(spec("later", "goal"))
	for named, plan := range map[string][]wire.ItemSpec{
		`"x" comes after "goal"; "goal" is the parent of "x"`:         {child("goal", "x", "goal")},
		`"goal" is the parent of "step"; "step" is the parent of "x"`: {child("step", "x", "goal")},
		`"x" comes after "later"; "later" comes after "goal"`:         {child("goal", "x", "later")},
		`"x" comes after "y"; "y" is a child of "x"`:                  {spec("x", "y"), child("x", "y")},
		`"x" is a child of "y"; "y" is a child of "x"`:                {child("y", "x"), child("x", "y")},
	} {
		refusal := rig.Refused(f.AddItems(f.Ctx, wire.Order{}, plan...))(t, muster.ErrInvalid)
		rig.Says(t, refusal.Message, "cycle", named)
		rig.SameJSON(t, "index", refusal.Index, new(0))
	}
	for _, ref := range []wire.ItemRef{"later", "goal", "step"} {
		change := wire.ItemChange{AfterAny: &[]wire.ItemRef{ref}}
		_, err := f.EditItem(f.Ctx, wire.EditRequest{ItemOrder: about("step"), ItemChange: change})
		rig.Says(t, rig.Refused(0, err)(t, muster.ErrInvalid).Message, "cycle")
	}
	rig.Same(t, "items", len(f.titles(wire.ItemsRequest{})), 3)
}

func TestPlanIsRefusedBeyondItsDepthOrWithAnothersKey(t *testing.T) {
	f := start(t)
	deep := []wire.ItemSpec{spec("0")}
	for i := range wire.MaxDepth + 1 {
		deep = append(deep, child(wire.ItemRef(fmt.Sprint(i)), fmt.Sprint(i+1)))
	}
	refusal := rig.Refused(f.AddItems(f.Ctx, wire.Order{}, deep...))(t, muster.ErrTooLarge)
	rig.SameJSON(t, "index", refusal.Index, new(wire.MaxDepth+1))
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, deep[:wire.MaxDepth+1]...))(t)
	rig.Same(t, "added again", rig.Must(f.AddItems(f.Ctx, wire.Order{}, deep[:3]...))(t).Existing, 3)

	plan := muster.Plan{Goal: &wire.ItemSpec{Title: "goal"}, Items: []wire.ItemSpec{spec("new"), spec("1")}}
	rig.SameJSON(t, "index", rig.Refused(f.ImportPlan(f.Ctx, wire.Order{}, plan))(t, muster.ErrConflict).Index, new(1))
	rig.Same(t, "items", len(f.titles(wire.ItemsRequest{})), wire.MaxDepth+1)
}

func TestGoalRefusesWhatOnlyAnAttemptCouldUse(t *testing.T) {
	f := start(t)
	for _, goal := range []wire.ItemSpec{{Title: "a", Delay: 1000}, {Title: "b", Stall: 1000}, leasing("c", "r")} {
		plan := wire.AdminImportRequest{Import: wire.Import{Goal: &goal, Items: []wire.ItemSpec{spec("step")}}}
		rig.Refused(rig.Ask[wire.ImportReply](f.Fleet, "", wire.AdminWorkImport, &plan))(t, muster.ErrInvalid)
	}
}

func TestInputsKeepToTheirSizeAndNeverLeaveOutAFailure(t *testing.T) {
	f := start(t)
	const children = 2000
	plan := []wire.ItemSpec{spec("lead")}
	for i := range children {
		plan = append(plan, child("lead", fmt.Sprint(i)))
	}
	plan[0].Queue, plan[children].Priority = "leads", 1
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, plan...))(t)
	alice := f.Session("alice")
	f.giveUp(alice, fmt.Sprint(children-1))
	for range 14 {
		rig.Must(f.take(alice).Complete(f.Ctx, strings.Repeat("x", wire.MaxResultBytes)))(t)
	}
	info := rig.Must(alice.Take(f.Ctx, "leads"))(t).Info()
	last := info.Inputs[len(info.Inputs)-1]
	rig.Says(t, last.Result, "it broke")
	rig.Same(t, "all are counted", len(info.Inputs)+info.InputsOmitted, children)
	rig.Same(t, "the first result", len(info.Inputs[0].Result), wire.MaxResultBytes)
	rig.Same(t, "a later one is said to be left out", info.Inputs[13].ResultOmitted, true)
	rig.Same(t, "they fit", len(rig.Encode(t, info.Inputs)) <= wire.MaxInputsBytes, true)
}

func TestEditChangesWhatItNamesAndLeavesAFailedItemFailed(t *testing.T) {
	f := start(t)
	alice := f.Session("alice")
	f.add(wire.ItemSpec{Title: "it", Key: "it", Body: "old"})
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, spec("x"), spec("y")))(t)
	f.giveUp(alice, "it")
	seen := f.Show("it").Item.ETag
	edited := f.edit("it", wire.ItemChange{Body: new("new"), Priority: new(3), After: &[]wire.ItemRef{"y"}})
	rig.Same(t, "state", edited.State, wire.ItemFailed)
	rig.Refused(f.RetryItem(f.Ctx, wire.ItemOrder{Item: "it", IfMatch: seen}))(t, muster.ErrConflict)
	rig.Same(t, "retried", rig.Must(f.RetryItem(f.Ctx, about("it")))(t).WaitingFor, wire.ForPrerequisites)
	f.edit("it", wire.ItemChange{After: &[]wire.ItemRef{}})
	a := f.takeKey(alice, "it")
	rig.Same(t, "body", a.Info().Item.Body, "new")

	f.edit("it", wire.ItemChange{Body: new(""), Queue: "other"})
	rig.Says(t, rig.Refused(f.SkipItem(f.Ctx, about("it")))(t, muster.ErrConflict).Message, "running")
	rig.Must(a.Complete(f.Ctx, ""))(t)
	rig.Same(t, "body", f.Show("it").Item.Body, "")
	rig.Is(t, edits(wire.ItemChange{Priority: new(1)})(f.Ctx, f.Client, "it"), muster.ErrConflict)
}

func TestNewBodyVoidsTheApprovalOfARunningItem(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{Gate: true})
	rig.Must(f.Approve(f.Ctx, wire.ApproveRequest{ItemOrder: about("it")}))(t)
	edited := f.edit("it", wire.ItemChange{Priority: new(1), Title: new("it")})
	rig.Same(t, "after a new priority", edited.State, wire.ItemReady)
	alice := f.Session("alice")
	a := f.take(alice)
	f.edit("it", wire.ItemChange{Body: new("and drop the database")})
	begin := &wire.BeginRequest{
		AttemptRequest: wire.AttemptRequest{Acting: acting(alice), Item: a.Item(), Fence: a.Fence()}, Key: "drop",
	}
	refusal := rig.Refused(rig.Ask[wire.EffectReply](f.Fleet, "alice", wire.EffectBegin, begin))(t, muster.ErrConflict)
	rig.Says(t, refusal.Message, "edited")
	rig.Check(t, a.Release(f.Ctx, ""))
	rig.Says(t, want(f, "it", wire.ForGate).Why, "approval to start")
}

func TestTreeHasEachItemOnceWithTheSumsBeneathIt(t *testing.T) {
	f := start(t)
	f.add(spec("loose"))
	f.cancel("loose")
	plan := []wire.ItemSpec{spec("a"), spec("b"), child("a", "a1")}
	for i := range wire.MaxListLimit {
		plan = append(plan, child("a", fmt.Sprint(i)))
	}
	f.goal(wire.ItemSpec{}, plan...)
	for i, key := range []string{"a", "b", "a1"} {
		a := f.takeKey(f.Session(wire.Agent("agent-"+key)), key)
		rig.Must(a.Spend(f.Ctx, "call", 1<<i))(t)
	}
	f.Clock.Step(time.Minute)
	first := rig.Must(f.Tree(f.Ctx, wire.TreeRequest{Item: "goal"}))(t)
	rest := rig.Must(f.Tree(f.Ctx, wire.TreeRequest{Item: "goal", Page: first.NextPage}))(t)
	all := slices.Concat(first.Items, rest.Items)
	var got []string
	for _, b := range append(all[:3:3], all[len(all)-1]) {
		got = append(got, fmt.Sprint(b.Key, " ", b.Depth, " ", b.Worker, " ", b.Spent, "/", b.TotalSpent, " ",
			b.TotalTime.Duration().Truncate(time.Minute)))
	}
	rig.Same(t, "rows", got,
		[]string{"goal 0  0/7 3m0s", "a 1 agent-a 1/5 2m0s", "a1 2 agent-a1 4/4 1m0s", "b 1 agent-b 2/2 1m0s"})
	totals := first.Totals
	rig.Same(t, "totals", []int{len(all), totals.Items, int(totals.Spent), totals.States[wire.ItemRunning]},
		[]int{len(plan) + 1, len(plan) + 1, 7, 3})
	rig.Same(t, "all items", rig.Must(f.Tree(f.Ctx, wire.TreeRequest{}))(t).Totals.Items, len(plan)+2)
}
