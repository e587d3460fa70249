//go:build linux || darwin

package worker

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/wire"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	interval = 200 * time.Millisecond
	// shortGrace is for tests about silence. The others get one that a busy machine cannot use up.
	shortGrace = 3 * time.Second
	longGrace  = time.Minute
)

// workdir is the directory that one test's scripts run in, and the fleet that they reach.
type workdir struct {
	*rig.Fleet
	dir string
}

func start(t *testing.T, grace time.Duration) *workdir {
	t.Helper()
	t.Parallel()
	return &workdir{Fleet: rig.Start(t, rig.Beats(interval, grace)), dir: t.TempDir()}
}

// script returns the arguments that run text with set -e, the binary and the test's directory.
// In it, `await FILE` waits until the test creates that file.
func (f *workdir) script(text string) []string {
	const await = `await() { until [ -e "$1" ]; do sleep 0.05; done; }`
	return []string{
		"sh", "-ec", fmt.Sprintf("export PATH='%s':\"$PATH\" NATS_URL=%s; cd '%s'; %s\n%s",
			filepath.Dir(binary.Path()), f.URL, f.dir, await, text),
	}
}

// sh runs a script that must exit with code, and returns its standard output and error.
func (f *workdir) sh(code int, text string) (stdout, stderr string) {
	f.T.Helper()
	args := f.script(text)
	result := rig.NewShell(f.T).Program(args[0]).Exits(code, args[1:]...)
	return result.Stdout, result.Stderr
}

// ok returns the output of a script that must succeed, as $(…) would.
func (f *workdir) ok(text string) string {
	f.T.Helper()
	stdout, _ := f.sh(0, text)
	return strings.TrimRight(stdout, "\n")
}

// fails wants a script to exit with code, and to have said all of the parts on one line.
func (f *workdir) fails(code int, text string, parts ...string) {
	f.T.Helper()
	_, stderr := f.sh(code, text)
	rig.HasLine(f.T, stderr, parts...)
}

// add runs `muster work add` with these words.
func (f *workdir) add(words string) wire.ItemID {
	f.T.Helper()
	return wire.ItemID(f.ok("muster work add " + words))
}

// serve starts `muster work serve` as agent w, unless the flags name another. It counts
// as exited only when its output is closed, and so once all that it started has ended.
func (f *workdir) serve(text string, flags ...string) *rig.Process {
	f.T.Helper()
	return f.server("work", text, flags...)
}

func (f *workdir) server(kind, text string, flags ...string) *rig.Process {
	f.T.Helper()
	return rig.Muster(f.T, slices.Concat([]string{kind, "serve", "--server", f.URL, "--agent", "w"}, flags,
		[]string{"--"}, f.script(text))...)
}

// drain serves until there is nothing to take, and returns what was printed.
func (f *workdir) drain(text string, flags ...string) string {
	f.T.Helper()
	server := f.serve(text, append(flags, "--idle", "0")...)
	rig.Same(f.T, "the server's exit code", server.Exit(), 0)
	return server.Output()
}

// course sums an item up, as in "waiting:gate after lost waited".
func course(item wire.Item) string {
	text := strings.TrimSuffix(fmt.Sprintf("%s:%s", item.State, item.WaitingFor), ":")
	var outcomes []string
	for _, attempt := range item.Attempts {
		if attempt.Outcome != "" {
			outcomes = append(outcomes, string(attempt.Outcome))
		}
	}
	if len(outcomes) > 0 {
		text += " after " + strings.Join(outcomes, " ")
	}
	return text
}

// reaches waits until an item's course is that.
func (f *workdir) reaches(id wire.ItemID, want string) (detail wire.ItemDetail) {
	f.T.Helper()
	rig.Eventually(f.T, "the item is "+want, func() error {
		detail = f.Show(wire.ItemRef(id))
		if course(detail.Item) != want {
			return errors.New("it is " + course(detail.Item))
		}
		return nil
	})
	return detail
}

func (f *workdir) write(name, content string) {
	f.T.Helper()
	rig.WriteFile(f.T, filepath.Join(f.dir, name), content)
}

// read returns nothing for a file that is not there.
func (f *workdir) read(name string) string { return rig.Peek(filepath.Join(f.dir, name)) }

// logged waits until a script has written want to the file "log".
func (f *workdir) logged(want string) {
	f.T.Helper()
	rig.Appears(f.T, func() string { return f.read("log") }, want)
}
