//go:build unix

package inbox

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// shell runs the binary in one environment.
type shell struct {
	f     *fleet
	env   []string
	stdin string
}

type outcome struct {
	code           int
	stdout, stderr string
}

func (f *fleet) shell() shell { return shell{f: f, env: []string{"NATS_URL=" + f.URL()}} }

func (s shell) in(session *muster.Session) shell {
	s.env = append(slices.Clone(s.env), "MUSTER_AGENT="+string(session.Agent()), "MUSTER_SESSION="+string(session.ID()), "MUSTER_SEAT="+string(session.Info().Seat))
	return s
}

func (s shell) reading(stdin string) shell {
	s.stdin = stdin
	return s
}

// begin starts a command. The function waits for it.
func (s shell) begin(args ...string) func() outcome {
	s.f.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(s.f.ctx, binary.Path(), append([]string{"--timeout", "30s"}, args...)...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(os.Environ(), s.env...), strings.NewReader(s.stdin), &stdout, &stderr
	check(s.f.t, cmd.Start())
	return func() outcome {
		_ = cmd.Wait() // The code tells.
		return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	}
}

func (s shell) ok(args ...string) string {
	s.f.t.Helper()
	got := s.begin(args...)()
	if got.code != 0 {
		s.f.t.Fatalf("%.100q: %+v", args, got)
	}
	return got.stdout
}

// fails returns what the command printed.
func (s shell) fails(code int, complaint string, args ...string) string {
	s.f.t.Helper()
	got := s.begin(args...)()
	if got.code != code || !strings.Contains(got.stderr, complaint) {
		s.f.t.Fatalf("%.100q: want %d and %q, got %d and %q", args, code, complaint, got.code, got.stderr)
	}
	return got.stdout
}

func (f *fleet) listen(agent wire.Agent, args ...string) *rig.Process {
	f.t.Helper()
	return rig.Muster(f.t, append([]string{"inbox", "listen", "--server", f.URL(), "--agent", string(agent)}, args...)...)
}
