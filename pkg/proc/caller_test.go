//go:build linux || darwin

package proc_test

import (
	"fmt"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"github.com/muster/muster/pkg/proc/proctest"
)

// stubborn is a tree that only KILL ends. On Linux it includes an orphan in another session.
func stubborn() string {
	if runtime.GOOS == "linux" {
		return "trap '' TERM HUP; echo guard=$PPID; sleep 60 & (escape &); wait"
	}
	return "trap '' TERM HUP; echo guard=$PPID; sleep 60 & escape & wait"
}

func kill(t *testing.T, pid int, sig syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(pid, sig); err != nil {
		t.Fatal(err)
	}
}

func TestNothingOutlivesAKilledCaller(t *testing.T) {
	t.Parallel()
	for name, sign := range map[string]int{"alone": 1, "with its group": -1} {
		t.Run(name, func(t *testing.T) {
			caller := proctest.Start(t, script(stubborn()))
			caller.Expect("escaped")
			kill(t, sign*caller.PID(), syscall.SIGKILL)
			caller.ExpectEOF()
		})
	}
}

func TestNothingOutlivesACallerKilledWhileStarting(t *testing.T) {
	t.Parallel()
	for delay := range 20 {
		cmd := exec.Command("sh", "-c",
			fmt.Sprintf(`guarded sh -c 'sleep 60 & wait' & sleep 0.%03d; kill -KILL $!`, delay))
		cmd.Env = environment()
		proctest.Start(t, cmd).ExpectEOF()
	}
}

func TestNothingOutlivesAKilledGuardButStrangersDo(t *testing.T) {
	t.Parallel()
	// The stranger is the caller's own child, inherited across exec. It ends with its input.
	cmd := exec.Command("sh", "-c", `exec 3<&0; cat <&3 & exec guarded sh -c "$0"`,
		"trap '' TERM; sleep 60 & echo child=$!; echo guard=$PPID; wait")
	cmd.Env = environment()
	caller := proctest.Start(t, cmd)
	child := caller.ExpectNumber("child")
	kill(t, caller.ExpectNumber("guard"), syscall.SIGKILL)
	caller.ExpectExit(137)
	caller.Expect(`\[unguarded 137\]`)
	proctest.Eventually(t, "the child to end", func() bool { return !proctest.Alive(child) })
	caller.Type("still here\n")
	caller.Expect("still here")
}

func TestPausedGuardIsWoken(t *testing.T) {
	t.Parallel()
	proctest.Start(t, script("kill -STOP $PPID; exit 5")).ExpectExit(5)
}

func TestDeadlineStrikesWhileTheCallerIsPaused(t *testing.T) {
	t.Parallel()
	caller := proctest.Start(t, script("trap '' TERM; echo command=$$; sleep 60", "DEADLINE=1s"))
	command := caller.ExpectNumber("command")
	caller.Signal(syscall.SIGSTOP)
	proctest.Eventually(t, "the command to end", func() bool { return !proctest.Alive(command) })
	caller.Signal(syscall.SIGCONT)
	caller.Expect(`\[overdue 137\]`)
}

func TestForwardedStopIsAnInterruptionWhateverTheCode(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		caller := proctest.Start(t, script(fmt.Sprintf("trap 'exit 9' %d; echo ready; read line", sig)))
		caller.Expect("ready")
		caller.Signal(sig)
		caller.Expect(`\[interrupted 9\]`)
	}
}

func TestUserSignalsSpareChildrenAndExcuseNothing(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGUSR1, syscall.SIGUSR2} {
		caller := proctest.Start(t, script(fmt.Sprintf(
			`sleep 60 & trap 'kill -KILL $!; wait $!; echo child=$?; exit 9' %d; echo ready; wait`, sig)))
		caller.Expect("ready")
		caller.Signal(sig)
		if code := caller.ExpectNumber("child"); code != 137 {
			t.Errorf("%v: the child ended with %d before its parent killed it", sig, code)
		}
		caller.Expect(`\[finished 9\]`)
	}
}

func TestCommandInheritsIgnoredHangupAndExtraDescriptors(t *testing.T) {
	t.Parallel()
	cmd := exec.Command("sh", "-c",
		`trap '' HUP; exec guarded sh -c 'kill -HUP $$; echo three >&3; echo seven >&7' 3>&1 7>&1`)
	cmd.Env = environment()
	caller := proctest.Start(t, cmd)
	caller.Expect("three\nseven\n")
	caller.ExpectExit(0)
}
