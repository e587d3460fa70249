// Package cli_test uses the real binary's client commands as a person or a script would.
package cli_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// patience bounds every wait. Only a failing test uses it up.
const patience = 20 * time.Second

func TestMain(m *testing.M) { binary.Main(m) }

// shell runs the binary in one environment.
type shell struct {
	t     *testing.T
	env   []string
	stdin string
}

// fleet is a mesh, with a shell outside any session.
type fleet struct {
	shell
	url    string
	client *muster.Client
}

func startFleet(t *testing.T) fleet {
	t.Helper()
	t.Parallel()
	mesh := mustertest.Start(t)
	return fleet{shell: shell{t: t}.with("NATS_URL=" + mesh.URL()), url: mesh.URL(), client: mesh.Client(t)}
}

// open returns a session, and a shell inside it.
func (f fleet) open(config muster.SessionConfig) (*muster.Session, shell) {
	f.t.Helper()
	session, err := f.client.Open(f.t.Context(), config)
	check(f.t, err)
	return session, f.with("MUSTER_AGENT="+string(config.Agent), "MUSTER_SESSION="+string(session.ID()), "MUSTER_SEAT="+string(config.Seat))
}

func (s shell) with(env ...string) shell {
	s.env = slices.Concat(s.env, env)
	return s
}

func (s shell) piping(stdin string) shell {
	s.stdin = stdin
	return s
}

func (s shell) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	s.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary.Path(), args...)
	cmd.Env, cmd.Stdin = append(os.Environ(), s.env...), strings.NewReader(s.stdin)
	return cmd
}

// process is a command that may still be running.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr transcript
}

func (s shell) start(args ...string) *process {
	s.t.Helper()
	p := &process{t: s.t, cmd: s.command(args...)}
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	check(s.t, p.cmd.Start())
	s.t.Cleanup(func() { _ = p.cmd.Wait() }) // The test's context has killed it by now.
	return p
}

func (p *process) exits(code int) *process {
	p.t.Helper()
	if err := p.cmd.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		p.t.Fatal(err)
	}
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("muster %q exited %d, want %d\n%s%s", p.cmd.Args[1:], got, code, &p.stdout, &p.stderr)
	}
	return p
}

// ok returns the standard output of a command that must succeed.
func (s shell) ok(args ...string) string {
	s.t.Helper()
	return s.start(args...).exits(0).stdout.String()
}

// fails returns the standard error of a command that must exit with code.
func (s shell) fails(code int, args ...string) string {
	s.t.Helper()
	return s.start(args...).exits(code).stderr.String()
}

// reply runs a command with --json.
func reply[Reply any](s shell, args ...string) Reply {
	s.t.Helper()
	replies := jsonLines[Reply](s.t, s.ok(append(args, "--json")...))
	if len(replies) != 1 {
		s.t.Fatalf("muster %q printed %d lines of JSON", args, len(replies))
	}
	return replies[0]
}

func jsonLines[Line any](t *testing.T, output string) []Line {
	t.Helper()
	var lines []Line
	for text := range strings.Lines(output) {
		var line Line
		check(t, wire.Unmarshal([]byte(text), &line))
		lines = append(lines, line)
	}
	return lines
}

// transcript is output that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *transcript) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *transcript) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// eventually waits until read returns text that has want in it.
func eventually(t *testing.T, read func() string, want string) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for tick := time.Tick(10 * time.Millisecond); ; <-tick {
		got := read()
		if strings.Contains(got, want) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%q never appeared in:\n%s", want, got)
		}
	}
}

// hasLine wants one line of output to have all of the parts.
func hasLine(t *testing.T, output string, parts ...string) {
	t.Helper()
	for line := range strings.Lines(output) {
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
			return
		}
	}
	t.Errorf("no line has all of %q in:\n%s", parts, output)
}

func equal[Value comparable](t *testing.T, what string, got, want Value) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
