//go:build linux || darwin

package proc

import (
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/pkg/proc/proctest"
)

func TestReusedIDIsNeverSignalled(t *testing.T) {
	t.Parallel()
	stranger := proctest.Start(t, exec.Command("cat"))
	found, err := lookup(stranger.PID())
	if err != nil {
		t.Fatal(err)
	}
	identity{PID: found.PID, Started: found.Started - 1}.signal(syscall.SIGKILL)
	stranger.Type("alive\n")
	stranger.Expect("alive")

	found.signal(syscall.SIGKILL)
	stranger.ExpectExit(-1)
}

func TestOldSignalDoesNotExcuseACrash(t *testing.T) {
	t.Parallel()
	const sent = instant(time.Second)
	for _, c := range []struct {
		sig   syscall.Signal
		code  int
		after time.Duration
		want  bool
	}{
		{syscall.SIGHUP, 1, time.Second, true},
		{syscall.SIGHUP, 1, time.Hour, false},
		{syscall.SIGINT, 1, time.Hour, false},
		{syscall.SIGINT, 130, time.Hour, true},
		{syscall.SIGTERM, 1, time.Hour, true},
	} {
		if got := (interruptions{c.sig: sent}).explain(c.code, sent.add(c.after)); got != c.want {
			t.Errorf("exit %d, %v after %v: explained is %v, want %v", c.code, c.after, c.sig, got, c.want)
		}
	}
}
