//go:build linux || darwin

package run

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc/proctest"
	"github.com/muster/muster/pkg/wire"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so one for each core is too few. The command line still overrides it.
	_ = flag.Set("test.parallel", "8")
	binary.Main(m)
}

const (
	interval = 200 * time.Millisecond
	// shortGrace is for tests about silence. The others get one that a busy machine cannot use up.
	shortGrace = 2 * time.Second
	longGrace  = time.Minute
)

// fleet is one test's own mesh.
type fleet struct {
	t      *testing.T
	mesh   *mustertest.Mesh
	url    string
	client *muster.Client
}

func newFleet(t *testing.T, grace time.Duration) *fleet {
	t.Helper()
	t.Parallel()
	mesh := mustertest.Start(t, mustertest.WithSettings(wire.SettingsChange{
		Interval: new(wire.ToMillis(interval)), MissedBeats: new(int(grace / interval)),
	}))
	return &fleet{t: t, mesh: mesh, url: mesh.URL(), client: mesh.Client(t)}
}

func (f *fleet) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func environment(url string) []string {
	return []string{
		"PATH=" + filepath.Dir(binary.Path()) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"NATS_URL=" + url,
	}
}

func command(url string, args ...string) *exec.Cmd {
	cmd := exec.Command(binary.Path(), append([]string{"run"}, args...)...)
	cmd.Env = environment(url)
	return cmd
}

// run starts `muster run` with a shell script as its command.
func (f *fleet) run(agent, script string, flags ...string) *proctest.Child {
	f.t.Helper()
	return proctest.Start(f.t, command(f.url, slices.Concat([]string{"--agent", agent}, flags, []string{"--", "sh", "-c", script})...))
}

// history returns an agent's sessions, newest first.
func (f *fleet) history(agent wire.Agent) []wire.Session {
	f.t.Helper()
	history, err := f.client.History(f.t.Context(), wire.HistoryRequest{Agent: agent})
	if !errors.Is(err, muster.ErrNotFound) {
		f.must(err)
	}
	return history.Sessions
}

// await returns the agent's newest session once it satisfies want.
func (f *fleet) await(agent wire.Agent, what string, want func(wire.Session) bool) wire.Session {
	f.t.Helper()
	var sessions []wire.Session
	proctest.Eventually(f.t, string(agent)+" to be "+what, func() bool {
		sessions = f.history(agent)
		return len(sessions) > 0 && want(sessions[0])
	})
	return sessions[0]
}

func (f *fleet) awaitStatus(agent wire.Agent, status wire.Status) wire.Session {
	f.t.Helper()
	return f.await(agent, string(status), func(s wire.Session) bool { return s.Live() && s.Status == status })
}

func (f *fleet) awaitEnding(agent wire.Agent, reason wire.Reason) wire.Session {
	f.t.Helper()
	return f.await(agent, string(reason), func(s wire.Session) bool { return s.Reason == reason })
}

func (f *fleet) awaitWaiting(agent wire.Agent) wire.Session {
	f.t.Helper()
	return f.await(agent, "waiting", func(s wire.Session) bool {
		return s.Live() && s.Status == wire.StatusStarting && strings.Contains(s.Note, "waiting for the lease")
	})
}

func (f *fleet) expectAlarms(want ...wire.AlarmKind) {
	f.t.Helper()
	alarms, err := f.client.Alarms(f.t.Context(), wire.AlarmsRequest{})
	f.must(err)
	if !slices.EqualFunc(alarms.Alarms, want, func(a wire.Alarm, kind wire.AlarmKind) bool { return a.Kind == kind }) {
		f.t.Fatalf("got alarms %+v, want %v", alarms.Alarms, want)
	}
}
