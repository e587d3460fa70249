//go:build linux || darwin

package worker

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// appendLine is the action. A file named for the item traps it once, before or
// after the append, where it stays until the test has killed its worker.
const appendLine = `trap_at() {
	if [ -e "$1/$MUSTER_ITEM" ]; then mv "$1/$MUSTER_ITEM" "trapped/$MUSTER_AGENT.$MUSTER_ITEM"; exec sleep 600; fi
}
trap_at before; echo "$MUSTER_ITEM" >> lines; trap_at after; echo appended`

// The workers' scripts.
const (
	withReadback = `exec muster effect append --readback 'grep -qx "$MUSTER_ITEM" lines && echo read back' ` +
		`-- sh append.sh`
	noReadback = `exec muster effect append -- sh append.sh`
	noEffect   = `exec sh append.sh`
)

// ordeal is a run of items through workers that are killed and started again.
type ordeal struct {
	script                string
	items, workers, kills int
	// before and after are how many items have their worker killed just there.
	before, after int
	restartMesh   bool
}

// outcome is what an ordeal left.
type outcome struct {
	*workdir
	items         []wire.Item
	lines         []string
	before, after []wire.ItemID
}

func TestEveryItemAppendsExactlyOneLineThroughKillsAndARestart(t *testing.T) {
	rig.Long(t, "it starts thousands of processes")
	o := ordeal{script: withReadback, items: 200, workers: 4, kills: 12, before: 4, after: 8, restartMesh: true}.run(t)
	rig.Same(t, "items", len(o.items), 200)
	if faults := o.faults(); len(faults) > 0 {
		t.Fatal(strings.Join(faults, "\n"))
	}
	for _, id := range o.after {
		rig.Same(t, "the receipt of an append whose worker died before it",
			o.Show(wire.ItemRef(id)).Effects[0].Receipt, "read back")
	}
	for _, id := range o.before {
		if effect := o.Show(wire.ItemRef(id)).Effects[0]; effect.Attempt < 2 {
			t.Errorf("an append whose worker died first was not begun again: %+v", effect)
		}
	}
	lost := 0
	for _, item := range o.items {
		lost += item.Crashes
	}
	t.Logf("%d attempts died with their workers", lost)
}

func TestWithoutTheEffectAKilledWorkersLineIsAppendedTwice(t *testing.T) {
	o := ordeal{script: noEffect, items: 3, workers: 1, after: 1}.run(t)
	rig.HasLine(t, strings.Join(o.faults(), "\n"), string(o.after[0]), "has 2 lines")
}

func TestWithoutTheReadbackAKilledWorkersItemStopsRatherThanRepeat(t *testing.T) {
	rig.Long(t, "it takes seconds, with real workers")
	o := ordeal{script: noReadback, items: 3, workers: 1, after: 1}.run(t)
	rig.HasLine(t, strings.Join(o.faults(), "\n"), string(o.after[0]), "is failed")
	rig.Same(t, "lines", len(o.lines), 3)
}

func TestTheCheckFindsAMissingLineAStrayOneAndAnEmptyRun(t *testing.T) {
	doctored := outcome{items: []wire.Item{{ID: "a", State: wire.ItemDone}}, lines: []string{"b"}}
	rig.Same(t, "faults", strings.Join(doctored.faults(), "; "), "item a has 0 lines; line b is no item's")
	rig.Same(t, "faults", strings.Join(outcome{}.faults(), "; "), "there are no items")
}

// faults lists whatever keeps every item from being done with exactly one line.
func (o outcome) faults() (faults []string) {
	if len(o.items) == 0 {
		return []string{"there are no items"}
	}
	lines := map[wire.ItemID]int{}
	for _, line := range o.lines {
		lines[wire.ItemID(line)]++
	}
	for _, item := range o.items {
		if item.State != wire.ItemDone {
			faults = append(faults, fmt.Sprintf("item %s is %s: %s", item.ID, course(item), item.Why))
		}
		if lines[item.ID] != 1 {
			faults = append(faults, fmt.Sprintf("item %s has %d lines", item.ID, lines[item.ID]))
		}
		delete(lines, item.ID)
	}
	for line := range lines {
		faults = append(faults, fmt.Sprintf("line %s is no item's", line))
	}
	return faults
}

// run takes its seed from MUSTER_SEED. That decides whom to kill and after how many lines; timing decides the rest.
func (plan ordeal) run(t *testing.T) outcome {
	t.Parallel()
	mesh := rig.StartUp(t, "--interval", interval.String(), "--missed-beats", "10")
	f := &workdir{Fleet: mesh.Fleet(), dir: t.TempDir()}
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("MUSTER_SEED"), "1"), 10, 64)
	rig.Check(t, err)
	random := rand.New(rand.NewPCG(seed, 0))

	f.write("append.sh", appendLine)
	f.write("items", strings.Repeat(`{"title":"append a line"}`+"\n", plan.items))
	// One failure is too many: no fault here is the item's.
	ids := strings.Fields(
		f.ok("mkdir before after trapped; touch lines; muster work add --file items --max-failures 1"))
	o := outcome{workdir: f}
	for i, n := range random.Perm(plan.items)[:plan.before+plan.after] {
		where, list := "after", &o.after
		if i < plan.before {
			where, list = "before", &o.before
		}
		*list = append(*list, wire.ItemID(ids[n]))
		f.write(where+"/"+ids[n], "")
	}
	kills := random.Perm(plan.items)[:plan.kills]
	slices.Sort(kills)

	var workers []*rig.Process
	for i := range plan.workers {
		workers = append(workers, f.serve(plan.script, "--agent", strconv.Itoa(i)))
	}
	for seen, giveUp := 0, time.Now().Add(rig.Patience); ; time.Sleep(10 * time.Millisecond) {
		lines := strings.Count(f.read("lines"), "\n")
		if lines > seen {
			seen, giveUp = lines, time.Now().Add(rig.Patience)
		}
		for _, i := range f.trapped() {
			restart(workers[i])
		}
		if len(kills) > 0 && lines >= kills[0] {
			kills = kills[1:]
			restart(workers[random.IntN(plan.workers)])
		}
		if plan.restartMesh && lines >= plan.items/2 {
			plan.restartMesh = false
			restart(mesh.Process)
		}
		if len(kills) == 0 && lines >= plan.items && f.finished() || time.Now().After(giveUp) {
			break
		}
	}
	for _, worker := range workers {
		worker.Kill()
	}
	o.items, o.lines = rig.Decode[wire.Items](t, f.ok("muster work ls --json")).Items, strings.Fields(f.read("lines"))
	return o
}

// restart is kill -9, and a new start.
func restart(process *rig.Process) {
	process.Kill()
	process.Start()
}

// trapped returns the workers whose commands have fallen into a trap since it was last asked.
func (f *workdir) trapped() (workers []int) {
	traps, err := os.ReadDir(filepath.Join(f.dir, "trapped"))
	rig.Check(f.T, err)
	for _, trap := range traps {
		agent, _, _ := strings.Cut(trap.Name(), ".")
		worker, err := strconv.Atoi(agent)
		rig.Check(f.T, cmp.Or(err, os.Remove(filepath.Join(f.dir, "trapped", trap.Name()))))
		workers = append(workers, worker)
	}
	return workers
}

func (f *workdir) finished() bool {
	ctx, cancel := context.WithTimeout(f.T.Context(), time.Second)
	defer cancel()
	left, err := f.Items(ctx, wire.ItemsRequest{
		States: []wire.ItemState{wire.ItemReady, wire.ItemRunning, wire.ItemWaiting},
	})
	return err == nil && len(left.Items) == 0
}
