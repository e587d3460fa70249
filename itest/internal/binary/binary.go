// Package binary builds the muster command for tests that run it as a process.
package binary

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var path string

// Main builds the binary, runs the tests and removes it. Call it from TestMain.
// If MUSTER_TEST_BINARY names one, that is used instead, which saves a link for
// each package.
func Main(m *testing.M) {
	for _, name := range []string{"NATS_URL", "NATS_CREDS", "MUSTER_FLEET", "MUSTER_AGENT", "MUSTER_SESSION", "MUSTER_SEAT", "MUSTER_FENCE"} {
		_ = os.Unsetenv(name) // Tests must not find the developer's own mesh.
	}
	os.Exit(run(m))
}

func run(m *testing.M) int {
	if path = os.Getenv("MUSTER_TEST_BINARY"); path != "" {
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "muster-binary")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir) //nolint:errcheck // The system clears its temporary files.
	path = filepath.Join(dir, "muster")
	build := exec.Command("go", "build", "-ldflags=-w", "-o", path, "github.com/muster/muster/services/muster")
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "build muster: %v\n%s", err, out)
		return 1
	}
	return m.Run()
}

// Path returns where the binary is. Its name is "muster".
func Path() string { return path }
