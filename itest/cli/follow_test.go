//go:build unix

package cli_test

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestWatchMarksAnOutageAndCatchesUp(t *testing.T) {
	f := startFleet(t)
	network := proxy.Start(t, f.url)
	f.open(muster.SessionConfig{Agent: "before"})
	watch := f.start("watch", "--json", "--server", network.URL(), "--timeout", "1s")
	eventually(t, watch.stdout.String, `"stale":false,"sessions":[{`)

	seen := len(watch.stdout.String())
	network.Cut()
	eventually(t, func() string { return watch.stdout.String()[seen:] }, `"stale":true`)
	f.open(muster.SessionConfig{Agent: "during"})
	network.Heal()
	eventually(t, watch.stdout.String, "during")

	check(t, watch.cmd.Process.Signal(os.Interrupt))
	rosters := jsonLines[wire.Snapshot](t, watch.exits(0).stdout.String())
	last := rosters[len(rosters)-1]
	equal(t, "sessions", len(last.Sessions), 2)
	equal(t, "stale", last.Stale, false)
}

func TestWatchRedrawsATerminalInPlace(t *testing.T) {
	f := startFleet(t)
	cmd := f.with("TERM=xterm").command("watch")
	cmd.Stdin = nil
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 100})
	check(t, err)
	defer terminal.Close() //nolint:errcheck // Nothing is left to write.
	var screen transcript
	go io.Copy(&screen, terminal) //nolint:errcheck // It ends with an error when the terminal closes.

	eventually(t, screen.String, "No live sessions")
	f.open(muster.SessionConfig{Agent: "alice"})
	eventually(t, screen.String, "alice")
	if frames := strings.Count(screen.String(), "\x1b[H"); frames < 2 {
		t.Errorf("went home %d times in %q", frames, screen.String())
	}
	_, err = terminal.WriteString("\x03")
	check(t, err)
	check(t, cmd.Wait())
}

func TestFollowedLogMissesAndRepeatsNothingAcrossAnOutage(t *testing.T) {
	f := startFleet(t)
	network := proxy.Start(t, f.url)
	f.open(muster.SessionConfig{Agent: "before"})
	log := f.start("log", "-f", "--json", "--server", network.URL(), "--timeout", "1s")
	eventually(t, log.stdout.String, "before")

	network.Cut()
	eventually(t, log.stderr.String, "stale")
	f.open(muster.SessionConfig{Agent: "during"})
	network.Heal()
	eventually(t, log.stdout.String, "during")
	f.open(muster.SessionConfig{Agent: "after"})
	eventually(t, log.stdout.String, "after")

	check(t, log.cmd.Process.Signal(os.Interrupt))
	for i, fact := range jsonLines[wire.Fact](t, log.exits(0).stdout.String()) {
		equal(t, "the next fact", fact.N, wire.Fence(i+1))
	}
}
