//go:build linux || darwin

package proc_test

import (
	"os/exec"
	"testing"

	"github.com/muster/muster/pkg/proc/proctest"
)

const (
	ctrlC = "\x03"
	ctrlD = "\x04"
	ctrlZ = "\x1a"

	// echoer answers each line that it reads from its input.
	echoer = `sh -c 'echo ready; while read line; do echo "got $line"; done'`
)

func shell(t *testing.T, line string) *proctest.Child {
	t.Helper()
	t.Parallel()
	sh := proctest.Shell(t, environment())
	sh.Type(line + "\n")
	return sh
}

func converse(c *proctest.Child, word string) {
	c.Type(word + "\n")
	c.Expect("got " + word)
}

func TestCommandStartsInTheForeground(t *testing.T) {
	sh := shell(t, `guarded sh -c 'echo self=$$; echo foreground=$(($(ps -o tpgid= -p $$)))'`)
	if self, foreground := sh.ExpectNumber("self"), sh.ExpectNumber("foreground"); self != foreground {
		t.Fatalf("the command is %d but the terminal is with %d", self, foreground)
	}
}

func TestCtrlZSuspendsTheJobAndFgResumesIt(t *testing.T) {
	for name, line := range map[string]string{
		"alone":           "guarded " + echoer,
		"in a pipeline":   "guarded " + echoer + " | cat",
		"under a script":  `sh -c '"$@"; true' script guarded ` + echoer,
		"nested":          "guarded guarded " + echoer,
		"nested in pipes": "guarded guarded " + echoer + " | cat",
	} {
		t.Run(name, func(t *testing.T) {
			sh := shell(t, line)
			sh.Expect("ready")
			for _, word := range []string{"one", "two"} {
				converse(sh, word)
				sh.Type(ctrlZ)
				sh.Expect("Stopped")
				sh.Expect(proctest.Prompt)
				sh.Type("fg\n")
			}
			converse(sh, "three")
			sh.Type(ctrlD)
			sh.Expect(`\[finished 0\]`)
		})
	}
}

func TestCtrlZReachesACommandThatNeverAskedForTheTerminal(t *testing.T) {
	sh := shell(t, `guarded sh -c 'echo command=$$; exec sleep 60' </dev/null`)
	command := sh.Expect(`command=(\d+)\r`)
	sh.Type(ctrlZ)
	sh.Expect("Stopped")
	sh.Type("echo state=$(ps -o stat= -p " + command + "); fg\n")
	sh.Expect(`state= ?T`)
	sh.Expect("sleep 60")
	proctest.Eventually(t, "the command to resume", func() bool {
		state, err := exec.Command("ps", "-o", "stat=", "-p", command).Output()
		return err == nil && state[0] != 'T'
	})
	sh.Type(ctrlC)
	sh.Expect(`\[interrupted 130\]`)
}

func TestCtrlZDoesNothingWithoutAShell(t *testing.T) {
	t.Parallel()
	caller := proctest.StartOnTerminal(t, script("exec "+echoer))
	caller.Expect("ready")
	caller.Type(ctrlZ)
	converse(caller, "on")
}

func TestCtrlCIsAnInterruptionEvenIfHandled(t *testing.T) {
	sh := shell(t, `guarded sh -c 'trap "exit 1" INT; `+proctest.Settle+`; echo ready; read line'`)
	sh.Expect("ready")
	sh.Type(ctrlC)
	sh.Expect(`\[interrupted 1\]`)
}

func TestCtrlCAlsoReachesTheScriptThatRanTheCaller(t *testing.T) {
	sh := shell(t, `sh -c 'trap "echo script heard" INT; "$@"; true' script guarded sh -c '`+proctest.Settle+
		`; echo ready; exec cat'`)
	sh.Expect("ready")
	sh.Type(ctrlC)
	sh.Expect("script heard")
}

func TestFailureOnATerminalIsStillAFailure(t *testing.T) {
	shell(t, "guarded false").Expect(`\[finished 1\]`)
}

func TestBackgroundJobWaitsForTheTerminal(t *testing.T) {
	sh := shell(t, "guarded "+echoer+" &")
	sh.Expect("Stopped")
	sh.Type("fg\n")
	converse(sh, "one")
}

func TestBackgroundJobLeavesTheTerminalAlone(t *testing.T) {
	sh := shell(t, "guarded sh -c 'echo ready; exec sleep 60' &")
	sh.Expect("ready")
	sh.Type("kill %1\n")
	sh.Expect(`\[interrupted 143\]`)
	sh.Type("echo shell=1\n")
	sh.ExpectNumber("shell")
}

func TestPagerGetsTheTerminalBackFromTheCommand(t *testing.T) {
	sh := shell(t, `guarded sh -c 'read line; echo "$line"; exec sleep 60' | `+
		`sh -c 'read line; echo "got $line"; read line </dev/tty; echo "got $line"'`)
	converse(sh, "command")
	converse(sh, "pager")
	sh.Type(ctrlC)
	sh.Expect(`\[interrupted 130\]`)
}

func TestInteractiveShellWorksAsTheCommand(t *testing.T) {
	sh := shell(t, "guarded env PS1='inner> ' bash --norc --noediting -i")
	sh.Expect("inner> ")
	sh.Type(echoer + "\n")
	sh.Expect("ready")
	sh.Type(ctrlZ)
	sh.Expect("inner> ")
	sh.Type("fg\n")
	converse(sh, "one")
	sh.Type(ctrlD + "exit 4\n")
	sh.Expect(`\[finished 4\]`)
}

func TestTerminalComesBackAsItWas(t *testing.T) {
	for name, command := range map[string]string{
		"after a kill":       `sh -c 'stty raw -echo; kill -KILL $$'`,
		"after no start":     "/dev/null/absent",
		"after a bad exec":   `"$0"`,
		"after a lost guard": `sh -c 'kill -KILL $PPID; sleep 60'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// This shell has no job control, so it repairs nothing itself.
			cmd := exec.Command("sh", "-c", `: >"$0"; chmod +x "$0"; before=$(stty -g); guarded `+command+
				`; [ "$(stty -g)" = "$before" ] && `+echoer, t.TempDir()+"/empty")
			cmd.Env = environment()
			sh := proctest.StartOnTerminal(t, cmd)
			sh.Expect("ready")
			converse(sh, "one")
		})
	}
}

func TestResizeReachesACommandOutsideTheForeground(t *testing.T) {
	sh := shell(t, `guarded sh -c 'trap "echo resized; exit" WINCH; sleep 60 & echo ready; wait' | cat`)
	sh.Expect("ready")
	sh.Resize(30, 100)
	sh.Expect("resized")
}
