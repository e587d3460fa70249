//go:build linux || darwin

package proc_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/proc/proctest"
)

func tryStart(t *testing.T, cmd proc.Command) (*proc.Process, *proctest.Output, error) {
	t.Helper()
	out, w := proctest.Pipe(t)
	defer func() { _ = w.Close() }()
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = environment(), os.Stdin, w, w
	p, err := proc.Start(cmd)
	if err == nil {
		t.Cleanup(func() {
			p.SetDeadline(proc.Deadline{At: time.Now()})
			p.Wait()
		})
	}
	return p, out, err
}

func start(t *testing.T, stopTimeout time.Duration, args ...string) (*proc.Process, *proctest.Output) {
	t.Helper()
	p, out, err := tryStart(t, proc.Command{Args: args, StopTimeout: stopTimeout})
	if err != nil {
		t.Fatal(err)
	}
	return p, out
}

func expectExit(t *testing.T, p *proc.Process, cause proc.Cause, code int) {
	t.Helper()
	select {
	case <-p.Done():
	case <-time.After(proctest.Patience):
		t.Fatal("the command did not end")
	}
	if got := p.Wait(); got.Cause != cause || got.Code != code || got.Survivors != nil {
		t.Fatalf("got %s %+v, want %s with code %d", causes[got.Cause], got, causes[cause], code)
	}
}

func TestExitCodeIsTheShells(t *testing.T) {
	t.Parallel()
	for text, code := range map[string]int{"true": 0, "exit 42": 42, "kill -TERM $$": 143, "kill -KILL 0": 137} {
		p, _ := start(t, time.Minute, "sh", "-c", text)
		expectExit(t, p, proc.Finished, code)
	}
}

func TestArgumentsArriveByteForByte(t *testing.T) {
	t.Parallel()
	_, out := start(t, time.Minute, "printf", "<%s>", "", "a b", "\xff\n")
	out.ExpectEOF()
	if got, want := out.String(), "<><a b><\xff\n>"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestCommandThatCannotStartGetsTheShellsCode(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	plain := filepath.Join(dir, "plain")
	if err := os.WriteFile(plain, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for name, code := range map[string]int{"no-such-command": 127, dir + "/absent": 127, plain: 126, dir: 126} {
		_, out, err := tryStart(t, proc.Command{Args: []string{name}})
		var refused *proc.StartError
		if !errors.As(err, &refused) || refused.Code != code {
			t.Errorf("%s: got %#v, want code %d", name, err, code)
		}
		out.ExpectEOF()
	}
}

func TestStopReachesChildren(t *testing.T) {
	t.Parallel()
	p, out := start(t, time.Minute, "sh", "-c", "sleep 60 & echo ready; wait")
	out.Expect("ready")
	p.Stop()
	expectExit(t, p, proc.Stopped, 143)
	out.ExpectEOF()
}

func TestStopKillsOnlyAfterTheTimeout(t *testing.T) {
	t.Parallel()
	const timeout = 150 * time.Millisecond
	p, out := start(t, timeout, "sh", "-c", "trap '' TERM; echo ready; sleep 60")
	out.Expect("ready")
	began := time.Now()
	p.Stop()
	expectExit(t, p, proc.Stopped, 137)
	if took := time.Since(began); took < timeout {
		t.Fatalf("killed after %v, before the timeout of %v", took, timeout)
	}
}

func TestStopWakesASuspendedCommandToCleanUp(t *testing.T) {
	t.Parallel()
	p, out := start(t, time.Minute, "sh", "-c", `trap 'exit 7' TERM; (kill -STOP $$; echo ready) & wait`)
	out.Expect("ready")
	p.Stop()
	expectExit(t, p, proc.Stopped, 7)
}

func TestLeftoversEndBeforeDone(t *testing.T) {
	t.Parallel()
	p, out := start(t, 50*time.Millisecond, "sh", "-c", "trap '' TERM; sleep 60 & echo child=$!; exit 3")
	child := out.ExpectNumber("child")
	expectExit(t, p, proc.Finished, 3)
	if runtime.GOOS == "linux" && proctest.Alive(child) { // Elsewhere it may linger as init's zombie.
		t.Fatal("the child outlived Done")
	}
	out.ExpectEOF()
}

func TestLeftoversHaveAMomentAndThoseThatOverstayAreNamed(t *testing.T) {
	t.Parallel()
	p, out := start(t, time.Minute, "sh", "-c", "(sleep 0.2; echo finished) & sleep 60 & echo child=$!")
	want := fmt.Sprintf("sleep (%d)", out.ExpectNumber("child"))
	out.Expect("finished")
	expectExit(t, p, proc.Finished, 0)
	if got := p.Wait().Leftovers; !slices.Equal(got, []string{want}) {
		t.Fatalf("got leftovers %q, want %s", got, want)
	}
}

func TestStopReachesAChildInAnotherSession(t *testing.T) {
	t.Parallel()
	p, out := start(t, time.Minute, "sh", "-c", "escape & wait")
	out.Expect("escaped")
	p.Stop()
	expectExit(t, p, proc.Stopped, 143)
	out.ExpectEOF()
}

func TestDeadlineCutsShortASlowStop(t *testing.T) {
	t.Parallel()
	p, out := start(t, time.Hour, "sh", "-c", "trap '' TERM; echo ready; sleep 60")
	out.Expect("ready")
	p.Stop()
	p.SetDeadline(proc.Deadline{At: time.Now(), KillAfter: 10 * time.Millisecond})
	expectExit(t, p, proc.Stopped, 137)
}

func TestOnlyTheLatestDeadlineStrikes(t *testing.T) {
	t.Parallel()
	p, out := start(t, time.Hour, "sh", "-c", "echo ready; sleep 60")
	out.Expect("ready")
	last := time.Now().Add(time.Second)
	p.SetDeadline(proc.Deadline{At: last.Add(-100 * time.Millisecond), KillAfter: time.Hour})
	p.SetDeadline(proc.Deadline{At: last, KillAfter: time.Hour})
	expectExit(t, p, proc.Overdue, 143)
	if early := time.Until(last); early > time.Millisecond {
		t.Fatalf("stopped %v early", early)
	}
}

func TestCommandNeverStartsPastItsDeadline(t *testing.T) {
	t.Parallel()
	_, out, err := tryStart(t, proc.Command{Args: []string{"echo", "ran"}, Deadline: proc.Deadline{At: time.Now()}})
	out.ExpectEOF()
	if !errors.Is(err, proc.ErrOverdue) || out.String() != "" {
		t.Fatalf("got error %v and output %q", err, out)
	}
}
