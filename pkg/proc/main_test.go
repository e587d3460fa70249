//go:build linux || darwin

package proc_test

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/pkg/proc"
)

// tools is a directory of links to the test binary, which plays the part that its name says.
var tools string

func TestMain(m *testing.M) {
	switch filepath.Base(os.Args[0]) {
	case "guarded":
		syscall.Exit(guarded(os.Args[1:]))
	case "escape":
		escape()
	}
	if err := installTools(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	code := m.Run()
	_ = os.RemoveAll(tools)
	os.Exit(code)
}

func installTools() error {
	self, err := os.Executable()
	if err == nil {
		tools, err = os.MkdirTemp("", "proc-tools")
	}
	for _, name := range []string{"guarded", "escape"} {
		if err == nil {
			err = os.Symlink(self, filepath.Join(tools, name))
		}
	}
	return err
}

var causes = map[proc.Cause]string{
	proc.Finished: "finished", proc.Interrupted: "interrupted", proc.Stopped: "stopped",
	proc.Overdue: "overdue", proc.Unguarded: "unguarded",
}

// guarded is the smallest caller. With DEADLINE set, it keeps a deadline that far ahead.
func guarded(args []string) int {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, proc.Signals()...)
	deadline := func() proc.Deadline {
		if ahead, err := time.ParseDuration(os.Getenv("DEADLINE")); err == nil {
			return proc.Deadline{At: time.Now().Add(ahead), KillAfter: 20 * time.Millisecond}
		}
		return proc.Deadline{}
	}
	p, err := proc.Start(proc.Command{
		Args: args, Env: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		StopTimeout: time.Minute, Deadline: deadline(),
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 127
	}
	for {
		select {
		case sig := <-signals:
			p.Signal(sig)
		case <-time.After(50 * time.Millisecond):
			p.SetDeadline(deadline())
		case <-p.Done():
			fmt.Fprintf(os.Stderr, "[%s %d]\n", causes[p.Wait().Cause], p.Wait().Code)
			return p.Wait().Code
		}
	}
}

// escape leaves its group and session, as a daemon does.
func escape() {
	if _, err := syscall.Setsid(); err != nil {
		panic(err)
	}
	fmt.Printf("escaped=%d\n", os.Getpid())
	time.Sleep(time.Minute)
	os.Exit(1)
}

func environment() []string {
	return []string{"PATH=" + tools + string(os.PathListSeparator) + os.Getenv("PATH")}
}

// script returns a caller that guards a shell script.
func script(text string, env ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(tools, "guarded"), "sh", "-c", text)
	cmd.Env = append(environment(), env...)
	return cmd
}
