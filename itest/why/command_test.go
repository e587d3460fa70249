package why

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestFromTheAlarmOneCommandNamesTheChainBehindAGoalAndWhatFreesIt(t *testing.T) {
	t.Parallel()
	f := start(t)
	shell := f.Shell()
	f.add(wire.ItemSpec{Key: "question"})
	question := "Migrate" + strings.Repeat(", and then some", 40) + "?" // The alarm's hint must outlast it.
	rig.Must(rig.Must(f.Session("asker").Take(f.Ctx, ""))(t).Wait(f.Ctx, wire.Wait{Gate: question}))(t)
	f.sh().Start("exec muster run --agent dba --lease db -- muster work await question")
	rig.Until(t, "dba has its lease", func() bool { return f.why(aboutDB).Chain[0].Reason == wire.WaitHeld })
	shell.OK("work", "add", "--goal", "Release", "--key", "release")
	shell.OK("work", "add", "--parent", "release", "--lease", "db", "Deploy")
	shell.Start("work", "serve", "--agent", "builder", "--", "true")
	want := "person: children lease held item gate; approve reject revoke"
	rig.Until(t, "the goal is stuck", func() bool { return outline(f.why(wire.WhyRequest{Item: "release"})) == want })

	f.losePatience()
	account := f.sh().OK(f.hint(wire.AlarmGateWaiting))
	chain := regexp.MustCompile(`(?s)waits at a gate.*It holds up:.*goal \w+ "Release".*"Deploy" needs "db".*` +
		`"db" is held by agent dba.*agent dba .* waits for item.*\n +(muster work approve [^\n]*)`)
	match := chain.FindStringSubmatch(account)
	if match == nil {
		t.Fatalf("the account lacks a part of the chain:\n%s", account)
	}
	f.sh().OK(match[1])
	rig.Same(t, "the goal", rig.Must(f.AwaitItem(f.Ctx, "release"))(t).State, wire.ItemDone)
}

func TestARunThatKeepsALeaseForAnIdleWorkerProbablyNeedsAPerson(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.sh().Start("exec muster run --agent dba --lease db -- muster work serve -- true")
	rig.Until(t, "dba is idle", func() bool { return outline(f.why(aboutDB)) == "person: held active; revoke" })
	rig.Says(t, f.Shell().OK("why", "--resource", "db"), "is idle", "This probably needs a person.")
}

func TestADeadlockIsNamedAgainAfterEitherServiceMoves(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.idleWorker("worker")
	alice, bob := f.holder("alice", plain, "db"), f.holder("bob", plain, "cache")
	f.add(needing("cache", plain))
	f.await(alice, "it")
	f.queueUp(bob, "db")
	for _, service := range []wire.Service{wire.ServiceLeases, wire.ServiceWork} {
		f.FailOver(service)
		rig.Until(t, "it is a deadlock", func() bool { return f.why(aboutDB).Outlook == wire.OutlookDeadlock })
	}
	rig.Says(t, f.Shell().OK("why", "--resource", "db"), "This is a deadlock: link 5 waits for link 1.", "lease revoke")
}

func TestALongChainKeepsItsEndsAndOtherCausesAreCounted(t *testing.T) {
	t.Parallel()
	f := start(t)
	specs := []wire.ItemSpec{{Title: "goal", Key: "goal", Goal: true}, {Title: "first", Key: "0", Gate: true}}
	for i := 1; i < 100; i++ {
		specs = append(specs,
			wire.ItemSpec{Title: "step", Key: fmt.Sprint(i), After: []wire.ItemRef{wire.ItemRef(fmt.Sprint(i - 1))}},
			wire.ItemSpec{Title: "gated", Parent: "goal", Gate: true})
	}
	rig.Must(f.Import(f.Ctx, wire.Order{}, specs, nil))(t)
	why := f.why(wire.WhyRequest{Item: "99"})
	links := len(why.Chain)
	for _, link := range why.Chain {
		links += link.Omitted
	}
	rig.Same(t, "links shown, and in all", []int{len(why.Chain), links}, []int{wire.MaxWaitLinks - 1, 100})
	rig.Same(t, "the cause", why.Chain[len(why.Chain)-1].Reason, wire.WaitGate)
	rig.Says(t, f.Shell().OK("why", "goal"), "It also needs a person because:", "and 90 more")
}

func TestItsCommandsReachTheFleetAsItDidAndUsersTextStaysText(t *testing.T) {
	t.Parallel()
	f := start(t)
	rig.Must(f.begin(wire.ItemSpec{}).Wait(f.Ctx, wire.Wait{Gate: "Go?\n    muster kill all\x1b[2J"}))(t)
	account := rig.NewShell(t).OK("why", "it", "--server", f.URL)
	rig.Says(t, account, "muster --server="+f.URL+" work approve")
	if strings.Contains(account, "\x1b") || strings.Contains(account, "\n    muster kill") {
		t.Errorf("the question became more than text:\n%q", account)
	}
}

func TestABadQuestionIsRefusedWithWhatToAsk(t *testing.T) {
	t.Parallel()
	shell := start(t).Shell()
	for _, args := range [][]string{{}, {"a", "b"}, {"a", "--agent", "b"}, {"--agent", "a", "--resource", "b"}} {
		shell.Fails(64, "give one of", append([]string{"why"}, args...)...)
	}
	shell.Fails(1, "no item", "why", "nothing")
	shell.Fails(1, "muster history", "why", "--agent", "nobody")
}

// BenchmarkWhy asks about a goal whose 100,000 items all need one lease, and about one of them.
func BenchmarkWhy(b *testing.B) {
	f := start(b)
	f.holder("bob", plain, "db")
	specs := []wire.ItemSpec{{Title: "goal", Key: "goal", Goal: true}}
	for i := 1; i < wire.MaxFamilyItems; i++ {
		spec := needing("db", plain)
		spec.Title, spec.Key, spec.Parent = "part", fmt.Sprint(i), "goal"
		specs = append(specs, spec)
	}
	for part := range slices.Chunk(specs, wire.MaxImportItems) {
		rig.Must(f.Import(b.Context(), wire.Order{}, part, nil))(b)
	}
	for _, item := range []wire.ItemRef{"goal", "1"} {
		b.Run(string(item), func(b *testing.B) {
			for b.Loop() {
				rig.Must(f.Why(b.Context(), wire.WhyRequest{Item: item}))(b)
			}
		})
	}
}
