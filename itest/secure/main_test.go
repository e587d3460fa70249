//go:build unix

package secure

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

func TestMain(m *testing.M) { rig.Main(m) }

// run runs the binary to its end, and returns all that it printed and its exit code.
func run(t testing.TB, args ...string) (string, int) {
	t.Helper()
	result := rig.NewShell(t).Joined().Run(args...)
	return result.Stdout, result.Code
}

// expect runs the binary, and wants that exit code and those words in what it prints.
func expect(t testing.TB, code int, words string, args ...string) string {
	t.Helper()
	return rig.NewShell(t).Prints(code, words, args...)
}

// guarded is `muster up --auth`.
type guarded struct {
	*rig.Up
	dir string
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

func connect(t testing.TB, config muster.Config) *muster.Client {
	t.Helper()
	config.Options = []nats.Option{nats.Timeout(rig.Patience)}
	client := rig.Must(muster.Connect(t.Context(), config))(t)
	t.Cleanup(client.Close)
	return client
}

func (g *guarded) client(t testing.TB, creds string) *muster.Client {
	t.Helper()
	return connect(t, muster.Config{Server: g.URL, Creds: creds, Fleet: wire.DefaultFleet})
}

func dial(t testing.TB, url string, options ...nats.Option) *nats.Conn {
	t.Helper()
	conn := rig.Must(nats.Connect(url, append(options, nats.Timeout(rig.Patience),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))...))(t)
	t.Cleanup(conn.Close)
	return conn
}

func (g *guarded) conn(t testing.TB, creds string) *nats.Conn {
	t.Helper()
	return dial(t, g.URL, rig.Must(link.Access{}.Options(g.URL, creds))(t)...)
}
