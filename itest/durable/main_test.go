//go:build unix

package durable

import (
	"testing"

	"github.com/muster/muster/itest/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// run runs the binary in an empty directory, and returns all that it printed.
func run(t *testing.T, code int, args ...string) string {
	t.Helper()
	return rig.NewShell(t).Dir(t.TempDir()).Joined().Exits(code, args...).Stdout
}

// runJSON is run for a command whose one line of JSON is read, even if it fails.
func runJSON[Result any](t *testing.T, code int, args ...string) Result {
	t.Helper()
	return rig.Decode[Result](t, rig.NewShell(t).Dir(t.TempDir()).Exits(code, append(args, "--json")...).Stdout)
}
