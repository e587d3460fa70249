//go:build unix

package conformance

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
)

// guide returns the manual's section on these SDKs.
func guide(t *testing.T) string {
	t.Helper()
	return rig.Section(t, rig.ReadFile(t, "../../docs/programs.md"), "Python and TypeScript")
}

// installation is a directory outside the clone, in which the guide's first block has run, once for all tests.
var installation struct {
	once sync.Once
	top  string
	err  error
}

// install returns that directory. It has the packages, the guide's examples, and the drivers.
func install(t *testing.T) string {
	t.Helper()
	programs := filepath.Dir(rig.Program(t, "pyproject-build"))
	rig.Program(t, "npm")
	block := rig.ShellBlocks(guide(t))[0]
	installation.once.Do(func() {
		installation.top, installation.err = os.MkdirTemp("", "muster-conformance-")
		if installation.err == nil {
			installation.err = buildAndInstall(installation.top, programs, block)
		}
	})
	rig.Check(t, installation.err)
	return filepath.Join(installation.top, "project")
}

// buildAndInstall builds from a copy of the clone, so that it meets nothing which another build has left or is writing.
func buildAndInstall(top, programs, block string) error {
	clone, project := filepath.Join(top, "clone"), filepath.Join(top, "project")
	err := copySource("drivers", filepath.Join(project, "drivers"))
	for _, dir := range []string{"pkg/python", "pkg/typescript", "docs/examples"} {
		err = errors.Join(err, copySource(filepath.Join(binary.Root(), dir), filepath.Join(clone, dir)))
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-ec", block)
	cmd.Dir, cmd.WaitDelay = project, time.Second
	cmd.Env = append(os.Environ(), "clone="+clone, "PATH="+programs+":"+os.Getenv("PATH"),
		"npm_config_prefer_offline=true", "npm_config_audit=false", "npm_config_update_notifier=false")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("the guide's first block: %w\n%s", err, out)
	}
	return nil
}

// copySource leaves out what builds make.
func copySource(from, to string) error {
	source := os.DirFS(from)
	return fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains([]string{"node_modules", "dist", "build", ".mypy_cache", "__pycache__"}, entry.Name()):
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, path), 0o700)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, err := fs.ReadFile(source, path)
		return errors.Join(err, os.WriteFile(filepath.Join(to, path), content, info.Mode()))
	})
}

// installed returns a command that runs in the installation.
func installed(t *testing.T, program, script string) rig.Shell {
	t.Helper()
	return rig.NewShell(t).Dir(install(t)).With("PYTHONPATH=").Program(program).Args(script)
}

func uninstall() { _ = os.RemoveAll(installation.top) }
