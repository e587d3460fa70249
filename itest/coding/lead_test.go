//go:build linux || darwin

package coding

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestAModelSplitsItsItemAndRepairsThePlan(t *testing.T) {
	t.Parallel()
	f := rig.Start(t)
	dir, _ := worktrees(t)
	lead, worker := startAgent(t, f.URL, dir).mcp("--agent lead"), startAgent(t, f.URL, dir).mcp("--agent worker")
	const take = `{"action":"take","queue":"steps","wait_seconds":45}`
	rig.Must(f.AddItem(f.Ctx, wire.AdminAddRequest{ItemSpec: wire.ItemSpec{Title: "Ship", Key: "ship"}}))(t)
	lead.call("work", `{"action":"take"}`, "Ship")
	lead.refused("work", `{"action":"add","items":[{"title":"a"},{"title":"b","after":["nothing"]}]}`, "items[1]")
	lead.refused("work", `{"action":"add","max_spend":5,"items":[{"title":"a"}]}`, "give a title for their goal")
	lead.call("work", `{"action":"add","parent":"ship","queue":"steps","items":[
		{"title":"Test","key":"test","after":["build"]},
		{"title":"Build","key":"build","files":["a.go"],"max_spend":9,"stall_seconds":60}]}`, "Added 2 of 2")
	lead.refused("lead", `{"action":"await","item":"build"}`, "wait, with children")
	lead.call("work", `{"action":"wait","children":true}`, "waiting for children")

	worker.call("work", take, "Build", "/a.go", "with fence", "cap of 9", "stalls after 1m")
	worker.call("leases", `{"action":"release"}`, "Released nothing")
	worker.refused("lead", `{"action":"cancel","item":"test"}`, "beyond your authority")
	worker.call("work", `{"action":"complete","text":"built 1.4"}`)
	rig.HasLine(t, worker.call("work", take, "build is done"), "Result", "built 1.4")
	worker.call("work", `{"action":"fail","final":true,"text":"flaky"}`)

	lead.call("work", `{"action":"take","wait_seconds":45}`, "test is failed", "flaky", "built 1.4")
	lead.call("lead", `{"action":"tree","item":"ship"}`, "├─ Test: ", "Total: 3 items")
	lead.call("lead", `{"action":"edit","item":"test","text":"Try twice","after":[],"assignee":"worker"}`, "failed")
	edited := f.Show("test").Item
	rig.Same(t, "the item", fmt.Sprintln(edited.Body, edited.After, edited.Assignee), "Try twice [] worker\n")
	for _, step := range [][2]string{
		{"retry", "ready"}, {"pause", "paused"}, {"resume", "ready"}, {"cancel", "cancelled"}, {"skip", "skipped"},
	} {
		lead.call("lead", fmt.Sprintf(`{"action":%q,"item":"test"}`, step[0]), step[1])
	}
	worker.call("lead", `{"action":"await","item":"ship"}`, "is running")
	lead.call("work", `{"action":"complete","text":"shipped"}`)
	worker.call("lead", `{"action":"await","item":"ship","wait_seconds":45}`, "is done", "shipped")
}

func TestAModelSeesAFailureAmongManyLongInputs(t *testing.T) {
	t.Parallel()
	f := rig.Start(t)
	s := startAgent(t, f.URL, t.TempDir()).mcp("--agent a")
	steps, keys := make([]string, 45), make([]string, 45)
	for i := range steps {
		keys[i] = fmt.Sprintf(`"k%d"`, i)
		steps[i] = fmt.Sprintf(`{"title":"step","key":%s}`, keys[i])
	}
	plan := fmt.Sprintf(`{"action":"add","title":"Goal","key":"goal","items":[%s,{"title":"Report","after_any":[%s]}]}`,
		strings.Join(steps, ","), strings.Join(keys, ","))
	s.call("work", plan, "Added goal", "46 of 46")
	s.call("work", plan, "nothing was added")
	worker := f.Session("w")
	for range 44 {
		rig.Must(rig.Must(worker.Take(f.Ctx, ""))(t).Complete(f.Ctx, strings.Repeat("x", 3000)))(t)
	}
	rig.Must(rig.Must(worker.Take(f.Ctx, ""))(t).GiveUp(f.Ctx, "no luck"))(t)
	s.call("work", `{"action":"take","wait_seconds":45}`, "k44 is failed", "no luck", "whole result", "5 more inputs")
}

func TestAModelStopsOnlyItsOwnDescendants(t *testing.T) {
	t.Parallel()
	f := rig.Start(t)
	s := startAgent(t, f.URL, t.TempDir()).mcp("--agent lead")
	child := rig.Open(t, f.Client, muster.SessionConfig{Agent: "child", Parent: awaitRoster(f, "idle")[0].ID})
	stranger := f.Session("stranger")
	for _, action := range []string{"retire", "kill"} {
		s.refused("lead", fmt.Sprintf(`{"action":%q,"session":%q}`, action, stranger.ID()), "does not descend")
		s.call("lead", fmt.Sprintf(`{"action":%q,"session":%q}`, action, child.ID().Short()), "of child")
	}
	rig.Same(t, "who ended it", f.AwaitEnding("child", wire.ReasonKilled).EndedBy, "lead")
	s.call("lead", `{"action":"signal","target":"ci/1","text":"passed"}`, "Signalled ci/1")
	rig.Same(t, "signals", len(f.Facts(wire.FactSignalSent)), 1)
}
