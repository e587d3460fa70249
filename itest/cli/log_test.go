package cli_test

import (
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// logged returns the types of the facts that the log prints.
func (f fleet) logged(args ...string) (types []string) {
	f.mesh.T.Helper()
	for _, fact := range rig.DecodeLines[wire.Fact](f.mesh.T, f.Args("log", "--json").OK(args...)) {
		types = append(types, string(fact.Type))
	}
	return types
}

func TestLogLeavesBookkeepingOutOfItsTextUnlessAsked(t *testing.T) {
	f := startFleet(t)
	session, _ := f.open(muster.SessionConfig{Agent: "alice"})
	rig.Must(session.TakeClaims(t.Context(), "docs"))(t)
	rig.Must(session.TakeClaims(t.Context(), "docs"))(t) // It changes nothing, so only its receipt is stored.
	for args, shown := range map[string]bool{"": false, "--all": true, "--json": true, "--type role,request": true} {
		log := f.OK(strings.Fields("log " + args)...)
		rig.Same(t, "roles in log "+args, strings.Contains(log, "role.granted"), shown)
		rig.Same(t, "receipts in log "+args, strings.Contains(log, "request.answered"), shown)
	}
	last := f.OK("log", "--last", "2")
	rig.Same(t, "lines", strings.Count(last, "\n"), 2)
	rig.Says(t, last, "session.opened", "claim.taken")

	mixed := f.Exits(0, "log", "--type", "claim,sesion")
	rig.HasLine(t, mixed.Stdout, "claim.taken")
	rig.HasLine(t, mixed.Stderr, "did you mean session?")
	for mistake, advice := range map[string]string{
		"sesion.ended": "did you mean session.ended?", "leases": "did you mean lease?",
		"lease.xyzzy": "there are lease.granted, lease.released", "sess": "schedule, session",
	} {
		rig.HasLine(t, f.Exits(0, "log", "--type", mistake).Stderr, advice)
	}
}

func TestLogSinceTakesADurationOrATimeAndGoesOnFollowing(t *testing.T) {
	f := startFleet(t)
	f.open(muster.SessionConfig{Agent: "early"})
	late, _ := f.open(muster.SessionConfig{Agent: "late"})
	began := f.mesh.SessionsOf("late")[0].StartedAt
	openings := func(since string, more ...string) int {
		return len(f.logged(append(more, "--type", "session.opened", "--since", since)...))
	}
	exact := began.Format(time.RFC3339Nano)
	rig.Same(t, "in the last day", openings("1d"), 2)
	rig.Same(t, "since the second", openings(exact), 1)
	rig.Same(t, "the last five since then", openings(exact, "--last", "5"), 1)
	rig.Same(t, "since next year", openings(began.AddDate(1, 0, 0).Format(time.DateOnly)), 0)
	tokyo := began.In(time.FixedZone("", 9*60*60)).Format("2006-01-02 15:04:05.000000")
	local := f.With("TZ=Asia/Tokyo").OK("log", "--type", "session.opened", "--since", tokyo)
	rig.Same(t, "since a local time", strings.Count(local, "\n"), 1)

	log := f.Start("log", "-f", "--since", exact)
	rig.Appears(t, log.Output, "session.opened")
	rig.Check(t, late.Close(t.Context()))
	rig.Appears(t, log.Output, "session.ended")
	rig.Same(t, "it shows what came before", strings.Contains(log.Output(), "early"), false)
}

func TestLogOfAnItemHasItsPartsAndOutlastsIt(t *testing.T) {
	f, ctx := startFleet(t), t.Context()
	f.OK("work", "add", "before", "--queue", "other")
	f.OK("work", "add", "deploy", "--key", "it", "--body", "in full", "--lease", "prod")
	f.OK("work", "add", "beneath", "--queue", "other", "--parent", "it")
	worker, _ := f.open(muster.SessionConfig{Agent: "worker"})
	rig.Must(worker.Acquire(ctx, "unrelated"))(t)
	attempt := rig.Must(worker.Take(ctx, ""))(t)
	rig.Must(attempt.Note(ctx, wire.Note{Progress: new("half")}))(t)
	rig.Must(attempt.BeginEffect(ctx, "push", ""))(t)
	rig.Must(attempt.SettleEffect(ctx, wire.Settlement{Key: "push", State: wire.EffectCommitted}))(t)
	id := rig.Must(attempt.GiveUp(ctx, "it broke"))(t).ID

	want := []string{
		"work.added", "work.described", "work.taken", "lease.granted", "work.noted", "effect.begun",
		"effect.committed", "work.failed", "lease.released", "alarm.raised",
	}
	for _, ref := range []string{"it", id.Short(), string(id)} {
		rig.Same(t, "facts of "+ref, f.logged("--item", ref), want)
	}
	rig.Same(t, "its last lease fact", f.logged("--item", "it", "--since", "1h", "--type", "lease", "--last", "1"),
		[]string{"lease.released"})

	log := f.Start("log", "-f", "--item", "it")
	rig.Appears(t, log.Output, "alarm.raised")
	rig.HasLine(t, f.OK("work", "rm", "it", "--by", "ann", "--note", "obsolete"), string(id), "1 item beneath it")
	rig.Appears(t, log.Output, "work.forgotten")
	f.Fails(1, "give its whole id", "log", "--item", "it")
	after := f.OK("log", "--item", strings.ToUpper(string(id)))
	rig.HasLine(t, after, "work.added", "deploy")
	rig.HasLine(t, after, "removal.begun", "by ann: obsolete")
	rig.Same(t, "lines that forget it", strings.Count(after, "work.forgotten"), 1)
}

func TestHistoryWithNoAgentListsThemAll(t *testing.T) {
	f := startFleet(t)
	rig.Says(t, f.OK("history"), "remembers no agent")
	f.open(muster.SessionConfig{Agent: "live"})
	f.Exits(3, "run", "--agent", "past", "--", "sh", "-c", "exit 3")
	table := f.OK("history")
	rig.HasLine(t, table, "live", " 1 ")
	rig.HasLine(t, table, "past", " 0 ", "signed_out", "exit 3")
	rig.Says(t, f.OK("history", "--limit", "1"), "Raise --limit")
	rig.Same(t, "agents", len(rig.JSON[wire.KnownAgents](f.Shell, "history").Agents), 2)
}
