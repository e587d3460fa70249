//go:build linux || darwin

package run

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/proc/proctest"
	"github.com/muster/muster/pkg/wire"
)

func TestViewersComeAndGoAndTheAgentKeepsItsDraft(t *testing.T) {
	m := newMachine(newFleet(t, longGrace))
	m.detach("alice", echoer)
	first, second := m.attach("alice"), m.attach("--detach-key", "ctrl-q", "alice")
	pid := first.ExpectNumber("pid")
	second.Expect("pid=")
	first.Type("one ")
	second.Expect("one ")
	first.Signal(syscall.SIGKILL)
	second.Type("two \x11lost")
	second.Expect("detached; alice carries on")
	second.ExpectExit(0)

	piped := m.command("attach", "alice")
	piped.Stdin = strings.NewReader("three ")
	out, theirs := proctest.Pipe(t)
	piped.Stdout = theirs
	rig.Check(t, piped.Start())
	t.Cleanup(func() { _, _, _ = piped.Process.Kill(), piped.Wait(), theirs.Close() })
	out.Expect("three ")

	last := m.attach("alice")
	last.Expect("one two three ")
	last.Type("four\r")
	last.Expect(fmt.Sprint(pid, " got <one two three four>"))
	out.Expect("got <one two three four>")
}

func TestViewerSetsTheSizeAndMakesTheProgramRedraw(t *testing.T) {
	m := newMachine(newFleet(t, longGrace))
	run := m.detach("alice",
		`trap 'echo "drawn at $(stty size) for $who."' WINCH; echo ready; while :; `+
			`do read -r line && who=$line && echo "now $who"; done`)
	run.follow().Expect("ready")
	viewer := m.attach("alice")
	viewer.Expect("drawn at 24 500")
	viewer.Resize(30, 100)
	viewer.Expect("drawn at 30 100")
	viewer.Resize(24, 500)
	viewer.Expect("drawn at 24 500")
	viewer.Type("next\r")
	viewer.Expect("now next")
	m.attach("alice").Expect("drawn at 24 500 for next")
}

func TestViewerLeavesItsTerminalAsItWas(t *testing.T) {
	m := newMachine(newFleet(t, longGrace))
	m.detach("alice", `printf '\033[?1049h\033[?25l\033[?1000;2004h\033[>1u'; `+echoer)
	shell := proctest.Shell(t, m.env())
	for _, way := range []struct {
		code  int
		leave func(viewer int)
	}{
		{0, func(int) { shell.Type(detachKey) }},
		{0, func(int) { shell.Type("\x1b[93;5u") }}, // The same key, as this agent has asked for it to be sent.
		{143, func(viewer int) { rig.Check(t, syscall.Kill(viewer, syscall.SIGTERM)) }},
		{0, func(int) { m.do(0, "retire", "alice") }},
	} {
		shell.Type(
			`before=$(stty -g); sh -c 'echo viewer=$$; exec muster attach alice'; code=$?; ` +
				`[ "$(stty -g)" = "$before" ] && echo code=$code` + "\n")
		viewer := shell.ExpectNumber("viewer")
		shell.Expect(`(?s)\?1049h.*pid=.*\?25l.*\?1000h.*\?2004h.*\[>1u`)
		way.leave(viewer)
		shell.Expect(`(?s)\[<u.*\?1049l.*\?25h.*\?1000l.*\?2004l`)
		if code := shell.ExpectNumber("code"); code != way.code {
			t.Errorf("got exit code %d, want %d", code, way.code)
		}
	}
}

func TestOnlyOneViewerIsAskedAQueryAndOnlyWhenItIsNew(t *testing.T) {
	m := newMachine(newFleet(t, longGrace))
	const queries = `\033[6n\033[c\033]11;?\007\033P$qm\033\\\033[?u\005`
	run := m.detach("alice", `while printf '<`+queries+`>'; do read -r line; done`)
	run.follow().Expect("<.*>")
	typist, onlooker := m.attach("alice"), m.attach("alice")
	for _, viewer := range []*proctest.Child{typist, onlooker} {
		if shown := viewer.Expect("<(.*)>"); shown != "" {
			t.Fatalf("old queries were replayed: %q", shown)
		}
	}
	// On a busy machine a query may reach even this viewer too late to be asked.
	proctest.Eventually(t, "the typist to be asked", func() bool {
		typist.Type("\r")
		if shown := onlooker.Expect("<(.*)>"); shown != "" {
			t.Fatalf("a second viewer was asked %q", shown)
		}
		return strings.Contains(typist.Expect("<(.*)>"), "\x1b[6n")
	})
}

func TestStoppedViewerNeverBlocksTheAgent(t *testing.T) {
	m := newMachine(newFleet(t, longGrace))
	m.detach("alice",
		`echo ready; read line; dd if=/dev/zero bs=1024 count=6000 2>/dev/null | tr '\0' x; echo; `+
			`muster beat --status done; echo through; read line`)
	stopped, other := m.attach("alice"), m.attach("alice")
	stopped.Expect("ready")
	other.Expect("ready")
	stopped.Signal(syscall.SIGSTOP)
	other.Type("\x13\r" + detachKey) // With Ctrl-S, which would stop an ordinary terminal's output.
	m.AwaitStatus("alice", wire.StatusDone)
	stopped.Signal(syscall.SIGCONT)
	stopped.Expect("through")
	if shown := len(stopped.String()); shown > 3<<20 {
		t.Errorf("the viewer was shown %d bytes instead of skipping ahead", shown)
	}
}

func TestRunCannotViewItself(t *testing.T) {
	m := newMachine(newFleet(t, longGrace))
	m.detach("alice", "muster attach alice; muster logs -f alice").follow().Expect("(?s)feed on itself.*feed on itself")
}
