//go:build linux || darwin

package run

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/proc/proctest"
	"github.com/muster/muster/pkg/wire"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	interval = 200 * time.Millisecond
	// shortGrace is for tests about silence. The others get one that a busy machine cannot use up.
	shortGrace = 2 * time.Second
	longGrace  = time.Minute
)

func newFleet(t *testing.T, grace time.Duration) *rig.Fleet {
	t.Helper()
	t.Parallel()
	return rig.Start(t, rig.Beats(interval, grace))
}

func environment(url string) []string { return []string{binary.OnPath(), "NATS_URL=" + url} }

func command(url string, args ...string) *exec.Cmd {
	cmd := exec.Command(binary.Path(), append([]string{"run"}, args...)...)
	cmd.Env = environment(url)
	return cmd
}

// startRun starts `muster run` with a shell script as its command.
func startRun(f *rig.Fleet, agent, script string, flags ...string) *proctest.Child {
	f.T.Helper()
	return proctest.Start(f.T,
		command(f.URL, slices.Concat([]string{"--agent", agent}, flags, []string{"--", "sh", "-c", script})...))
}

func awaitWaiting(f *rig.Fleet, agent wire.Agent) wire.Session {
	f.T.Helper()
	return f.AwaitSession(agent, "waiting", func(s wire.Session) bool {
		return s.Live() && s.Status == wire.StatusStarting && strings.Contains(s.Note, "waiting for the lease")
	})
}
