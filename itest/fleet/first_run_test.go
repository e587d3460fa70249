//go:build linux || darwin

package fleet

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

var warning = regexp.MustCompile(`(?im)^.*level=(warn|error).*|^(warn|fail).*`)

func TestFirstRunAndItsRestartsWarnOfNothing(t *testing.T) {
	rig.Long(t, "it starts three meshes three times each")
	t.Parallel()
	starter := filepath.Join(t.TempDir(), "muster.toml")
	rig.NewShell(t).OK("init", starter)
	for name, first := range map[string]struct {
		flags    []string
		replicas int
	}{
		"plain":   {},
		"starter": {[]string{"-f", starter}, 2},
		"team":    {[]string{"-f", "../../docs/examples/team/muster.toml"}, 4},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			listen, console := rig.FreeAddr(t), rig.FreeAddr(t)
			shell := rig.NewShell(t).With("HOME="+t.TempDir(), "XDG_STATE_HOME="+t.TempDir(), "NATS_URL=nats://"+listen,
				"PASSED="+filepath.Join(t.TempDir(), "passed.log"), "PATH="+withoutGo(t))
			for _, stop := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL, syscall.SIGINT} {
				up := shell.Args("up", "--listen", listen, "--http", console).Start(first.flags...)
				up.Await(" is up")
				rig.Until(t, "the replicas run", func() bool {
					return strings.Count(up.Output(), `msg="starting `) >= first.replicas &&
						len(rig.JSON[wire.Snapshot](shell, "ls").Sessions) >= first.replicas
				})
				said := shell.OK("status") + shell.OK("doctor")
				rig.Same(t, "the console's warnings", consoleWarnings(t, console), 0)

				replicas := hostDescendants(t, up.PID())
				up.Signal(stop)
				if stop == syscall.SIGKILL {
					hostSignal(stop, replicas...)
				}
				up.Exit()
				hostAwaitGone(t, replicas...)
				rig.Same(t, "warnings", strings.Join(warning.FindAllString(said+up.Output(), -1), "\n"), "")
			}
		})
	}
}

// consoleWarnings counts those in the overview's list of what needs a person.
func consoleWarnings(t *testing.T, addr string) int {
	t.Helper()
	overview := rig.Must(rig.Get("http://" + addr + "/api/overview"))(t).Body
	rig.Says(t, overview, `"needs":{"rows":[`)
	return strings.Count(overview, `"kind":"warning"`)
}

// withoutGo returns a PATH on which the team's checks pass at once, with nothing compiled.
func withoutGo(t *testing.T) string {
	dir := t.TempDir()
	rig.Check(t, os.WriteFile(filepath.Join(dir, "go"), []byte("#!/bin/sh\n"), 0o700))
	return dir + string(os.PathListSeparator) + os.Getenv("PATH")
}
