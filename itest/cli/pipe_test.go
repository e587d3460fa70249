//go:build unix

package cli_test

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
)

// unreadPipe returns the writing end of a pipe whose reader has left, or has let it fill.
func unreadPipe(t *testing.T, full bool) *os.File {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = errors.Join(reader.Close(), writer.Close()) })
	if !full {
		_ = reader.Close()
		return writer
	}
	_ = writer.SetWriteDeadline(time.Now().Add(100 * time.Millisecond))
	for err == nil {
		_, err = writer.Write(make([]byte, 4096))
	}
	return writer
}

// writingTo starts the binary with both of its outputs on a pipe.
func writingTo(t *testing.T, pipe *os.File, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), binary.Path(), args...)
	cmd.Stdout, cmd.Stderr = pipe, pipe
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	timer := time.AfterFunc(2*rig.Patience, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() { timer.Stop(); _ = cmd.Wait() })
	return cmd
}

func TestMeshCarriesOnWhenNobodyReadsItsLog(t *testing.T) {
	t.Parallel()
	for name, full := range map[string]bool{"closed": false, "full": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			listen, probes := rig.FreeAddr(t), rig.FreeAddr(t)
			up := writingTo(t, unreadPipe(t, full),
				"up", "--log-level", "debug", "--data", t.TempDir(), "--listen", listen, "--http", probes)
			rig.Ready(t, rig.Connect(t, "nats://"+listen))
			response, err := http.Get("http://" + probes + "/readyz") //nolint:noctx // The process is ended in time.
			if err != nil {
				t.Fatal(err)
			}
			_ = response.Body.Close()
			rig.Same(t, "/readyz", response.StatusCode, http.StatusOK)

			ls := writingTo(t, unreadPipe(t, false), "ls", "--server", listen)
			_ = ls.Wait()
			rig.Same(t, "how an ordinary command ends", ls.ProcessState.String(), "signal: broken pipe")

			_ = up.Process.Signal(syscall.SIGTERM)
			if err := up.Wait(); err != nil {
				t.Errorf("it ended with %v", err)
			}
		})
	}
}

func TestRunRestartsThoughItsLogIsFullAndItsCommandStillGetsSIGPIPE(t *testing.T) {
	t.Parallel()
	up := rig.StartUp(t)
	rig.Ready(t, rig.Connect(t, up.URL))
	// The first run crashes, which is said on the full pipe. The second can only end well if the signal ends its child.
	script := `test -e "$0" || { : >"$0"; exit 3; }; sh -c 'kill -PIPE $$'; test $? = 141`
	run := writingTo(t, unreadPipe(t, true),
		"run", "--server", up.URL, "--agent", "alice", "--restart", "--", "sh", "-c", script, t.TempDir()+"/ran")
	if err := run.Wait(); err != nil {
		t.Errorf("it ended with %v", err)
	}
}
