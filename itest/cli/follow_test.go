//go:build unix

package cli_test

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestWatchMarksAnOutageAndCatchesUp(t *testing.T) {
	f := startFleet(t)
	network := proxy.Start(t, f.mesh.URL)
	f.open(muster.SessionConfig{Agent: "before"})
	watch := f.Start("watch", "--json", "--server", network.URL(), "--timeout", "1s")
	rig.Appears(t, watch.Stdout.String, `"stale":false,"sessions":[{`)

	seen := len(watch.Stdout.String())
	network.Cut()
	rig.Appears(t, func() string { return watch.Stdout.String()[seen:] }, `"stale":true`)
	f.open(muster.SessionConfig{Agent: "during"})
	network.Heal()
	rig.Appears(t, watch.Stdout.String, "during")

	watch.Signal(os.Interrupt)
	rosters := rig.DecodeLines[wire.Snapshot](t, watch.Exits(0).Stdout)
	last := rosters[len(rosters)-1]
	rig.Same(t, "sessions", len(last.Sessions), 2)
	rig.Same(t, "stale", last.Stale, false)
}

func TestWatchRedrawsATerminalInPlace(t *testing.T) {
	f := startFleet(t)
	cmd := f.With("TERM=xterm").Cmd(rig.Context(t), "watch")
	cmd.Stdin = nil
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 100})
	rig.Check(t, err)
	defer terminal.Close() //nolint:errcheck // Nothing is left to write.
	var screen rig.Buffer
	go io.Copy(&screen, terminal) //nolint:errcheck // It ends with an error when the terminal closes.

	rig.Appears(t, screen.String, "No live sessions")
	f.open(muster.SessionConfig{Agent: "alice"})
	rig.Appears(t, screen.String, "alice")
	if frames := strings.Count(screen.String(), "\x1b[H"); frames < 2 {
		t.Errorf("went home %d times in %q", frames, screen.String())
	}
	_, err = terminal.WriteString("\x03")
	rig.Check(t, err)
	rig.Check(t, cmd.Wait())
}

func TestFollowedLogMissesAndRepeatsNothingAcrossAnOutage(t *testing.T) {
	f := startFleet(t)
	network := proxy.Start(t, f.mesh.URL)
	f.open(muster.SessionConfig{Agent: "before"})
	log := f.Start("log", "-f", "--json", "--server", network.URL(), "--timeout", "1s")
	rig.Appears(t, log.Stdout.String, "before")

	network.Cut()
	rig.Appears(t, log.Stderr.String, "stale")
	f.open(muster.SessionConfig{Agent: "during"})
	network.Heal()
	rig.Appears(t, log.Stdout.String, "during")
	f.open(muster.SessionConfig{Agent: "after"})
	rig.Appears(t, log.Stdout.String, "after")

	log.Signal(os.Interrupt)
	for i, fact := range rig.DecodeLines[wire.Fact](t, log.Exits(0).Stdout) {
		rig.Same(t, "the next fact", fact.N, wire.Fence(i+1))
	}
}

func TestLargeImportShowsItsProgressOnlyToATerminal(t *testing.T) {
	f := startFleet(t)
	line := `{"title":"t","body":"` + strings.Repeat("x", 100<<10) + "\"}\n"
	file := rig.WriteFile(t, t.TempDir()+"/items", strings.Repeat(line, 3))
	rig.Same(t, "standard error, as a pipe", f.Exits(0, "work", "add", "--file", file).Stderr, "")

	cmd := f.Cmd(rig.Context(t), "work", "add", "--file", file)
	var ids, screen rig.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = nil, &ids, nil
	terminal, err := pty.Start(cmd)
	rig.Check(t, err)
	defer terminal.Close()        //nolint:errcheck // Nothing is left to write.
	go io.Copy(&screen, terminal) //nolint:errcheck // It ends with an error when the terminal closes.
	rig.Check(t, cmd.Wait())
	rig.Appears(t, screen.String, "sent 2 of 3 items\r\x1b[Kstoring 3 items\r\x1b[K")
	rig.Same(t, "words of standard output", len(strings.Fields(ids.String())), 3)
}
