//go:build linux || darwin

package fleet

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

const (
	hostInterval = 200 * time.Millisecond
	// hostShortGrace is for tests about silence. The long one outlasts a test's patience, so it shows
	// that something did not wait for a grace.
	hostShortGrace = 2 * time.Second
	hostLongGrace  = 3 * rig.Patience
)

// hostSleeper notes its process id in the file pids, and stays.
const hostSleeper = `command = ["sh", "-c", "echo $$ >> pids; exec sleep 600"]` + "\n"

// hostSite is a fleet, and a directory with its file. Its hosts share a machine, and so their records.
type hostSite struct {
	*rig.Fleet
	dir, state string
}

func hostFleet(t *testing.T, grace time.Duration, agents string, options ...mustertest.Option) *hostSite {
	t.Helper()
	t.Parallel()
	site := hostFiles(t, agents)
	site.Fleet = rig.Start(t, append(options, rig.Beats(hostInterval, grace))...)
	return site
}

// hostFiles returns a site that has no fleet yet.
func hostFiles(t *testing.T, agents string) *hostSite {
	site := &hostSite{Fleet: &rig.Fleet{T: t}, dir: t.TempDir(), state: t.TempDir()}
	site.declare(agents)
	return site
}

func (s *hostSite) path(name string) string { return filepath.Join(s.dir, name) }

func (s *hostSite) declare(agents string) {
	rig.WriteFile(s.T, s.path("muster.toml"), "name = \"test\"\n"+agents)
}

func (s *hostSite) shell() rig.Shell {
	return rig.NewShell(s.T).With("NATS_URL="+s.URL, "XDG_STATE_HOME="+s.state)
}

// launch starts a command that hosts the file. It is stopped when the test ends, before its directories are removed.
func (s *hostSite) launch(shell rig.Shell, args ...string) *rig.Process {
	p := shell.Joined().Start(append(args, "-f", s.path("muster.toml"))...)
	s.T.Cleanup(func() {
		started := hostDescendants(s.T, p.PID())
		p.Kill()
		hostAwaitGone(s.T, started...)
	})
	return p
}

func (s *hostSite) host(flags ...string) *rig.Process {
	return s.launch(s.shell(), append([]string{"host"}, flags...)...)
}

// replicas returns the live sessions by AGENT/NUMBER, or says why those are not one for each place that is held.
func (s *hostSite) replicas() (map[string]wire.Session, error) {
	view, err := s.View(s.Ctx)
	if err != nil {
		return nil, err
	}
	replicas := map[string]wire.Session{}
	for _, lease := range view.Leases() {
		if name, ok := strings.CutPrefix(string(lease.Resources[0]), "replica/"); ok {
			replicas[name], _ = view.Session(lease.Session)
		}
	}
	if sessions := view.Sessions(); len(sessions) != len(replicas) {
		return nil, fmt.Errorf("%d sessions hold %d places: %+v", len(sessions), len(replicas), sessions)
	}
	return replicas, nil
}

// settle waits until so many replicas have started, each on one of those hosts, and nothing else has a session.
func (s *hostSite) settle(count int, hosts ...*rig.Process) (replicas map[string]wire.Session) {
	s.T.Helper()
	rig.Eventually(s.T, fmt.Sprint(count, " replicas run"), func() (err error) {
		replicas, err = s.replicas()
		placed := 0
		for _, host := range hosts {
			placed += len(hostShare(replicas, host))
		}
		for name, session := range replicas {
			if session.Status == wire.StatusStarting {
				err = fmt.Errorf("%s is starting: %s", name, session.Note)
			}
		}
		if err == nil && (len(replicas) != count || placed != count) {
			err = fmt.Errorf("%v run, and %d of them where they should", slices.Sorted(maps.Keys(replicas)), placed)
		}
		return err
	})
	return replicas
}

// successor waits until a replica runs in another session than that one.
func (s *hostSite) successor(name string, before wire.Session) (next wire.Session) {
	s.T.Helper()
	rig.Until(s.T, name+" runs again", func() bool {
		replicas, _ := s.replicas()
		next = replicas[name]
		return next.ID != "" && next.ID != before.ID && next.Status != wire.StatusStarting
	})
	return next
}

// hostShare names the replicas that one host runs.
func hostShare(replicas map[string]wire.Session, host *rig.Process) (names []string) {
	for name, session := range replicas {
		if strings.HasSuffix(session.Labels["hosted_by"], "/"+strconv.Itoa(host.PID())) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// sleepers returns the commands of [hostSleeper] that still run.
func (s *hostSite) sleepers() (running []int) {
	all := hostProcesses(s.T)
	for field := range strings.FieldsSeq(rig.Peek(s.path("pids"))) {
		pid, _ := strconv.Atoi(field)
		if _, alive := all[pid]; alive {
			running = append(running, pid)
		}
	}
	return running
}

func (s *hostSite) awaitSleepers(count int) (running []int) {
	s.T.Helper()
	rig.Eventually(s.T, fmt.Sprint(count, " commands run"), func() error {
		if running = s.sleepers(); len(running) != count {
			return fmt.Errorf("these do: %v", running)
		}
		return nil
	})
	return running
}

func (s *hostSite) awaitFile(name, want string) {
	s.T.Helper()
	rig.Appears(s.T, func() string { return rig.Peek(s.path(name)) }, want)
}

// add returns the id of a new item of the queue jobs.
func (s *hostSite) add(title string) wire.ItemRef {
	return wire.ItemRef(strings.TrimSpace(s.shell().OK("work", "add", "--queue", "jobs", title)))
}

func (s *hostSite) awaitDone(item wire.ItemRef) wire.Item {
	s.T.Helper()
	s.shell().OK("work", "await", string(item))
	return s.Show(item).Item
}

// letPass returns once the mesh has listened for a grace and more: a session that never beats has been abandoned.
func (s *hostSite) letPass() {
	s.T.Helper()
	client := rig.Connect(s.T, s.URL)
	silent := rig.Must(client.Open(s.Ctx, hostTimer))(s.T)
	client.Close()
	s.AwaitSession(hostTimer.Agent, "abandoned", func(last wire.Session) bool {
		return last.ID == silent.ID() && !last.Live()
	})
}

var hostTimer = muster.SessionConfig{Agent: "timer", Interval: 2 * hostInterval}

// hostProcesses returns the parent of each process that has not exited.
func hostProcesses(t testing.TB) map[int]int {
	parents := map[int]int{}
	table := rig.Must(exec.Command("ps", "-A", "-o", "pid=,ppid=,stat=").Output())(t)
	for line := range strings.Lines(string(table)) {
		var pid, parent int
		var state string
		if _, err := fmt.Sscan(line, &pid, &parent, &state); err == nil && state[0] != 'Z' {
			parents[pid] = parent
		}
	}
	return parents
}

// hostDescendants returns those of a child of this process, parents first.
func hostDescendants(t testing.TB, root int) []int {
	parents := hostProcesses(t)
	if parents[root] != syscall.Getpid() {
		return nil // It has exited.
	}
	found := []int{root}
	for i := 0; i < len(found); i++ {
		for pid, parent := range parents {
			if parent == found[i] {
				found = append(found, pid)
			}
		}
	}
	return found[1:]
}

func hostSignal(signal syscall.Signal, pids ...int) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal)
	}
}

func hostAwaitGone(t testing.TB, pids ...int) {
	t.Helper()
	rig.Until(t, fmt.Sprint("these are gone: ", pids), func() bool {
		all := hostProcesses(t)
		return !slices.ContainsFunc(pids, func(pid int) bool { return all[pid] != 0 })
	})
}
