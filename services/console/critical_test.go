package console

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/pkg/wire"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func minute(n int) time.Time { return epoch.Add(time.Duration(n) * time.Minute) }

// todo is a step that has not started. Its path is its ancestors' ids and its own, joined by slashes.
func todo(path string, after ...wire.ItemID) wire.Branch {
	ids := strings.Split("goal/"+path, "/")
	return wire.Branch{
		ID: wire.ItemID(ids[len(ids)-1]), Parent: wire.ItemID(ids[len(ids)-2]), Depth: len(ids) - 1,
		State: wire.ItemWaiting, After: after,
	}
}

// ran is a step that ended in a state, or is running, between two minutes.
func ran(path string, state wire.ItemState, from, to int, after ...wire.ItemID) wire.Branch {
	step := todo(path, after...)
	step.State, step.Tries, step.StartedAt = state, 1, minute(from)
	step.Time = wire.ToMillis(minute(to).Sub(minute(from)))
	if state.Finished() {
		step.FinishedAt = minute(to)
	}
	return step
}

func done(path string, from, to int, after ...wire.ItemID) wire.Branch {
	return ran(path, wire.ItemDone, from, to, after...)
}

func TestCriticalPathIsTheChainThatDecidesTheEnd(t *testing.T) {
	const now = 100
	cleanUp := todo("c")
	cleanUp.AfterAny = []wire.ItemID{"b"}
	for _, c := range []struct {
		name  string
		goal  wire.ItemState
		steps []wire.Branch
		want  string
	}{
		{"no steps", wire.ItemWaiting, nil, "[]"},
		{"the last of independent steps", wire.ItemDone, []wire.Branch{done("a", 0, 9), done("b", 0, 3)}, "[a]"},
		{"the slower side of a diamond", wire.ItemDone, []wire.Branch{
			done("a", 0, 1), done("b", 1, 3, "a"), done("c", 1, 8, "a"), done("d", 8, 9, "b", "c"),
		}, "[a c d]"},
		{"one long step over many short ones", wire.ItemDone, []wire.Branch{
			done("a", 0, 1), done("b", 1, 2, "a"), done("c", 2, 3, "b"), done("long", 0, 20),
		}, "[long]"},
		{"the longest chain of a plan that has not started", wire.ItemWaiting, []wire.Branch{
			todo("z", "y"), todo("a"), todo("b", "a"), todo("x"), todo("y", "x"),
		}, "[x y z]"},
		{"what is to come, and what that waited for", wire.ItemWaiting, []wire.Branch{
			done("a", 0, 10), done("late", 0, 99), ran("b", wire.ItemRunning, 95, now, "a"), todo("c", "b", "late"),
		}, "[a b c]"},
		{"the running step that has most left", wire.ItemWaiting, []wire.Branch{
			done("a", 0, 10), ran("old", wire.ItemRunning, 92, now), ran("new", wire.ItemRunning, 99, now),
		}, "[new]"},
		{"a failure has to run again", wire.ItemWaiting, []wire.Branch{
			ran("a", wire.ItemFailed, 0, 1), done("b", 0, 50), todo("c", "b", "a"),
		}, "[a c]"},
		{"nothing runs again in a cancelled goal", wire.ItemCancelled, []wire.Branch{
			ran("a", wire.ItemFailed, 0, 1), done("b", 0, 50), ran("c", wire.ItemCancelled, 60, 60, "a", "b"),
		}, "[b c]"},
		{"through a parent's prerequisite and its last child", wire.ItemDone, []wire.Branch{
			done("p", 0, 7), done("p/a", 0, 7), done("p/b", 0, 2), done("q", 7, 12, "p"), done("q/c", 7, 12),
		}, "[a c]"},
		{"a prerequisite that need only finish", wire.ItemWaiting, []wire.Branch{todo("b"), cleanUp}, "[b c]"},
		{"not what a step ended without", wire.ItemWaiting, []wire.Branch{
			todo("a"), done("skipped", 5, 5, "a"), todo("c", "skipped"), todo("d", "c"),
		}, "[skipped c d]"},
		{"not a prerequisite outside the goal", wire.ItemWaiting, []wire.Branch{todo("a", "elsewhere")}, "[a]"},
		{"each step of a cycle once", wire.ItemDone, []wire.Branch{
			done("a", 0, 1, "b"), done("b", 0, 1, "a"),
		}, "[b a]"},
	} {
		tree := slices.Concat([]wire.Branch{{ID: "goal", State: c.goal}}, c.steps)
		if got := fmt.Sprint(newForecast(tree, minute(now)).criticalPath()); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestCriticalPathFollowsAChainOfAllTheStepsThatAreRead(t *testing.T) {
	tree := []wire.Branch{{ID: "goal", State: wire.ItemWaiting}}
	for i := range maxSteps {
		tree = append(tree, todo(fmt.Sprint(i), wire.ItemID(fmt.Sprint(i+1)), wire.ItemID(fmt.Sprint(i+2))))
	}
	if path := newForecast(tree, epoch).criticalPath(); len(path) != maxSteps || path[maxSteps-1] != "0" {
		t.Errorf("the path has %d steps", len(path))
	}
}

func TestWhatIsLeftOfAStepIsExpectedToFollowItsPrerequisites(t *testing.T) {
	f := newForecast([]wire.Branch{
		{ID: "goal", State: wire.ItemWaiting},
		done("a", 0, 10), ran("b", wire.ItemRunning, 96, 100, "a"), todo("p", "b"), todo("p/c"), todo("free"),
	}, minute(100))
	for id, want := range map[wire.ItemID]string{
		"a": "<nil>", "b": "0s to 6m0s", "p": "<nil>", "c": "6m0s to 16m0s", "free": "0s to 10m0s",
	} {
		got := "<nil>"
		if left := f.ahead(id); left != nil {
			got = fmt.Sprint(left.From.Duration(), " to ", left.To.Duration())
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", id, got, want)
		}
	}
}
