//go:build unix

package compat

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
)

// repository is the root of today's source.
const repository = "../.."

func TestMain(m *testing.M) {
	rig.Setup(6)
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
	// Some compile.
	return rig.NewShell(t).Program(program).Dir(dir).Within(5*rig.Patience).Exits(wantCode, args...).Stdout
}

func stop(t *testing.T, process *rig.Process) {
	t.Helper()
	rig.Same(t, "exit code of "+process.Name, process.Stop(), 0)
}

func fails(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("%s: got %v, want %v", what, err, want)
	}
}
