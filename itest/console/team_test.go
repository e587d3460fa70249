//go:build unix

package console

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// team is a fleet whose clock begins 50 minutes ago.
type team struct {
	*fleet
	behind *atomic.Int64
}

func startTeam(t testing.TB) team {
	behind := new(atomic.Int64)
	behind.Store(int64(50 * time.Minute))
	clock := func() time.Time { return time.Now().Add(-time.Duration(behind.Load())) }
	return team{startFleet(t, "", mustertest.WithClock(clock)), behind}
}

func (f team) ago(minutes int64) { f.behind.Store(minutes * int64(time.Minute)) }

// playRelease plays a goal up to now, when one of its steps runs.
func (f team) playRelease() {
	t, ctx := f.T, f.T.Context()
	step := func(title string, agent wire.Agent, parent wire.ItemRef, after ...wire.ItemRef) wire.ItemSpec {
		return wire.ItemSpec{Title: title, Assignee: agent, Parent: parent, After: after, Queue: "builds"}
	}
	f.addPlan(wire.ItemSpec{Title: "Release 2.14", Key: "release", MaxSpend: 500},
		step("Freeze the branch", "ana", ""),
		wire.ItemSpec{Title: "Build", Goal: true, After: []wire.ItemRef{"Freeze the branch"}},
		step("Build the server", "ana", "Build"),
		step("Build the web client", "ben", "Build"),
		step("Write the notes", "cy", "", "Freeze the branch"),
		step("Run the suite", "ben", "", "Build"),
		step("Deploy", "ana", "", "Run the suite", "Write the notes"))
	ana, ben, cy := f.agent("ana"), f.agent("ben"), f.agent("cy")
	take := func(s *muster.Session) *muster.Attempt { return rig.Must(s.Take(ctx, "builds"))(t) }
	finish := func(a *muster.Attempt, minutesAgo, units int64) {
		f.ago(minutesAgo)
		rig.Must(a.Spend(ctx, "tokens", units))(t)
		rig.Must(a.Complete(ctx, ""))(t)
	}
	finish(take(ana), 44, 12)
	server, client, notes := take(ana), take(ben), take(cy)
	finish(notes, 35, 40)
	finish(server, 29, 95)
	finish(client, 12, 170)
	take(ben)
	f.ago(0)
	for _, s := range []*muster.Session{ana, ben, cy} {
		rig.Must(s.AcquireAs(ctx, wire.Sharing{Slots: 8}, "gpu"))(t)
		rig.Must(s.AcquireAs(ctx, wire.Sharing{Shared: true}, "repo/shop"))(t)
		rig.Must(f.Channels("").Join(ctx, "team", s.Agent()))(t)
	}
	rig.Must(ana.Acquire(ctx, "deploy/prod"))(t)
	rig.Must(cy.Channels().Post(ctx, "team", "The notes are in. @ben is the suite green?"))(t)
}

// declare adds what a fleet file would.
func (f team) declare() {
	t, ctx := f.T, f.T.Context()
	leapDays := wire.Timing{Cron: "30 2 29 2 *", Zone: "Europe/Berlin"}
	f.schedule("backup", leapDays, wire.ItemSpec{Title: "Copy the store"})
	f.schedule("report", yearly, wire.ItemSpec{Title: "report", Queue: "reports"})
	for _, agent := range []wire.Agent{"ana", "indexer"} {
		spec := wire.ExpectationSpec{Agent: agent, Live: 1, Grace: new(wire.Millis(0))}
		rig.Must(f.Expect(ctx, wire.ExpectRequest{ExpectationSpec: spec}))(t)
	}
	rig.Must(f.SetBudget(ctx, wire.BudgetRequest{Agent: "ana", Units: new(int64(1000))}))(t)
	rig.Must(f.SetBudget(ctx, wire.BudgetRequest{Agent: "dee", Units: new(int64(0))}))(t)
}

