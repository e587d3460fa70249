//go:build unix

package compat

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
)

// repository is the root of today's source.
const repository = "../.."

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // These tests mostly wait. The command line can still say otherwise.
	rig.Main(m)
}

// releasedSource returns the directory of the released source, or skips the test.
func releasedSource(t *testing.T) string {
	t.Helper()
	dir := os.Getenv("MUSTER_RELEASE")
	if dir == "" {
		t.Skip("it needs the release built; run: task compat")
	}
	return dir
}

// version is the path of a muster binary.
type version string

func today() version { return version(binary.Path()) }

func released(t *testing.T) version {
	t.Helper()
	return version(filepath.Join(releasedSource(t), "muster"))
}

// run returns the standard output of a command that must exit with wantCode.
func (v version) run(t *testing.T, wantCode int, args ...string) string {
	t.Helper()
	return output(t, t.TempDir(), wantCode, string(v), args...)
}

func (v version) start(t *testing.T, args ...string) *rig.Process {
	t.Helper()
	return rig.Command(t, append([]string{string(v)}, args...)...)
}

func output(t *testing.T, dir string, wantCode int, program string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*rig.Patience) // Some compile.
	defer cancel()
	var out, notices bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &notices
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // A script then stops what it started.
	cmd.WaitDelay = rig.Patience
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() != wantCode {
		t.Fatalf("%s %q: %v, want exit code %d\n%s%s", program, args, err, wantCode, &out, &notices)
	}
	return out.String()
}

func stop(t *testing.T, process *rig.Process) {
	t.Helper()
	process.Signal(syscall.SIGTERM)
	same(t, "exit code of "+process.Name, process.Exit(), 0)
}

// must is used as must(f())(t), since Go cannot pass t beside f's two results.
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func fails(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("%s: got %v, want %v", what, err, want)
	}
}

func says(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}
