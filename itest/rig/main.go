package rig

import (
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/muster/muster/itest/rig/binary"
)

// Main builds the muster binary and runs the tests. Call it from TestMain. In a copy of the
// test program that [Server.Launch] has started, it runs a stock nats-server instead.
func Main(m *testing.M) {
	if config := os.Getenv(configVariable); config != "" {
		runNATS(config)
		return
	}
	Setup(8)
	if err := binary.Build(); err != nil {
		log.Fatal("build muster: ", err)
	}
	m.Run()
}

var setup sync.Once

// Setup is the part of [Main] that a package without processes needs. It keeps the tests from the
// developer's own mesh, webhooks and coding agents, and lets so many run at once, since they mostly wait. Only the
// first call counts, and a -parallel on the command line still wins.
func Setup(parallel int) {
	if os.Getenv(configVariable) != "" {
		return // This copy is a nats-server, whose variables are its configuration.
	}
	setup.Do(func() {
		for _, entry := range os.Environ() {
			if name, _, _ := strings.Cut(entry, "="); isSetting(name) {
				_ = os.Unsetenv(name)
			}
		}
		for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME"} {
			_ = os.Setenv(name, filepath.Join(os.DevNull, name))
		}
		if err := flag.Set("test.parallel", strconv.Itoa(parallel)); err != nil {
			log.Fatal(err)
		}
	})
}

// isSetting reports whether a variable could steer Muster itself, rather than the tests.
func isSetting(name string) bool {
	switch name {
	case "MUSTER_LONG", "MUSTER_CI", "MUSTER_SEED", "MUSTER_RELEASE", "MUSTER_SCREENSHOTS", "MUSTER_BROWSER":
		return false
	}
	return strings.HasPrefix(name, "NATS_") ||
		strings.HasPrefix(name, "MUSTER_") && !strings.HasPrefix(name, "MUSTER_TEST_")
}

// IsLong reports whether the slow tests were asked for.
func IsLong() bool { return os.Getenv("MUSTER_LONG") != "" }

// Long skips a slow test unless those were asked for.
func Long(t testing.TB, why string) {
	t.Helper()
	if !IsLong() {
		t.Skip(why + "; set MUSTER_LONG=1")
	}
}

// InCI reports whether every program that the tests need should be there.
func InCI() bool { return os.Getenv("CI") == "true" || os.Getenv("MUSTER_CI") != "" }

// Need skips a test if a program is missing. In CI it fails the test.
func Need(t testing.TB, what string, missing error) {
	t.Helper()
	if missing != nil && InCI() {
		t.Fatalf("this test needs %s: %v", what, missing)
	} else if missing != nil {
		t.Skipf("this test needs %s: %v", what, missing)
	}
}

// Program returns the path of a program that a task installs in .tools, or else of one on the PATH. See [Need].
func Program(t testing.TB, name string) string {
	t.Helper()
	tools := filepath.Join(binary.Root(), ".tools")
	path, err := exec.LookPath(filepath.Join(tools, "programs", "bin", name))
	if err != nil {
		path, err = exec.LookPath(filepath.Join(tools, name))
	}
	if err != nil {
		path, err = exec.LookPath(name)
	}
	Need(t, name+", from `task programs` or `task nats`", err)
	return path
}
