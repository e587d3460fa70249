//go:build linux || darwin

package worker

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so one for each core is too few. The command line still overrides it.
	_ = flag.Set("test.parallel", "8")
	_ = os.Unsetenv("MUSTER_ITEM")
	binary.Main(m)
}

const (
	interval = 200 * time.Millisecond
	// shortGrace is for tests about silence. The others get one that a busy machine cannot use up.
	shortGrace = 3 * time.Second
	longGrace  = time.Minute
)

// fleet is one test's own mesh, and the directory that its scripts run in.
type fleet struct {
	*testing.T
	mesh   *mustertest.Mesh
	client *muster.Client
	url    string
	dir    string
}

func newFleet(t *testing.T, grace time.Duration) *fleet {
	t.Helper()
	t.Parallel()
	mesh := mustertest.Start(t, mustertest.WithSettings(wire.SettingsChange{
		Interval: new(wire.ToMillis(interval)), MissedBeats: new(int(grace / interval)),
	}))
	return &fleet{T: t, mesh: mesh, client: mesh.Client(t), url: mesh.URL(), dir: t.TempDir()}
}

func (f *fleet) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// script returns the arguments that run text with set -e, the binary and the test's directory.
// In it, `await FILE` waits until the test creates that file.
func (f *fleet) script(text string) []string {
	const await = `await() { until [ -e "$1" ]; do sleep 0.05; done; }`
	return []string{"sh", "-ec", fmt.Sprintf("export PATH='%s':\"$PATH\" NATS_URL=%s; cd '%s'; %s\n%s", filepath.Dir(binary.Path()), f.url, f.dir, await, text)}
}

// sh runs a script that must exit with code, and returns its standard output and error.
func (f *fleet) sh(code int, text string) (stdout, stderr string) {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), rig.Patience)
	defer cancel()
	var out, errs strings.Builder
	args := f.script(text)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &out, &errs, time.Second
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		f.Fatalf("%s\nended with %v, want code %d\n%s%s", text, err, code, &out, &errs)
	}
	return out.String(), errs.String()
}

// ok returns the output of a script that must succeed, as $(…) would.
func (f *fleet) ok(text string) string {
	f.Helper()
	stdout, _ := f.sh(0, text)
	return strings.TrimRight(stdout, "\n")
}

// fails wants a script to exit with code, and to have said all of the parts on one line.
func (f *fleet) fails(code int, text string, parts ...string) {
	f.Helper()
	_, stderr := f.sh(code, text)
	f.hasLine(stderr, parts...)
}

// add runs `muster work add` with these words.
func (f *fleet) add(words string) wire.ItemID {
	f.Helper()
	return wire.ItemID(f.ok("muster work add " + words))
}

// serve starts `muster work serve` as agent w, unless the flags name another. It counts
// as exited only when its output is closed, and so once all that it started has ended.
func (f *fleet) serve(text string, flags ...string) *rig.Process {
	f.Helper()
	return f.server("work", text, flags...)
}

func (f *fleet) server(kind, text string, flags ...string) *rig.Process {
	f.Helper()
	return rig.Muster(f, slices.Concat([]string{kind, "serve", "--server", f.url, "--agent", "w"}, flags, []string{"--"}, f.script(text))...)
}

// drain serves until there is nothing to take, and returns what was printed.
func (f *fleet) drain(text string, flags ...string) string {
	f.Helper()
	server := f.serve(text, append(flags, "--idle", "0")...)
	equal(f, "the server's exit code", server.Exit(), 0)
	return server.Output()
}

func (f *fleet) item(id wire.ItemID) wire.ItemDetail {
	f.Helper()
	detail, err := f.client.Item(f.Context(), wire.ItemRef(id))
	f.must(err)
	return detail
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
func (f *fleet) reaches(id wire.ItemID, want string) (detail wire.ItemDetail) {
	f.Helper()
	rig.Eventually(f, "the item is "+want, func() error {
		if detail = f.item(id); course(detail.Item) != want {
			return errors.New("it is " + course(detail.Item))
		}
		return nil
	})
	return detail
}

func (f *fleet) write(name, content string) {
	f.Helper()
	f.must(os.WriteFile(filepath.Join(f.dir, name), []byte(content), 0o600))
}

// read returns nothing for a file that is not there.
func (f *fleet) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(f.dir, name))
	return string(content)
}

// appears waits until read returns text that has want in it.
func (f *fleet) appears(want string, read func() string) {
	f.Helper()
	rig.Eventually(f, want+" appears", func() error {
		if got := read(); !strings.Contains(got, want) {
			return fmt.Errorf("there is only %q", got)
		}
		return nil
	})
}

// logged waits until a script has written want to the file "log".
func (f *fleet) logged(want string) {
	f.Helper()
	f.appears(want, func() string { return f.read("log") })
}

// hasLine wants one line of output to have all of the parts.
func (f *fleet) hasLine(output string, parts ...string) {
	f.Helper()
	for line := range strings.Lines(output) {
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
			return
		}
	}
	f.Errorf("no line has all of %q in:\n%s", parts, output)
}

func (f *fleet) alarms() string {
	f.Helper()
	reply, err := f.client.Alarms(f.Context(), wire.AlarmsRequest{})
	f.must(err)
	var kinds []string
	for _, alarm := range reply.Alarms {
		kinds = append(kinds, string(alarm.Kind))
	}
	return strings.Join(kinds, " ")
}

func decode[Value any](f *fleet, text string) (value Value) {
	f.Helper()
	f.must(wire.Unmarshal([]byte(text), &value))
	return value
}

func equal[Value comparable](t testing.TB, what string, got, want Value) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}
