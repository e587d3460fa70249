//go:build linux || darwin

package run

import (
	"net"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/proc/proctest"
	"github.com/muster/muster/pkg/wire"
)

// nowhere returns the URL of a port that this test owns, and that hangs up on everyone.
func nowhere(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return "nats://" + listener.Addr().String()
}

func TestBadUsageIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	url := nowhere(t)
	for cause, args := range map[string][]string{
		"no command":     {"--agent", "a"},
		"--agent NAME":   {"true"},
		"a-z 0-9":        {"--agent", "no spaces", "true"},
		`"\.\."`:         {"--agent", "a", "--lease", "../up", "true"},
		"forever":        {"--agent", "a", "--wait", "soon", "true"},
		"--interval":     {"--agent", "a", "--interval", "1ms", "true"},
		"--lifetime":     {"--agent", "a", "--lifetime", "-1s", "true"},
		"--stop-timeout": {"--agent", "a", "--stop-timeout", "-1s", "true"},
	} {
		run := proctest.Start(t, command(url, args...))
		run.ExpectExit(64)
		run.Expect(cause)
	}
}

func TestWithoutAMeshRunSaysHowToStartOne(t *testing.T) {
	t.Parallel()
	for _, wait := range []string{"0", "100ms"} {
		run := proctest.Start(t, command(nowhere(t), "--agent", "alice", "--wait", wait, "true"))
		run.ExpectExit(69)
		run.Expect("muster up")
	}
}

func TestWaitCoversTheMesh(t *testing.T) {
	f := newFleet(t, longGrace)
	link := proxy.Start(t, f.URL)
	link.Cut()
	run := startRun(f, "alice", "true", "--server", link.URL(), "--wait", "forever")
	run.Expect("waiting for the mesh")
	link.Heal()
	run.ExpectExit(0)
}

func TestFrozenAgentCannotStart(t *testing.T) {
	f := newFleet(t, longGrace)
	_, err := f.Freeze(t.Context(), wire.FreezeRequest{Agent: "alice"})
	rig.Check(t, err)
	run := startRun(f, "alice", "true", "--wait", "forever")
	run.ExpectExit(77)
	run.Expect("frozen")
}
