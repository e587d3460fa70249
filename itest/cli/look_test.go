package cli_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestEmptyFleetSaysSoAndHasNoNullLists(t *testing.T) {
	f := startFleet(t)
	for command, want := range map[string]struct{ text, json string }{
		"ls":            {"muster run", `"sessions":[],"edges":[],"leases":[],"claims":[]`},
		"ls --agent al": {"muster history al", `"sessions":[]`},
		"history al":    {"no session of agent al", `"sessions":[]`},
		"alarms":        {"No alarms", `"alarms":[]`},
		"lease ls":      {"No leases", `"leases":[]`},
		"lease who src": {"No lease or claim overlaps src", `"leases":[],"claims":[]`},
		"claim ls":      {"No claims", `"claims":[]`},
		"status":        {"0 live sessions", `"frozen":[]`},
	} {
		rig.HasLine(t, f.OK(strings.Fields(command)...), want.text)
		rig.HasLine(t, f.OK(strings.Fields(command+" --json")...), want.json)
	}
}

func TestLsShowsTheTreeStatusAndHoldings(t *testing.T) {
	f := startFleet(t)
	lead, _ := f.open(muster.SessionConfig{Agent: "lead", Title: "ship it"})
	child, inChild := f.open(muster.SessionConfig{Agent: "child", Parent: lead.ID()})
	inChild.OK("lease", "acquire", "deploy/prod")
	inChild.OK("claim", "take", "docs")
	inChild.OK("beat", "--status", "blocked", "--note", "needs review")
	rig.Appears(t, func() string { return f.OK("ls") }, "needs review")

	table := f.OK("ls")
	rig.HasLine(t, table, "lead", lead.ID().Short(), "ship it")
	rig.HasLine(t, table, "└─ child", child.ID().Short(), "blocked", "s ago", "deploy/prod")
	rig.HasLine(t, table, "child", "docs")

	own := rig.JSON[wire.Snapshot](f.Shell, "ls", "--agent", "LEAD")
	rig.Same(t, "lead's sessions and holdings", len(own.Sessions)+len(own.Leases)+len(own.Claims), 1)
	rig.Same(t, "lead's session", own.Sessions[0].ID, lead.ID())
}

func TestLsSaysWhenNobodyIsListeningForBeats(t *testing.T) {
	t.Parallel()
	mesh := mustertest.Start(t)
	s := rig.NewShell(t).With("NATS_URL=" + mesh.URL())
	mesh.StopService(t, "presence")
	rig.Appears(t, func() string { return s.OK("ls") }, "STALE")
	rig.HasLine(t, s.OK("status"), "Warning", "presence")
}

func TestListingsJoinEveryPage(t *testing.T) {
	f := startFleet(t)
	const sessions = 80 // Of 15 kB each, which is more than one reply holds.
	labels := map[string]string{}
	for i := range 4 {
		labels[strconv.Itoa(i)] = strings.Repeat("x", 3800)
	}
	for range sessions {
		f.open(muster.SessionConfig{Agent: "big", Labels: labels})
	}
	for _, args := range [][]string{{"ls"}, {"ls", "--agent", "big"}, {"history", "big"}} {
		all := rig.JSON[wire.Snapshot](f.Shell, args...)
		rig.Same(t, "sessions of "+args[0], len(all.Sessions), sessions)
		rig.Same(t, "next page", all.NextPage, "")
	}
	rig.Same(t, "openings", strings.Count(f.OK("log", "--type", "session.opened"), "\n"), sessions)
}

func TestHistorySaysHowEachSessionEnded(t *testing.T) {
	f := startFleet(t)
	failed, _ := f.open(muster.SessionConfig{Agent: "alice"})
	rig.Check(t, failed.Exit(t.Context(), 3, "tests failed"))
	killed, _ := f.open(muster.SessionConfig{Agent: "alice"})
	f.OK("kill", string(killed.ID()), "--by", "ann", "--note", "looping")
	doomed, err := muster.Connect(t.Context(), muster.Config{Server: f.mesh.URL})
	rig.Check(t, err)
	silent, err := doomed.Open(t.Context(), muster.SessionConfig{Agent: "alice", Interval: 200 * time.Millisecond})
	doomed.Close()
	rig.Check(t, err)
	live, _ := f.open(muster.SessionConfig{Agent: "alice"})
	rig.Appears(t, func() string { return f.OK("history", "alice") }, "abandoned")

	table := f.OK("history", "Alice")
	rig.HasLine(t, table, failed.ID().Short(), "signed_out", "exit 3: tests failed")
	rig.HasLine(t, table, killed.ID().Short(), "killed", "by ann: looping")
	rig.HasLine(t, table, silent.ID().Short(), "abandoned")
	rig.HasLine(t, table, live.ID().Short(), "live")

	newest := rig.JSON[wire.History](f.Shell, "history", "alice", "--limit", "1").Sessions
	rig.Same(t, "sessions within the limit", len(newest), 1)
	rig.Same(t, "the newest", newest[0].ID, live.ID())

	alarms := f.OK("alarms")
	rig.HasLine(t, alarms, "alice", failed.ID().Short(), "agent_session_failed")
	rig.HasLine(t, alarms, "alice", silent.ID().Short(), "agent_session_silent")
	rig.Same(t, "alarms within the limit", len(rig.JSON[wire.Alarms](f.Shell, "alarms", "--limit", "1").Alarms), 1)
}

func TestLogFiltersBeforeItCountsTheLast(t *testing.T) {
	f := startFleet(t)
	first, _ := f.open(muster.SessionConfig{Agent: "alice"})
	second, _ := f.open(muster.SessionConfig{Agent: "alice"})
	rig.Check(t, first.Close(t.Context()))
	for range 20 {
		f.open(muster.SessionConfig{Agent: "noise"})
	}
	facts := func(args string) []wire.Fact {
		return rig.DecodeLines[wire.Fact](t, f.OK(strings.Fields("log --json "+args)...))
	}

	rig.Same(t, "the oldest fact", facts("")[0].N, 1)
	rig.Same(t, "the last three", len(facts("--last 3")), 3)
	rig.Same(t, "the last none", len(facts("--last 0")), 0)
	rig.Same(t, "facts of a kind", len(facts("--agent alice --type session --last 50")), 3)
	rig.Same(t, "facts of two types", len(facts("--agent alice --type session.ended,agent.created")), 2)
	last := facts("--agent alice --type session.opened --last 1")
	rig.Same(t, "matches", len(last), 1)
	rig.Same(t, "the last match", last[0].Session, second.ID())

	rig.HasLine(t, f.OK("log", "--agent", "alice"), "session.ended", first.ID().Short(), "signed_out")
	rig.HasLine(t, f.Exits(0, "log", "--type", "claim").Stderr, "no fact")
}

func TestStatusNamesTheRoles(t *testing.T) {
	f := startFleet(t)
	rig.Appears(t, func() string { return f.OK("status") }, "\nsweeper ")
	rig.HasLine(t, f.OK("status"), "Ledger", "1 replica")
	if role := rig.JSON[wire.FleetStatus](f.Shell, "status").Roles["leases"]; role.Fence == 0 {
		t.Errorf("the leases role is %+v", role)
	}
}
