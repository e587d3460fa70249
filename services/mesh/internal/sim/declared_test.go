package sim

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// order gives an operator's request to the holder of work. The answer is there once it has come.
func order[Reply, Request any](w *world, endpoint wire.Endpoint, request Request) *Reply {
	body, err := wire.Marshal(&request)
	mustBeNil(err)
	reply := new(Reply)
	w.holders[wire.ServiceWork].receive(endpoint, "", body, replier(func(body []byte, refusal error) {
		mustBeNil(refusal)
		mustBeNil(wire.Unmarshal(body, reply))
	}))
	return reply
}

// crashAfter has the holder of work store at most so many commits, and replaces it.
func (w *world) crashAfter(commits int) (cutShort bool) {
	h := w.holders[wire.ServiceWork]
	mustBeNil(h.decide())
	for ; commits > 0 && h.call != nil; commits-- {
		mustBeNil(h.hear(w.serve(h.call)))
		mustBeNil(h.decide())
	}
	w.grant(wire.ServiceWork)
	return h.call != nil
}

// declaration has entries of every kind from a number on, which take several commits.
func declaration(from int, flavour string) wire.Declaration {
	d, members := wire.Declaration{Owner: "shop"}, []wire.Agent{wire.Agent(flavour)}
	for i := from; i < from+220; i++ {
		name := fmt.Sprint("n", i)
		item := wire.ItemSpec{Title: strings.Repeat(flavour, 150)}
		template := wire.Template{Name: wire.ScheduleName(name), Item: item}
		d.Entries = append(d.Entries,
			wire.Declared{Schedule: &wire.ScheduleSpec{Template: template, Timing: wire.Timing{Cron: "@yearly"}}},
			wire.Declared{Queue: &wire.QueueSpec{Name: wire.Queue(name), MaxRunning: len(flavour)}},
			wire.Declared{Expectation: &wire.ExpectationSpec{Agent: wire.Agent(name), Live: len(flavour)}},
			wire.Declared{Budget: &wire.BudgetSpec{Agent: wire.Agent(name), Units: int64(len(flavour))}},
			wire.Declared{Channel: &wire.ChannelSpec{Name: wire.Channel(name), Members: members}})
	}
	return d
}

func TestApplyIsAllOrNoneWhereverItsHolderAndTheNextDie(t *testing.T) {
	t.Parallel()
	before, after, undone := declaration(0, "old"), declaration(100, "newer"), 0
	for commits, cutShort := 1, true; cutShort; commits++ {
		done := 0
		w := newWorld(func(frame *ledger.Frame) {
			for _, e := range frame.Entries {
				if e.Type == wire.FactApplyUndone {
					undone++
				}
				if e.Type == wire.FactApplyDone {
					done++
				}
			}
		})
		differences := func(d wire.Declaration) int {
			reply := order[wire.ApplyReply](w, wire.FleetApply, wire.ApplyRequest{Declaration: d})
			mustBeNil(w.settle(w.current()...))
			return len(reply.Differences) + reply.Omitted
		}
		if added := differences(before); added != len(before.Entries) {
			t.Fatalf("%d entries were added", added)
		}
		order[wire.ApplyReply](w, wire.FleetApply, wire.ApplyRequest{Declaration: after})
		cutShort = w.crashAfter(commits)
		want := after
		if done < 2 {
			want = before
		}
		w.crashAfter(1)
		want.CheckOnly = true
		if left := differences(want); left > 0 || w.head.Count("undo")+w.head.Count(wire.KindApply) > 0 {
			t.Fatalf("after %d commits, %d entries differ and %d undos are left", commits, left, w.head.Count("undo"))
		}
	}
	if undone < 2 {
		t.Fatalf("only %d applies were undone", undone)
	}
}

func TestScheduleAddsEachTimeOnceAndWholeThroughCrashesAndClockSteps(t *testing.T) {
	t.Parallel()
	const steps = 600 // That takes two commits.
	plan := make([]wire.ItemSpec, steps)
	for i := range plan {
		plan[i] = wire.ItemSpec{Title: "step", Key: fmt.Sprint(i)}
	}
	random, undone := rand.New(rand.NewPCG(1, 1)), 0
	w := newWorld(func(frame *ledger.Frame) {
		if len(frame.Entries) > 0 && frame.Entries[0].Type == wire.FactWorkForgotten {
			undone++
		}
	})
	began := w.now
	order[wire.ScheduleReply](w, wire.ScheduleSet, wire.ScheduleSpec{
		Template: wire.Template{Name: "often", Item: wire.ItemSpec{Title: "often"}, Plan: plan},
		Timing:   wire.Timing{Cron: "* * * * *", Overlap: wire.OverlapQueue},
	})
	mustBeNil(w.settle(w.current()...))
	want := map[string]int{}
	for minute := 1; minute <= 6; minute++ {
		w.now = began.Add(time.Duration(minute) * time.Minute)
		want["often@"+w.now.Format(time.RFC3339)] = 1 + steps
		for _, commits := range []int{minute % 3, minute % 4} {
			w.crashAfter(commits)
			w.step(-time.Duration(random.IntN(150)) * time.Second)
		}
		mustBeNil(w.settle(w.current()...))
		w.now = began.Add(time.Duration(minute)*time.Minute + time.Second)
		mustBeNil(w.settle(w.current()...))
	}
	got := map[string]int{}
	for e := range w.head.All(wire.KindItem) {
		goal, _, _ := strings.Cut(ledger.As[wire.Item](e).Key, "/")
		got[goal]++
	}
	if fmt.Sprint(got) != fmt.Sprint(want) || undone == 0 {
		t.Fatalf("with %d firings undone, got the items %v, want %v", undone, got, want)
	}
}
