//go:build linux || darwin

package fleet

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// example is the README's first command, on addresses and in directories of the test's own.
type example struct {
	*rig.Fleet
	readme        *rig.Guide
	up            *rig.Process
	passed, goBin string
}

func startExample(t *testing.T) *example {
	e := &example{passed: filepath.Join(t.TempDir(), "passed.log"), goBin: t.TempDir()}
	home := os.Getenv("HOME") // Go keeps its caches there.
	e.readme = rig.NewShell(t).Dir("../..").With("HOME="+home, "GOBIN="+e.goBin, "PASSED="+e.passed).Guide("README.md")
	var commands []string
	for line := range strings.Lines(e.readme.Take("go run")) {
		command, _, _ := strings.Cut(line, "#")
		commands = append(commands, strings.TrimSpace(command))
	}
	rig.Same(t, "the commands, of which `task test` is the second", commands,
		[]string{"go run ./services/muster up -f docs/examples/team/muster.toml", "go test ./..."})

	run := strings.Fields(commands[0])
	e.up = e.readme.Shell.Program(run[0]).Args(run[1:]...).Joined().
		Start("--data", t.TempDir(), "--listen", e.readme.Listen, "--http", e.readme.HTTP)
	t.Cleanup(func() { e.killEverything(t) })
	e.Fleet = rig.Join(t, e.readme.URL(), wire.DefaultFleet)
	return e
}

func (e *example) killEverything(t *testing.T) {
	all := append(hostDescendants(t, e.up.PID()), e.up.PID())
	hostSignal(syscall.SIGKILL, all...)
	e.up.Exit()
	hostAwaitGone(t, all...)
}

// awaitSteps returns the items once at least so many are done.
func (e *example) awaitSteps(done int) (items []wire.Item) {
	e.T.Helper()
	rig.Until(e.T, "steps are done", func() bool {
		page, _ := e.Items(rig.Context(e.T), wire.ItemsRequest{}) // The mesh may be starting.
		items = page.Items
		undone := func(item wire.Item) bool { return item.State != wire.ItemDone }
		return len(slices.DeleteFunc(slices.Clone(items), undone)) >= done
	})
	return items
}

func TestExampleTeamCarriesOnAfterEverythingIsKilled(t *testing.T) {
	rig.Long(t, "it builds muster, and vets and tests three packages")
	t.Parallel()
	e := startExample(t)
	before := e.awaitSteps(2)
	e.killEverything(t)
	e.up.Start()

	items := e.awaitSteps(6)
	rig.Same(t, "items, all of one round", len(items), 8)
	for i, item := range before {
		if item.State == wire.ItemDone {
			rig.SameJSON(t, "the attempts of a step that was done", items[i].Attempts, item.Attempts)
		}
	}
	goal, report := wire.ItemRef(items[0].ID), wire.ItemRef(items[7].ID)
	rig.Same(t, "the report waits for", e.Show(report).Item.WaitingFor, wire.ForGate)
	rig.Says(t, e.Shell().OK("work", "output", items[4].Key), "slot", "ok  ")
	rig.Same(t, "what is recorded before the approval", rig.Peek(e.passed), "")

	tried := e.readme.Paste("go install")
	rig.Says(t, tried, "checker", "Record that the checks passed", "muster work approve", "I hold the lock")
	rig.NewShell(t).Program(filepath.Join(e.goBin, "muster")).OK("version")

	rig.AwaitHTTP(t, "http://"+e.readme.HTTP+"/api/overview", http.StatusOK)
	rig.Says(t, rig.Must(rig.Get("http://"+e.readme.HTTP+"/api/overview"))(t).Body, "Record that the checks passed")
	e.Shell().OK("work", "approve", string(report))
	e.Shell().OK("work", "await", string(goal))
	rig.Same(t, "lines for this round", strings.Count(rig.ReadFile(t, e.passed), string(report)), 1)
	rig.Same(t, "checks at once", e.mostSlotsHeld() <= 2, true)
	e.Audit()
}

func (e *example) mostSlotsHeld() (most int) {
	held := 0
	for _, fact := range e.Facts(wire.FactLeaseGranted, wire.FactLeaseReleased) {
		switch lease := rig.Decode[wire.Lease](e.T, []byte(fact.State)); {
		case lease.Slots == 0:
		case fact.Removed:
			held--
		default:
			held++
		}
		most = max(most, held)
	}
	rig.Same(e.T, "a slot was held", most > 0, true)
	return most
}
