package cli_test

import (
	"errors"
	"os/user"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestFreezeKillsAndRefusesUntilUnfrozen(t *testing.T) {
	f := startFleet(t)
	ci, _ := f.open(muster.SessionConfig{Agent: "ci"})
	child, _ := f.open(muster.SessionConfig{Agent: "child", Parent: ci.ID()})
	output := f.ok("freeze", "CI", "--tree", "--by", "ann", "--note", "runaway spend")
	hasLine(t, output, "Killed", ci.ID().Short())
	hasLine(t, output, "Killed", child.ID().Short())
	hasLine(t, f.ok("status"), "ci", "by ann: runaway spend")
	if _, err := f.client.Open(t.Context(), muster.SessionConfig{Agent: "ci"}); !errors.Is(err, muster.ErrFrozen) {
		t.Errorf("opening while frozen gave %v", err)
	}
	equal(t, "the reply", f.ok("unfreeze", "ci", "--json"), `{"sessions":[]}`+"\n")
	f.open(muster.SessionConfig{Agent: "ci"})
}

func TestKillTakesOnlyAUniqueSuffix(t *testing.T) {
	f := startFleet(t)
	var shared string
	opened := 0
	for seen := map[string]bool{}; shared == ""; opened++ { // At most 17, with 16 digits to end in.
		session, _ := f.open(muster.SessionConfig{Agent: "crowd"})
		digit := session.ID().Short()[7:]
		if seen[digit] {
			shared = digit
		}
		seen[digit] = true
	}
	hasLine(t, f.fails(1, "kill", shared), shared)
	hasLine(t, f.fails(1, "kill", "000000000000"), "000000000000")
	crowd := reply[wire.Snapshot](f.shell, "ls").Sessions
	equal(t, "survivors", len(crowd), opened)

	f.open(muster.SessionConfig{Agent: "child", Parent: crowd[0].ID})
	killed := reply[wire.SessionsReply](f.shell, "kill", "--tree", strings.ToUpper(crowd[0].ID.Short())).Sessions
	equal(t, "sessions killed", len(killed), 2)
	me, err := user.Current()
	check(t, err)
	equal(t, "the killer", killed[0].EndedBy, me.Username)
}

func TestSettingsChangeOnlyWhatIsGiven(t *testing.T) {
	f := startFleet(t)
	want := reply[wire.SettingsReply](f.shell, "settings").Settings
	want.AlarmDedupe = 0
	equal(t, "one change", reply[wire.SettingsReply](f.shell, "settings", "--alarm-dedupe", "0").Settings, want)

	f.ok(strings.Fields("settings --interval 2s --missed-beats 4 --lifetime 1h --edge-window 500ms --history-age 7d --history-size 64MiB --retention 2h " +
		"--agent-quota sessions=7 --agent-quota bytes=1MiB --fleet-quota Items=9")...)
	want.AgentQuotas.Sessions, want.AgentQuotas.Bytes, want.FleetQuotas.Items = 7, 1<<20, 9
	equal(t, "every change", reply[wire.SettingsReply](f.shell, "settings").Settings, wire.Settings{
		Interval: 2000, MissedBeats: 4, Lifetime: wire.ToMillis(time.Hour), EdgeWindow: 500,
		HistoryAge: wire.ToMillis(7 * 24 * time.Hour), HistoryBytes: 64 << 20, Retention: wire.ToMillis(2 * time.Hour),
		AgentQuotas: want.AgentQuotas, FleetQuotas: want.FleetQuotas,
	})
	hasLine(t, f.ok("settings"), "history-age", "7d")
}
