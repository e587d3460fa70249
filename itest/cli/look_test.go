package cli_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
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
		hasLine(t, f.ok(strings.Fields(command)...), want.text)
		hasLine(t, f.ok(strings.Fields(command+" --json")...), want.json)
	}
}

func TestLsShowsTheTreeStatusAndHoldings(t *testing.T) {
	f := startFleet(t)
	lead, _ := f.open(muster.SessionConfig{Agent: "lead", Title: "ship it"})
	child, inChild := f.open(muster.SessionConfig{Agent: "child", Parent: lead.ID()})
	inChild.ok("lease", "acquire", "deploy/prod")
	inChild.ok("claim", "take", "docs")
	inChild.ok("beat", "--status", "blocked", "--note", "needs review")
	eventually(t, func() string { return f.ok("ls") }, "needs review")

	table := f.ok("ls")
	hasLine(t, table, "lead", lead.ID().Short(), "ship it")
	hasLine(t, table, "└─ child", child.ID().Short(), "blocked", "s ago", "deploy/prod")
	hasLine(t, table, "child", "docs")

	own := reply[wire.Snapshot](f.shell, "ls", "--agent", "LEAD")
	equal(t, "lead's sessions and holdings", len(own.Sessions)+len(own.Leases)+len(own.Claims), 1)
	equal(t, "lead's session", own.Sessions[0].ID, lead.ID())
}

func TestLsSaysWhenNobodyIsListeningForBeats(t *testing.T) {
	t.Parallel()
	mesh := mustertest.Start(t)
	s := shell{t: t}.with("NATS_URL=" + mesh.URL())
	mesh.StopService(t, "presence")
	eventually(t, func() string { return s.ok("ls") }, "STALE")
	hasLine(t, s.ok("status"), "Warning", "presence")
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
		all := reply[wire.Snapshot](f.shell, args...)
		equal(t, "sessions of "+args[0], len(all.Sessions), sessions)
		equal(t, "next page", all.NextPage, "")
	}
	equal(t, "openings", strings.Count(f.ok("log", "--type", "session.opened"), "\n"), sessions)
}

func TestHistorySaysHowEachSessionEnded(t *testing.T) {
	f := startFleet(t)
	failed, _ := f.open(muster.SessionConfig{Agent: "alice"})
	check(t, failed.Exit(t.Context(), 3, "tests failed"))
	killed, _ := f.open(muster.SessionConfig{Agent: "alice"})
	f.ok("kill", string(killed.ID()), "--by", "ann", "--note", "looping")
	doomed, err := muster.Connect(t.Context(), muster.Config{Server: f.url})
	check(t, err)
	silent, err := doomed.Open(t.Context(), muster.SessionConfig{Agent: "alice", Interval: 200 * time.Millisecond})
	doomed.Close()
	check(t, err)
	live, _ := f.open(muster.SessionConfig{Agent: "alice"})
	eventually(t, func() string { return f.ok("history", "alice") }, "abandoned")

	table := f.ok("history", "Alice")
	hasLine(t, table, failed.ID().Short(), "signed_out", "exit 3: tests failed")
	hasLine(t, table, killed.ID().Short(), "killed", "by ann: looping")
	hasLine(t, table, silent.ID().Short(), "abandoned")
	hasLine(t, table, live.ID().Short(), "live")

	newest := reply[wire.History](f.shell, "history", "alice", "--limit", "1").Sessions
	equal(t, "sessions within the limit", len(newest), 1)
	equal(t, "the newest", newest[0].ID, live.ID())

	alarms := f.ok("alarms")
	hasLine(t, alarms, "alice", failed.ID().Short(), "agent_session_failed")
	hasLine(t, alarms, "alice", silent.ID().Short(), "agent_session_silent")
	equal(t, "alarms within the limit", len(reply[wire.Alarms](f.shell, "alarms", "--limit", "1").Alarms), 1)
}

func TestLogFiltersBeforeItCountsTheLast(t *testing.T) {
	f := startFleet(t)
	first, _ := f.open(muster.SessionConfig{Agent: "alice"})
	second, _ := f.open(muster.SessionConfig{Agent: "alice"})
	check(t, first.Close(t.Context()))
	for range 20 {
		f.open(muster.SessionConfig{Agent: "noise"})
	}
	facts := func(args string) []wire.Fact {
		return jsonLines[wire.Fact](t, f.ok(strings.Fields("log --json "+args)...))
	}

	equal(t, "the oldest fact", facts("")[0].N, 1)
	equal(t, "the last three", len(facts("--last 3")), 3)
	equal(t, "the last none", len(facts("--last 0")), 0)
	equal(t, "facts of a kind", len(facts("--agent alice --type session --last 50")), 3)
	equal(t, "facts of two types", len(facts("--agent alice --type session.ended,agent.created")), 2)
	last := facts("--agent alice --type session.opened --last 1")
	equal(t, "matches", len(last), 1)
	equal(t, "the last match", last[0].Session, second.ID())

	hasLine(t, f.ok("log", "--agent", "alice"), "session.ended", first.ID().Short(), "signed_out")
	hasLine(t, f.fails(0, "log", "--type", "sess"), "no fact")
}

func TestStatusNamesTheRoles(t *testing.T) {
	f := startFleet(t)
	eventually(t, func() string { return f.ok("status") }, "\nsweeper ")
	hasLine(t, f.ok("status"), "Ledger", "1 replica")
	if role := reply[wire.FleetStatus](f.shell, "status").Roles["leases"]; role.Fence == 0 {
		t.Errorf("the leases role is %+v", role)
	}
}
