//go:build linux || darwin

package run

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestARunIsStalledOnlyWhileItShowsNoProgress(t *testing.T) {
	const hook = `echo '{"hook_event_name":"PostToolUse","tool_name":"Read"}' | muster hook`
	for name, c := range map[string]struct{ progress, flag string }{
		"output":          {"echo busy >&2", "--restart=false"},
		"detached output": {"echo busy", "--detach"},
		"a hook":          {hook, "--restart=false"},
	} {
		t.Run(name, func(t *testing.T) {
			f, dir := newFleet(t, longGrace), t.TempDir()
			f.Shell().With(environment(f.URL)...).With("XDG_STATE_HOME="+dir).Start(
				"run", "--agent", "a", "--stall", "500ms", c.flag, "--", "sh", "-c",
				fmt.Sprintf(`cd '%s'; until [ -e stop ]; do [ ! -e go ] || %s; sleep 0.05; done`, dir, c.progress))

			f.AwaitSession("a", "stalled", func(s wire.Session) bool { return s.Stalled })
			f.AwaitAlarm(wire.AlarmAgentStalled)
			rig.WriteFile(t, filepath.Join(dir, "go"), "")
			f.AwaitSession("a", "going on", func(s wire.Session) bool { return s.Live() && !s.Stalled })
			rig.WriteFile(t, filepath.Join(dir, "stop"), "")
			rig.Same(t, "the command's exit code", *f.AwaitEnding("a", wire.ReasonSignedOut).ExitCode, 0)
		})
	}
}

func TestAHardBudgetStopsARunForGood(t *testing.T) {
	f := newFleet(t, longGrace)
	rig.Must(f.SetBudget(f.Ctx, wire.BudgetRequest{Agent: "a", Units: new(int64(10)), Hard: new(true)}))(t)

	f.Shell().With(environment(f.URL)...).Fails(76, "muster budget set a",
		"run", "--agent", "a", "--restart", "--", "sh", "-c", "muster budget spend 10 --key k 2>/dev/null; sleep 600")

	rig.Same(t, "the sessions", len(f.SessionsOf("a")), 1)
	f.Shell().With(environment(f.URL)...).Fails(76, "did not start the command", "run", "--agent", "a", "--", "true")
}
