//go:build unix

package secure

import (
	"context"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // These tests mostly wait. The command line can still say otherwise.
	binary.Main(m)
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// run runs the binary to its end, and returns all that it printed and its exit code.
func run(t testing.TB, args ...string) (string, int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, binary.Path(), args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// expect runs the binary, and wants that exit code and those words in what it prints.
func expect(t testing.TB, code int, words string, args ...string) string {
	t.Helper()
	out, got := run(t, args...)
	if got != code || !strings.Contains(out, words) {
		t.Fatalf("muster %q exited with %d and printed %q; want %d and %q", args, got, out, code, words)
	}
	return out
}

// guarded is `muster up --auth`.
type guarded struct {
	*rig.Up
	dir    string
	issued atomic.Int64
}

func startGuarded(t *testing.T, flags ...string) *guarded {
	t.Helper()
	g := &guarded{Up: rig.StartUp(t, append(flags, "--auth")...), dir: t.TempDir()}
	awaitUp(t, g.Process, 1)
	return g
}

// awaitUp waits until a process has said for the nth time that its fleet is up.
func awaitUp(t testing.TB, p *rig.Process, nth int) {
	t.Helper()
	rig.Eventually(t, "the mesh is up", func() error {
		if strings.Count(p.Output(), " is up") < nth {
			return fmt.Errorf("it has printed %q", p.Output())
		}
		return nil
	})
}

// issue returns the path of a new credential.
func (g *guarded) issue(t testing.TB, flags ...string) string {
	t.Helper()
	path := filepath.Join(g.dir, fmt.Sprint(g.issued.Add(1), ".creds"))
	expect(t, 0, "", append([]string{"creds", "issue", "--data", g.Data, "--out", path}, flags...)...)
	return path
}

func connect(t testing.TB, config muster.Config) *muster.Client {
	t.Helper()
	config.Options = []nats.Option{nats.Timeout(rig.Patience)}
	client := must(muster.Connect(t.Context(), config))(t)
	t.Cleanup(client.Close)
	return client
}

func (g *guarded) client(t testing.TB, creds string) *muster.Client {
	t.Helper()
	return connect(t, muster.Config{Server: g.URL, Creds: creds, Fleet: wire.DefaultFleet})
}

func dial(t testing.TB, url string, options ...nats.Option) *nats.Conn {
	t.Helper()
	conn := must(nats.Connect(url, append(options, nats.Timeout(rig.Patience), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))...))(t)
	t.Cleanup(conn.Close)
	return conn
}

func (g *guarded) conn(t testing.TB, creds string) *nats.Conn {
	t.Helper()
	return dial(t, g.URL, must(link.Access{}.Options(g.URL, creds))(t)...)
}

func within(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	t.Cleanup(cancel)
	return ctx
}

func ended(t testing.TB, ctx context.Context) error { //nolint:revive // It is the thing tested, not a bound on the call.
	t.Helper()
	select {
	case <-ctx.Done():
	case <-time.After(rig.Patience):
		t.Fatal("the context did not end")
	}
	return context.Cause(ctx)
}
