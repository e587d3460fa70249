package cli_test

import (
	"errors"
	"os/user"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestFreezeKillsAndRefusesUntilUnfrozen(t *testing.T) {
	f := startFleet(t)
	ci, _ := f.open(muster.SessionConfig{Agent: "ci"})
	child, _ := f.open(muster.SessionConfig{Agent: "child", Parent: ci.ID()})
	output := f.OK("freeze", "CI", "--tree", "--by", "ann", "--note", "runaway spend")
	rig.HasLine(t, output, "Killed", ci.ID().Short())
	rig.HasLine(t, output, "Killed", child.ID().Short())
	rig.HasLine(t, f.OK("status"), "ci", "by ann: runaway spend")
	if _, err := f.mesh.Open(t.Context(), muster.SessionConfig{Agent: "ci"}); !errors.Is(err, muster.ErrFrozen) {
		t.Errorf("opening while frozen gave %v", err)
	}
	rig.Same(t, "the reply", f.OK("unfreeze", "ci", "--json"), `{"sessions":[]}`+"\n")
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
	rig.HasLine(t, f.Exits(1, "kill", shared).Stderr, shared)
	rig.HasLine(t, f.Exits(1, "kill", "000000000000").Stderr, "000000000000")
	crowd := rig.JSON[wire.Snapshot](f.Shell, "ls").Sessions
	rig.Same(t, "survivors", len(crowd), opened)

	f.open(muster.SessionConfig{Agent: "child", Parent: crowd[0].ID})
	killed := rig.JSON[wire.SessionsReply](f.Shell, "kill", "--tree", strings.ToUpper(crowd[0].ID.Short())).Sessions
	rig.Same(t, "sessions killed", len(killed), 2)
	me, err := user.Current()
	rig.Check(t, err)
	rig.Same(t, "the killer", killed[0].EndedBy, me.Username)
}

func TestSettingsChangeOnlyWhatIsGiven(t *testing.T) {
	f := startFleet(t)
	want := rig.JSON[wire.SettingsReply](f.Shell, "settings").Settings
	want.AlarmDedupe = 0
	rig.Same(t, "one change", rig.JSON[wire.SettingsReply](f.Shell, "settings", "--alarm-dedupe", "0").Settings, want)

	f.OK(strings.Fields(
		"settings --interval 2s --missed-beats 4 --lifetime 1h --edge-window 500ms --history-age 7d --history-size " +
			"64MiB --retention 2h --patience 3m " +
			"--agent-quota sessions=7 --agent-quota bytes=1MiB --fleet-quota Items=9")...)
	want.AgentQuotas.Sessions, want.AgentQuotas.Bytes, want.FleetQuotas.Items = 7, 1<<20, 9
	rig.Same(t, "every change", rig.JSON[wire.SettingsReply](f.Shell, "settings").Settings, wire.Settings{
		Interval: 2000, MissedBeats: 4, Lifetime: wire.ToMillis(time.Hour), EdgeWindow: 500,
		HistoryAge: wire.ToMillis(7 * 24 * time.Hour), HistoryBytes: 64 << 20, Retention: wire.ToMillis(2 * time.Hour),
		Patience: wire.ToMillis(3 * time.Minute), AgentQuotas: want.AgentQuotas, FleetQuotas: want.FleetQuotas,
	})
	rig.HasLine(t, f.OK("settings"), "history-age", "7d")
}
