//go:build unix

package console

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// lifelike plays the last three hours of a small fleet, and returns an item with much to show.
func lifelike(t *testing.T) (*fleet, wire.ItemID) {
	var behind atomic.Int64
	ago := func(minutes int64) { behind.Store(minutes * int64(time.Minute)) }
	ago(180)
	f, ctx := startFleet(t, "",
		mustertest.WithClock(func() time.Time { return time.Now().Add(-time.Duration(behind.Load())) })), t.Context()
	start := func(
		name wire.Agent, parent *muster.Session, status wire.Status, note string, resources ...wire.Resource,
	) *muster.Session {
		config := muster.SessionConfig{Agent: name}
		if parent != nil {
			config.Parent = parent.ID()
		}
		session := f.open(config)
		rig.Check(t, session.SetStatus(ctx, status, note))
		if len(resources) > 0 {
			rig.Must(session.Acquire(ctx, resources...))(t)
		}
		return session
	}
	ask := func(from, to *muster.Session, question, answer string) {
		rig.Must(from.Mail().Send(ctx, wire.Draft{To: to.Agent(), Text: question}))(t)
		if letter := rig.Must(to.Receive(ctx))(t); answer != "" {
			rig.Must(to.Mail().Reply(ctx, letter.ID.Ref(), wire.Answer{Text: answer}))(t)
		}
	}

	planner := start("planner", nil, wire.StatusWorking, "Splitting the checkout rewrite into items")
	first := start("backend", planner, wire.StatusWorking, "")
	rig.Must(f.take(first, wire.ItemSpec{Title: "Add idempotency keys to refunds"}).Complete(ctx, "Merged"))(t)
	ago(140)
	rig.Check(t, first.Close(ctx))
	second := start("backend", planner, wire.StatusWorking, "")
	ago(95)
	rig.Must(f.Kill(ctx, wire.KillRequest{
		Session: second.ID(), Order: wire.Order{By: "ops", Note: "looping on one test"},
	}))(t)
	ago(80)
	backend := start("backend", planner, wire.StatusWorking, "Moving tax rules behind the new API",
		"repo/shop/api/tax.go", "repo/shop/api/tax_test.go")
	rig.Must(backend.TakeClaims(ctx, "repo/shop/api"))(t)
	frontend := start("frontend", planner, wire.StatusWorking, "Rebuilding the payment form", "repo/shop/web/checkout")
	ago(52)
	reviewer := start("reviewer", nil, wire.StatusIdle, "Waiting for the next pull request")
	tester := start("tester", backend, wire.StatusWorking, "Integration suite, 212 of 340", "env/staging")
	start("migrator", backend, wire.StatusBlocked, "Needs read access to the billing replica", "db/billing/schema")
	start("docs", frontend, wire.StatusDone, "Updated the checkout guide")
	release := start("release", planner, wire.StatusIdle, "Holding 2.14 for approval")
	ago(31)
	paying := f.take(release, wire.ItemSpec{
		Title: "Publish the 2.13.4 hotfix", Queue: "release", Body: "Tag the commit, push the image and announce it.",
		Revision: "41be07d",
	})
	rig.Must(paying.Note(ctx, wire.Note{
		Progress: new("Tagged and built."), Evidence: []string{"Smoke tests pass"}, Next: new("Push the image."),
	}))(t)
	rig.Must(paying.BeginEffect(ctx, "push-image", "Push shop:2.13.4 to the registry"))(t)
	rig.Must(paying.SettleEffect(ctx, wire.Settlement{Key: "push-image", State: wire.EffectUnknown}))(t)
	rig.Must(paying.Wait(ctx, wire.Wait{Effect: true}))(t)
	ago(18)
	rig.Must(f.take(release, wire.ItemSpec{Title: "Release 2.14", Queue: "release"}).Wait(ctx, wire.Wait{
		Gate: "Staging is green. Deploy to production?", Revision: "9f3c2ab",
	}))(t)
	rig.Must(f.take(frontend, wire.ItemSpec{Title: "Merge the address form"}).Wait(ctx, wire.Wait{
		Monitor: &wire.MonitorSpec{Target: "Checks of pull request 512"},
	}))(t)
	ago(7)
	f.add(wire.ItemSpec{Title: "Drop the legacy orders table", Gate: true})
	rig.Check(t, start("indexer", nil, wire.StatusWorking, "").Exit(ctx, 137, "out of memory"))
	f.take(backend, wire.ItemSpec{Title: "Move tax rules behind the API"})
	f.take(tester, wire.ItemSpec{Title: "Run the integration suite", Queue: "test"})
	for _, title := range []string{
		"Remove the old cart cookie", "Translate the error messages", "Speed up the order search",
	} {
		f.add(wire.ItemSpec{Title: title})
	}
	rig.Must(f.Freeze(ctx, wire.FreezeRequest{
		Agent: "scraper", Order: wire.Order{By: "ops", Note: "Runaway spend"},
	}))(t)
	ago(0)
	ask(planner, backend, "Can the tax change ship without the migration?",
		"Yes. It reads the old column until the flag is on.")
	ask(frontend, reviewer, "Please review the payment form.", "Two comments, both small.")
	ask(backend, tester, "Run the suite against my branch.", "")
	return f, paying.Item()
}

func TestEveryPageShowsALifelikeFleetInLightAndDark(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f, item := lifelike(t)
	b := browse(t, f.server.URL)
	b.resize(1280, 790)
	for scheme, background := range map[string]string{"light": "rgb(245, 246, 248)", "dark": "rgb(16, 19, 24)"} {
		b.prefer(scheme)
		b.until("getComputedStyle(document.body).backgroundColor === '" + background + "'")
		shows := func(name string, texts ...string) {
			b.sees(texts...)
			b.picture(name + "-" + scheme)
		}
		b.goTo("#/")
		shows("overview", "indexer exited", "billing replica", "Deploy to production?", "push-image",
			"pull request 512", "Runaway spend")
		b.activate("Approve")
		shows("dialog", "Approve this?")
		b.activate("Back")
		b.goTo("#/agents")
		shows("agents", "Spawned by", "env/staging")
		b.goTo("#/graph")
		shows("graph", "spawned", "prompted", "replied to")
		b.goTo("#/agent/backend")
		shows("agent", "signed out", "Killed by ops: looping on one test", "repo/shop/api/tax.go", "idempotency keys",
			"until the flag is on")
		b.goTo("#/holdings")
		shows("holdings", "db/billing/schema", "Claims")
		b.goTo("#/work")
		shows("work", "Remove the old cart cookie", "at a gate")
		b.goTo("#/item/" + string(item))
		shows("item", "Smoke tests pass", "Push shop:2.13.4")
	}
}
