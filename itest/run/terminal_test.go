//go:build linux || darwin

package run

import (
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/proc/proctest"
	"github.com/muster/muster/pkg/wire"
)

func TestInteractiveCommandIsSuspendedResumedAndInterrupted(t *testing.T) {
	f := newFleet(t, longGrace)
	shell := proctest.Shell(t, environment(f.URL))
	shell.Type(`muster run --agent alice -- sh -c 'trap "exit 1" INT; ` + proctest.Settle +
		`; echo ready; while read line; do echo "got $line"; done'` + "\n")
	shell.Expect("ready")
	shell.Type("\x1a")
	shell.Expect("Stopped")
	shell.Expect(proctest.Prompt)
	shell.Type("fg\nagain\n")
	shell.Expect("got again")
	shell.Type("\x03")
	shell.Expect(proctest.Prompt)
	shell.Type("echo code=$?\n")
	if code := shell.ExpectNumber("code"); code != 1 {
		t.Errorf("got exit code %d, want the command's 1", code)
	}
	f.AwaitEnding("alice", wire.ReasonSignedOut)
	f.WantAlarms()
}

func TestStoppedCommandLeavesTheTerminalAsItWas(t *testing.T) {
	f := newFleet(t, longGrace)
	shell := proctest.Shell(t, environment(f.URL))
	shell.Type(`before=$(stty -g); muster run --agent alice -- sh -c 'stty raw; echo ready; exec sleep 60'; ` +
		`code=$?; [ "$(stty -g)" = "$before" ] && echo code=$code` + "\n")
	shell.Expect("ready")
	_, err := f.Kill(t.Context(), wire.KillRequest{Session: f.SessionsOf("alice")[0].ID})
	rig.Check(t, err)
	if code := shell.ExpectNumber("code"); code != 76 {
		t.Errorf("got exit code %d, want 76", code)
	}
}

func TestRunWorksInAPipeline(t *testing.T) {
	f := newFleet(t, longGrace)
	shell := proctest.Shell(t, environment(f.URL))
	shell.Type("echo quiet | muster run --agent alice -- tr a-z A-Z | sed 's/.*/<&>/'\n")
	shell.Expect("<QUIET>")
}
