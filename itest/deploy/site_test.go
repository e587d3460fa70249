//go:build linux

package deploy

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
)

// makeTools returns a directory with the stand-ins, the real programs that they ask, and the images.
func makeTools(t *testing.T) string {
	if os.Geteuid() != 0 {
		rig.Need(t, "root, to run processes as the deployments' users", errors.New("this is another user"))
	}
	for _, name := range []string{"ip", "nsenter", "setpriv", "useradd", "openssl", "curl", "wget"} {
		rig.Need(t, name, rig.ErrorOf(exec.LookPath(name)))
	}
	tools := t.TempDir()
	rig.NewShell(t).Program("bash").Within(10*time.Minute).With("TMPDIR="+t.TempDir()).OK("-ec", `
		umask 022
		chmod 755 "$1"
		cp "$2" "$3" "$1"
		install -D -t "$1/bin" testdata/bin/*
		CGO_ENABLED=0 go build -trimpath -o "$1/bin/standin" ./standin
		for name in docker kubectl systemctl ssh; do ln -s standin "$1/bin/$name"; done
		"$1/bin/standin" build "$4" "$1"`,
		"bash", tools, rig.Program(t, "kubectl"), rig.Program(t, "docker-compose"), binary.Root())
	return tools
}

// site is a machine with a copy of deploy/, on a network that leads nowhere else. Its files are in a temporary
// directory, apart from a /usr that it cannot write, and every process in it ends with the test.
type site struct {
	t     *testing.T
	shell rig.Shell
	// variables are set before each script, as in a terminal that has had them pasted.
	variables string
}

func newSite(t *testing.T, tools string) *site {
	machine, scratch := t.TempDir(), t.TempDir()
	first := exec.Command("bash", "-c", "cat; exit") // It reaps orphans, until the test closes its input or dies.
	first.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWPID}
	input := rig.Must(first.StdinPipe())(t)
	rig.Need(t, "namespaces", first.Start())
	t.Cleanup(func() {
		rig.Check(t, errors.Join(input.Close(), first.Wait()))
		if t.Failed() {
			showLogs(t, machine)
		}
	})

	standin := rig.NewShell(t).Program("nsenter").With("TMPDIR="+scratch).Within(5*rig.Patience).
		Args("--net", "--pid", "--target", fmt.Sprint(first.Process.Pid), filepath.Join(tools, "bin/standin"))
	standin.OK("site", machine)
	// A developer's own secrets and certificates, which Git ignores, stay behind.
	rig.NewShell(t).Program("bash").Dir(root).OK("-ec", `tar -c --exclude-from deploy/.gitignore deploy |
		tar -x -C "$0"; chmod -R a+rX "$0/deploy"`, filepath.Join(machine, "root"))
	s := &site{t: t, shell: standin.Args("login", machine, tools)}
	s.run(block(t, "Installing", "go install"))
	return s
}

func showLogs(t *testing.T, machine string) {
	for _, pattern := range []string{"/var/log/*.log", "/machines/*/var/log/*.log"} {
		for _, path := range rig.Must(filepath.Glob(machine + pattern))(t) {
			if log := rig.Peek(path); log != "" {
				t.Logf("%s ends with:\n%s", strings.TrimPrefix(path, machine), log[max(0, len(log)-3000):])
			}
		}
	}
}

// run returns the output of a script, each of whose commands must succeed. It starts at the top of the clone.
func (s *site) run(script string) string {
	s.t.Helper()
	return s.shell.OK(s.variables + "\n" + script)
}

func (s *site) try(script string) rig.Result {
	s.t.Helper()
	return s.shell.Run(s.variables + "\n" + script)
}

// await runs a script until it succeeds, and its output has a match for each pattern.
func (s *site) await(script string, patterns ...string) {
	s.t.Helper()
	rig.Eventually(s.t, fmt.Sprintf("%q succeeds with %q", script, patterns), func() error {
		r := s.try(script)
		missing := func(pattern string) bool { return !regexp.MustCompile(pattern).MatchString(r.Stdout) }
		if r.Code != 0 || slices.ContainsFunc(patterns, missing) {
			time.Sleep(200 * time.Millisecond) // Each try starts several processes.
			return fmt.Errorf("it exited with %d:\n%s%s", r.Code, r.Stdout, r.Stderr)
		}
		return nil
	})
}

func (s *site) export(assignments string) { s.variables += "export " + assignments + "\n" }

// on returns a script that runs another on that machine.
func on(machine, script string) string {
	return "ssh " + machine + " '" + strings.ReplaceAll(script, "'", `'\''`) + "'"
}
