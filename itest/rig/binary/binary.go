// Package binary builds the muster command for tests that run it as a process.
package binary

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

var root, path string

// Build keeps the binary in the clone's .tools, so that of all the packages only the first links it.
func Build() error {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return err
	}
	root = filepath.Dir(strings.TrimSpace(string(module)))
	dir := filepath.Join(root, ".tools", "test")
	path = filepath.Join(dir, "muster")
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := errors.Join(os.MkdirAll(dir, 0o750), lock.Lock()); err != nil {
		return err
	}
	defer lock.Unlock() //nolint:errcheck // It ends with the process anyway.
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, "./services/muster")
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}

// Path returns where [Build] has put the binary. Its name is "muster".
func Path() string {
	dependOnSource()
	return path
}

// OnPath returns a PATH variable, as NAME=VALUE, by which a script finds the binary as "muster".
func OnPath() string {
	return "PATH=" + filepath.Dir(Path()) + string(os.PathListSeparator) + os.Getenv("PATH")
}

// dependOnSource lists the binary's source, most of which no test imports. `go test` repeats a
// cached result until something that the test has opened changes, and it notes only what tests open.
var dependOnSource = sync.OnceFunc(func() {
	for _, dir := range []string{"pkg", "services"} {
		_ = filepath.WalkDir(filepath.Join(root, dir), func(path string, _ fs.DirEntry, _ error) error {
			if path == filepath.Join(root, "pkg", "python") || path == filepath.Join(root, "pkg", "typescript") {
				return filepath.SkipDir
			}
			return nil
		})
	}
})

// Root returns the top directory of the clone, once [Build] has run.
func Root() string { return root }
