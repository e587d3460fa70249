//go:build linux || darwin

package run

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/proc/proctest"
	"github.com/muster/muster/pkg/wire"
)

const (
	detachKey = "\x1d"
	// echoer is an agent that says who it is with every line that it reads.
	echoer = `echo "pid=$$"; while read -r line; do echo "$$ got <$line>"; done`
)

// machine is a home directory of its own, which is all that tells one machine's detached runs from another's.
type machine struct {
	*rig.Fleet
	home string
}

// newMachine returns one whose sockets' paths are longer than any system allows.
func newMachine(f *rig.Fleet) *machine {
	return &machine{Fleet: f, home: filepath.Join(f.T.TempDir(), strings.Repeat("long", 30))}
}

func (m *machine) env() []string { return append(environment(m.URL), "HOME="+m.home) }

func (m *machine) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary.Path(), args...)
	cmd.Env = m.env()
	return cmd
}

func (m *machine) start(args ...string) *proctest.Child {
	m.T.Helper()
	return proctest.Start(m.T, m.command(args...))
}

// do runs a command to its end, and until nothing has its output open.
func (m *machine) do(code int, args ...string) *proctest.Child {
	m.T.Helper()
	child := m.start(args...)
	child.ExpectEOF()
	child.ExpectExit(code)
	return child
}

// attach opens a viewer on a terminal.
func (m *machine) attach(args ...string) *proctest.Child {
	m.T.Helper()
	return proctest.StartOnTerminal(m.T, m.command(append([]string{"attach"}, args...)...))
}

// managed is a detached run, which is stopped when the test ends.
type managed struct {
	m       *machine
	session wire.Session
	record  string
	// Supervisor is read from the record.
	Supervisor proc.ID `json:"supervisor"`
}

func (m *machine) detach(agent, script string, flags ...string) *managed {
	m.T.Helper()
	var reply wire.SessionReply
	launcher := m.do(0, slices.Concat([]string{"run", "--detach", "--json", "--agent", agent}, flags,
		[]string{"--", "sh", "-c", script})...)
	rig.Check(m.T, wire.Unmarshal([]byte(launcher.String()), &reply))
	return m.adopt(reply.Session)
}

func (m *machine) records() []string {
	records, err := filepath.Glob(filepath.Join(m.home, ".local/state/muster/runs/*/run.json"))
	rig.Check(m.T, err)
	return records
}

func (m *machine) adopt(session wire.Session) *managed {
	m.T.Helper()
	for _, record := range m.records() {
		if data, _ := os.ReadFile(record); strings.Contains(string(data), string(session.Seat)) {
			run := &managed{m: m, session: session, record: record}
			rig.Check(m.T, wire.Unmarshal(data, run))
			m.T.Cleanup(func() {
				run.Supervisor.Terminate()
				run.awaitEnd()
			})
			return run
		}
	}
	m.T.Fatalf("session %s has no record", session.ID)
	return nil
}

func (r *managed) awaitEnd() {
	r.m.T.Helper()
	proctest.Eventually(r.m.T, "the supervisor to exit", func() bool { return !r.Supervisor.Running() })
}

func (r *managed) kill9() {
	r.m.T.Helper()
	rig.Check(r.m.T, syscall.Kill(r.Supervisor.PID, syscall.SIGKILL))
	r.awaitEnd()
}

// follow returns the run's log as it grows.
func (r *managed) follow() *proctest.Child {
	r.m.T.Helper()
	return r.m.start("logs", "-f", r.session.ID.Short())
}

// awaitNoProcess waits until nothing is left of the run, whose processes are all in its supervisor's session or listed.
func (r *managed) awaitNoProcess(others ...int) {
	r.m.T.Helper()
	proctest.Eventually(r.m.T, "every process of the run to end", func() bool {
		table, err := exec.Command("ps", "-A", "-o", "pid=", "-o", "stat=").Output()
		rig.Check(r.m.T, err)
		for line := range strings.Lines(string(table)) {
			fields := strings.Fields(line)
			pid, _ := strconv.Atoi(fields[0])
			if session, _ := unix.Getsid(pid); fields[1][0] != 'Z' &&
				(session == r.Supervisor.PID || slices.Contains(others, pid)) {
				return false
			}
		}
		return true
	})
}
