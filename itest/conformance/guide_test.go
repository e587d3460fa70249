//go:build unix

package conformance

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/wire"
)

func TestCurlAddsAGoalThatTwoKilledWorkersFinishWithEachEffectOnce(t *testing.T) {
	rig.Long(t, "it builds the SDKs' packages, and waits out two graces")
	rig.Program(t, "curl")
	dir, listen := t.TempDir(), rig.FreeAddr(t)
	for _, name := range []string{"venv", "node_modules", "worker.py", "worker.js", "deploy.sh"} {
		rig.Check(t, os.Symlink(filepath.Join(install(t), name), filepath.Join(dir, name)))
	}
	addresses := strings.NewReplacer("127.0.0.1:4222", listen, "127.0.0.1:4280", rig.FreeAddr(t))
	blocks := rig.ShellBlocks(addresses.Replace(guide(t)))
	rig.Same(t, "blocks", len(blocks), 5)
	start, job, workers, stop := blocks[1], blocks[2], blocks[3], blocks[4] // The first is in install.

	term := rig.NewShell(t).Dir(dir).With(binary.OnPath(), "PYTHONPATH=").Terminal()
	term.Paste(start)
	term.Paste(job)
	term.Paste(job)
	printed := term.Paste(workers)
	term.Paste(job)

	f := rig.Join(t, "nats://"+listen, wire.DefaultFleet, nats.UserCredentials(filepath.Join(dir, "you.creds")))
	rig.Same(t, "the goal", f.Show("release-2.14").Item.State, wire.ItemDone)
	items := rig.Must(f.Items(f.Ctx, wire.ItemsRequest{}))(t).Items
	rig.Same(t, "items, after three runs of the job", len(items), 5)
	var receipts []string
	for _, item := range items {
		if !item.Goal {
			receipts = append(receipts, wantDeployed(t, f.Show(wire.ItemRef(item.ID))))
		}
	}
	log := rig.ReadFile(t, filepath.Join(dir, "deployed.log"))
	rig.Says(t, printed, log)
	rig.Same(t, "the log", slices.Sorted(strings.Lines(log)), slices.Sorted(slices.Values(receipts)))
	rig.Same(t, "effects that a kill left unknown", len(f.Facts(wire.FactEffectUnknown)), 2)
	for _, worker := range []wire.Agent{"backend", "frontend"} {
		sessions := f.SessionsOf(worker)
		rig.Same(t, "sessions of "+string(worker), len(sessions), 2)
		rig.Same(t, "how its first ended", sessions[1].Reason, wire.ReasonAbandoned)
	}
	f.Audit()
	term.Paste(stop + "wait\n") // Nothing is left running.
}

// wantDeployed wants a step to have lost one attempt if its worker was killed, and none otherwise.
// It returns the line that the log must have for it.
func wantDeployed(t *testing.T, step wire.ItemDetail) string {
	t.Helper()
	title, want := step.Item.Title, []wire.Outcome{wire.OutcomeCompleted}
	if title == "api" || title == "web" {
		want = []wire.Outcome{wire.OutcomeLost, wire.OutcomeCompleted}
	}
	rig.Same(t, "attempts at "+title, outcomes(step.Item), want)
	rig.Same(t, "effects of "+title, len(step.Effects), 1)
	effect := step.Effects[0]
	rig.Same(t, "who resolved it", effect.ResolvedBy, "")
	rig.Same(t, "the result", step.Item.Result, effect.Receipt)
	rig.Says(t, effect.Receipt, title+" under fence ")
	return effect.Receipt + "\n"
}

func TestGuidesWorkersAreUnderTwentyLines(t *testing.T) {
	for _, name := range []string{"worker.py", "worker.ts"} {
		if lines := strings.Count(rig.ReadFile(t, "../../docs/examples/deploy/"+name), "\n"); lines >= 20 {
			t.Errorf("%s has %d lines", name, lines)
		}
	}
}

func TestGuidesScriptRefusesALowerFence(t *testing.T) {
	script := rig.Must(filepath.Abs("../../docs/examples/deploy/deploy.sh"))(t)
	deploy := rig.NewShell(t).Dir(t.TempDir()).Program(script)
	rig.Same(t, "the receipt", deploy.OK("api", "start", "10"), "api under fence 10\n")
	deploy.Fails(1, "fence 9 is stale", "web", "start", "9")
	rig.Same(t, "what it finds of the refused one", deploy.OK("web", "find"), "")
}
