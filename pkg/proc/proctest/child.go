//go:build linux || darwin

package proctest

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

// unignore gives children the default action for signals that tests started by
// nohup or with & are ignoring: a caught signal is reset by exec, an ignored one is not.
func unignore() {
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGHUP} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
}

// Child is a process in a session of its own, so that no test can touch the
// terminal of whoever runs it. It is killed when the test ends.
type Child struct {
	*Output
	cmd    *exec.Cmd
	input  *os.File
	exited chan struct{}
}

// Start starts cmd with no terminal, and with its output and errors on one pipe.
func Start(t testing.TB, cmd *exec.Cmd) *Child {
	t.Helper()
	unignore()
	out, theirOut := Pipe(t)
	theirIn, input, err := os.Pipe()
	must(t, err)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirIn, theirOut, theirOut
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	must(t, errors.Join(cmd.Start(), theirIn.Close(), theirOut.Close()))
	return adopt(t, cmd, out, input)
}

// StartOnTerminal starts cmd as the first process of a new terminal.
func StartOnTerminal(t testing.TB, cmd *exec.Cmd) *Child {
	t.Helper()
	unignore()
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 500})
	must(t, err)
	return adopt(t, cmd, collect(t, master), master)
}

// Prompt is what a Shell prints when it is ready for a line.
const Prompt = "shell> "

// Settle is a line of shell that waits for the watcher to join the script's
// group. That takes a moment, which a test can beat and a typist cannot.
const Settle = `until ps -A -o pgid= -o args= | grep -q "^ *$$  *run-witness"; do :; done`

// Shell starts bash, with job control, on a new terminal.
func Shell(t testing.TB, env []string) *Child {
	t.Helper()
	cmd := exec.Command("bash", "--norc", "--noprofile", "--noediting", "-i", "-b")
	cmd.Env = append([]string{"PS1=" + Prompt, "HISTFILE=", "LC_ALL=C"}, env...)
	shell := StartOnTerminal(t, cmd)
	shell.Expect(Prompt)
	// Without echo, whatever a test sees was printed by a process.
	shell.Type("stty -echo\n")
	shell.Expect(Prompt)
	return shell
}

func adopt(t testing.TB, cmd *exec.Cmd, out *Output, input *os.File) *Child {
	c := &Child{Output: out, cmd: cmd, input: input, exited: make(chan struct{})}
	go func() {
		defer close(c.exited)
		_ = cmd.Wait()
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-c.exited
		_ = input.Close()
	})
	return c
}

// PID returns the child's id, which is also its group's.
func (c *Child) PID() int { return c.cmd.Process.Pid }

// Type writes to the child's input.
func (c *Child) Type(text string) {
	c.t.Helper()
	_, err := c.input.WriteString(text)
	must(c.t, err)
}

// Resize changes the size of the child's terminal.
func (c *Child) Resize(rows, cols uint16) {
	c.t.Helper()
	must(c.t, pty.Setsize(c.input, &pty.Winsize{Rows: rows, Cols: cols}))
}

// Signal signals the child alone.
func (c *Child) Signal(sig os.Signal) {
	c.t.Helper()
	must(c.t, c.cmd.Process.Signal(sig))
}

// Exited reports whether the child has ended.
func (c *Child) Exited() bool { return closed(c.exited) }

// ExpectExit waits for the child to end with that code, which is -1 for a signal.
func (c *Child) ExpectExit(code int) {
	c.t.Helper()
	c.await("the process to exit", c.Exited)
	if got := c.cmd.ProcessState.ExitCode(); got != code {
		c.t.Fatalf("exit code %d, want %d; output:\n%s", got, code, c.Output)
	}
}

// Alive reports whether a process has that id. It sends no signal.
func Alive(pid int) bool { return syscall.Kill(pid, 0) == nil }
