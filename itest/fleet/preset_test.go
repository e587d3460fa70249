//go:build linux || darwin

package fleet

import (
	"os"
	"testing"

	"github.com/muster/muster/itest/rig"
)

func TestHostRunsAPreset(t *testing.T) {
	rig.Long(t, "it runs a host")
	s := hostFleet(t, hostLongGrace, `
[agent.coder]
preset = "codex"
queue = "default"
command = ["./codex", "--model", "m{replica}"]
`)
	rig.WriteFile(t, s.path("done"),
		rig.ReadFile(t, "../../services/muster/internal/coding/preset/testdata/codex-done.jsonl"))
	rig.WriteFile(t, s.path("codex"), "#!/bin/sh\necho \"$@\" > args; cat done\n")
	rig.Check(t, os.Chmod(s.path("codex"), 0o700))
	s.shell().OK("work", "add", "Try", "--key", "k")
	s.host()
	rig.Says(t, s.shell().OK("work", "await", "k"), "The cart is empty.")
	rig.Says(t, rig.ReadFile(t, s.path("args")), "app-server", `-c model="m0"`)
}