// visit goes to a page, and checks that it has the texts and fits its window.
func (b *tab) visit(page, name string, texts ...string) {
	b.t.Helper()
	b.goTo(page)
	b.sees(texts...)
	b.until("document.documentElement.scrollWidth <= innerWidth")
	b.picture(name)
}

func TestATeamIsSeenAndSteeredByKeyboard(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f, ctx := startTeam(t), t.Context()
	b := browse(t, f.server.URL)
	for page, text := range map[string]string{
		"goals": "There is no goal yet", "queues": "No queue is in use", "budgets": "No agent has a budget",
		"schedules": "Nothing is scheduled", "expected": "No agent is expected", "channels": "There is no channel yet",
	} {
		b.visit("#/"+page, "empty-"+page, text)
	}
	f.playRelease()
	f.declare()

	b.press("6")
	b.sees("5 of 7", "317 of 500")
	b.activate("Release 2.14")
	b.sees("spent of its cap", "4 steps")
	b.visit("#/goal/release?view=timeline&show=critical", "critical", "Build the web client", "Deploy")
	b.lacks("Build the server")
	b.until("document.querySelectorAll('.bar.critical .past').length === 3")
	b.until("document.querySelectorAll('.bar.critical .ahead').length === 2")
	b.sees("from now")
	b.goTo("#/goal/release")
	b.sees("Build the server")
	b.activate("Fold all")
	b.lacks("Build the server")

	b.visit("#/queues?q=builds", "queues", "Oldest wait")
	b.activate("Set cap")
	b.press("1\r")
	b.sees("runs at most 1 item at once", "at its cap")
	b.activate("Pause")
	b.confirm("")
	b.press("1")
	b.sees("It is paused, and holds 1 item", "indexer is absent", "dee has spent its budget")
	b.until("[...document.querySelectorAll('.need')].every(row => row.querySelector('a[href^=\"#/why?\"]'))")
	b.activate("Resume")
	b.confirm("")
	b.lacks("It is paused")
	b.activate("Set budget")
	b.press("50\r")
	b.lacks("dee has spent its budget")
	b.visit("#/expected?show=absent", "expected", "indexer", "0 of 1")
	b.activate("Stop expecting")
	b.confirm("")
	b.sees("No expected agent matches")

	b.visit("#/schedules", "schedules", "Europe/Berlin", "every 365d")
	b.activate("backup")
	b.sees("It has not run yet")
	b.activate("Run now")
	b.confirm("")
	b.sees("No worker has taken it yet")
	b.activate("Pause")
	b.confirm("")
	b.activate("Resume")
	b.confirm("")
	b.sees("It runs next at")

	b.visit("#/holdings", "slots", "3 of 8 slots taken, 5 free", "3 readers")
	b.press("9")
	b.activate("#team")
	b.sees("is the suite green?")
	b.run("document.querySelector('textarea').focus()")
	b.press("<i>Ship</i> it @ana\t\r")
	b.sees("Posted to #team", "<i>Ship</i> it @ana")
	posts := rig.Must(f.Channels("").Read(ctx, wire.PostsQuery{Channel: "team"}))(t).Posts
	rig.Same(t, "whom the post wakes", fmt.Sprint(posts[len(posts)-1].Mentioned), "[ana]")
	rig.Must(f.Channels("").Post(ctx, "team", "And one from elsewhere"))(t)
	b.sees("And one from elsewhere")

	f.crashLoop("looper")
	rig.Check(t, f.agent("once").Exit(ctx, 9, ""))
	b.visit("#/", "needs", "looper keeps crashing", "exit 7", "once exited with an error", "exit 9")
	b.activate("Mark as seen")
	b.lacks("once exited")
	b.sees("looper keeps crashing")
	b.until("document.title.startsWith('(1) ')")
	b.visit("#/agents?q=looper", "crash-loop", "Spawned by", "starting", "crash loop")
}
