//go:build unix

package console

import (
	"fmt"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// showNeed narrows the overview to the one need of a kind, and checks what its row says and what it asks why of.
func (b *tab) showNeed(kind wire.AlarmKind, text, subject string) {
	b.t.Helper()
	b.goTo("#/?show=" + string(kind))
	b.until(fmt.Sprintf(
		"(rows => rows.length === 1 && rows[0].innerText.includes(%q))(document.querySelectorAll('.need'))", text))
	b.until(fmt.Sprintf(`document.querySelector('.need a[href="#/why?%s"]')`, subject))
}

func TestEachNeedAsksWhyAndIsDealtWithFromItsRow(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	alice := f.agent("alice")
	failed := f.take(alice, wire.ItemSpec{Title: "Compile", Queue: "builds", MaxFailures: new(1)})
	rig.Must(failed.Exit(ctx, 2, ""))(t)
	capped := f.take(alice, wire.ItemSpec{Title: "Summarise", Queue: "notes", MaxSpend: 5})
	rig.Is(t, rig.ErrorOf(capped.Spend(ctx, "all", 5)), muster.ErrCapped)
	rig.Check(t, capped.Release(ctx, ""))
	watching := f.take(alice, wire.ItemSpec{Title: "Merge"})
	rig.Must(watching.Wait(ctx, wire.Wait{Monitor: &wire.MonitorSpec{Target: "the checks"}}))(t)
	costly := f.take(f.agent("bob"), wire.ItemSpec{Title: "Translate", MaxSpend: 10})
	rig.Must(costly.Spend(ctx, "most", 9))(t)
	f.open(muster.SessionConfig{Agent: "idler", Stall: 500 * time.Millisecond})
	rig.Must(alice.Mail().Send(ctx, wire.Draft{To: "bob", Text: "Well?", Deadline: 1}))(t)
	about := func(a *muster.Attempt) string { return "item=" + string(a.Item()) }

	b := browse(t, f.server.URL)
	b.showNeed(wire.AlarmMessageUnanswered, "bob left a message unanswered", "agent=bob")
	b.showNeed(wire.AlarmBudgetLow, "is near its cap", about(costly))
	b.goTo("#/")
	b.sees("Stalled agents", "Unattended monitors")
	b.picture("remedies")

	b.showNeed(wire.AlarmSpendCapped, "It has reached its cap of 5", about(capped))
	b.activate("Raise the cap")
	b.until("document.activeElement.name === 'cap'")
	b.press("9\r")
	b.sees("The cap is 9", "Nothing matches")
	for _, c := range []struct {
		kind                  wire.AlarmKind
		text, subject, action string
	}{
		{wire.AlarmWorkFailed, "exit 2", about(failed), "Retry"},
		{wire.AlarmMonitorUnattended, "the checks", about(watching), "Wake"},
		{wire.AlarmAgentStalled, "idler has stalled", "agent=idler", "Kill"},
	} {
		b.showNeed(c.kind, c.text, c.subject)
		b.activate(c.action)
		b.confirm("")
		b.sees("Nothing matches")
	}
	for _, a := range []*muster.Attempt{failed, capped, watching} {
		rig.Same(t, "the item's state", f.item(a.Item()).Item.State, wire.ItemReady)
	}
}
