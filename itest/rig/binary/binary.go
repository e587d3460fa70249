// Package binary builds the muster command for tests that run it as a process.
package binary

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
)

var path string

// Main builds the binary and runs the tests. Call it from TestMain. The binary is
// kept in the clone's .tools, so that of all the packages only the first links it.
func Main(m *testing.M) {
	for _, name := range []string{"NATS_URL", "NATS_CREDS", "NATS_CA", "NATS_CERT", "NATS_KEY", "MUSTER_INBOX_PREFIX", "MUSTER_FLEET", "MUSTER_AGENT", "MUSTER_SESSION", "MUSTER_SEAT", "MUSTER_FENCE"} {
		_ = os.Unsetenv(name) // Tests must not find the developer's own mesh.
	}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "MUSTER_WEBHOOK_") {
			_ = os.Unsetenv(name) // Nor send their alarms to the developer's webhooks.
		}
	}
	if err := build(); err != nil {
		fmt.Fprintln(os.Stderr, "build muster:", err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func build() error {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return err
	}
	dir := filepath.Join(filepath.Dir(strings.TrimSpace(string(module))), ".tools", "test")
	path = filepath.Join(dir, "muster")
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := errors.Join(os.MkdirAll(dir, 0o750), lock.Lock()); err != nil {
		return err
	}
	defer lock.Unlock() //nolint:errcheck // It ends with the process anyway.
	out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, "github.com/muster/muster/services/muster").CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}

// Path returns where the binary is. Its name is "muster".
func Path() string { return path }
