package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/muster"
)

// Shell runs one program, which is muster unless it says otherwise. The methods that change it return a copy.
type Shell struct {
	t          testing.TB
	program    []string
	env        []string
	dir, stdin string
	input      *os.File
	joined     bool
	limit      time.Duration
}

// NewShell returns one that knows of no fleet. [Fleet.Shell] returns one that does.
func NewShell(t testing.TB) Shell {
	return Shell{t: t, program: []string{binary.Path()}, limit: Patience}
}

// Program runs another program in place of muster.
func (s Shell) Program(path string) Shell {
	s.program = []string{path}
	return s
}

// Args puts arguments before those of every command.
func (s Shell) Args(args ...string) Shell {
	s.program = slices.Concat(s.program, args)
	return s
}

// With adds variables, each as NAME=VALUE.
func (s Shell) With(env ...string) Shell {
	s.env = slices.Concat(s.env, env)
	return s
}

// In puts commands inside a session, as `muster run` does.
func (s Shell) In(session *muster.Session) Shell {
	info := session.Info()
	return s.With("MUSTER_AGENT="+string(info.Agent), "MUSTER_SESSION="+string(info.ID),
		"MUSTER_SEAT="+string(info.Seat))
}

// Dir sets the working directory.
func (s Shell) Dir(dir string) Shell {
	s.dir = dir
	return s
}

// Reading sets the standard input.
func (s Shell) Reading(stdin string) Shell {
	s.stdin = stdin
	return s
}

// ReadingFrom is [Shell.Reading] for a pipe, which the test writes to while the command runs.
func (s Shell) ReadingFrom(input *os.File) Shell {
	s.input = input
	return s
}

// Joined sends standard error to standard output, as 2>&1 does.
func (s Shell) Joined() Shell {
	s.joined = true
	return s
}

// Within gives [Shell.Run] another limit than [Patience].
func (s Shell) Within(limit time.Duration) Shell {
	s.limit = limit
	return s
}

// Cmd returns a command for a test that connects its outputs itself. It is killed when ctx ends.
func (s Shell) Cmd(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.program[0], slices.Concat(s.program[1:], args)...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), s.env...)
	if s.stdin != "" {
		cmd.Stdin = strings.NewReader(s.stdin)
	} else if s.input != nil {
		cmd.Stdin = s.input
	}
	return cmd
}

func (s Shell) describe(args []string) string {
	return fmt.Sprintf("%.200q", slices.Concat(s.program, args))
}

// Result is how a command ended. The code is -1 if a signal ended it.
type Result struct {
	Code           int
	Stdout, Stderr string
}

// Run runs a command to its end.
func (s Shell) Run(args ...string) Result {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), s.limit)
	defer cancel()
	var stdout, stderr Buffer
	cmd := s.Cmd(ctx, args...)
	s.collect(cmd, &stdout, &stderr)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // A script then stops what it started.
	cmd.WaitDelay = 10 * time.Second
	err := cmd.Run()
	if cmd.ProcessState == nil || ctx.Err() != nil {
		s.t.Fatalf("%s did not run to its end: %v\n%s%s", s.describe(args), err, &stdout, &stderr)
	}
	return Result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (s Shell) collect(cmd *exec.Cmd, stdout, stderr *Buffer) {
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if s.joined {
		cmd.Stderr = stdout // One pipe then carries both, in order.
	}
}

// Exits runs a command that must exit with that code.
func (s Shell) Exits(code int, args ...string) Result {
	s.t.Helper()
	return s.Run(args...).want(s.t, s.describe(args), code)
}

func (r Result) want(t testing.TB, name string, code int) Result {
	t.Helper()
	if r.Code != code {
		t.Fatalf("%s exited with %d, want %d\n%s%s", name, r.Code, code, r.Stdout, r.Stderr)
	}
	return r
}

// OK returns the standard output of a command that must succeed.
func (s Shell) OK(args ...string) string {
	s.t.Helper()
	return s.Exits(0, args...).Stdout
}

// Fails runs a command that must exit with that code, and have those words in its standard error.
func (s Shell) Fails(code int, words string, args ...string) Result {
	s.t.Helper()
	result := s.Exits(code, args...)
	Says(s.t, result.Stderr, words)
	return result
}

// Prints runs a command that must exit with that code and print those words. It returns both outputs, joined.
func (s Shell) Prints(code int, words string, args ...string) string {
	s.t.Helper()
	output := s.Joined().Exits(code, args...).Stdout
	Says(s.t, output, words)
	return output
}

// JSON runs a command with --json, which must succeed and print one line.
func JSON[Reply any](s Shell, args ...string) Reply {
	s.t.Helper()
	replies := DecodeLines[Reply](s.t, s.OK(slices.Concat(args, []string{"--json"})...))
	if len(replies) != 1 {
		s.t.Fatalf("%s printed %d lines of JSON", s.describe(args), len(replies))
	}
	return replies[0]
}
