//go:build unix

package console

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// chores adds "Chore 0." and so on. Every third is in the queue "thirds".
func (f *fleet) chores(count int) {
	specs := make([]wire.ItemSpec, count)
	for i := range specs {
		specs[i] = wire.ItemSpec{Title: fmt.Sprintf("Chore %d.", i), Key: fmt.Sprint("chore-", i)}
		if i%3 == 0 {
			specs[i].Queue = "thirds"
		}
	}
	rig.Must(f.AddItems(f.T.Context(), wire.Order{}, specs...))(f.T)
}

// hasRows waits for the page to show so many rows of tables.
func (b *tab) hasRows(count int) {
	b.t.Helper()
	b.until(fmt.Sprintf("[...document.querySelectorAll('tbody tr')].filter(e => e.checkVisibility()).length === %d",
		count))
}

type itemRows struct {
	Rows  []wire.Item `json:"rows"`
	From  int         `json:"from"`
	Total int         `json:"total"`
}

func TestTheNewestFailureIsFirstAndAPageBeyondTheEndIsTheLast(t *testing.T) {
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	f.chores(60)
	worker := f.agent("worker")
	for range 3 {
		rig.Must(rig.Must(worker.Take(ctx, "thirds"))(t).GiveUp(ctx, "no"))(t)
	}
	for query, want := range map[string]string{
		"state=failed":          "3 from 0 of 3: Chore 6.",
		"state=failed&from=50":  "3 from 0 of 3: Chore 6.",
		"from=5000":             "7 from 50 of 57: Chore 9.",
		"queue=Thirds&q=chore5": "0 from 0 of 0: ",
		"queue=Thirds&q=e-5":    "3 from 0 of 3: Chore 57.",
	} {
		page, first := rig.Decode[itemRows](t, f.api("items?"+query, "").body), ""
		if len(page.Rows) > 0 {
			first = page.Rows[0].Title
		}
		rig.Same(t, query, fmt.Sprintf("%d from %d of %d: %s", len(page.Rows), page.From, page.Total, first), want)
	}
}

func TestAPageOfLargeItemsLeavesNoneOut(t *testing.T) {
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	worker, result := f.agent("worker"), strings.Repeat("x", wire.MaxResultBytes)
	const items = 50
	for range items {
		rig.Must(f.take(worker, wire.ItemSpec{Title: "Large"}).Complete(ctx, result))(t)
	}
	if one := rig.Must(f.Items(ctx, wire.ItemsRequest{}))(t); len(one.Items) == items {
		t.Fatal("they fit in one reply")
	}
	rig.Same(t, "rows", len(rig.Decode[itemRows](t, f.api("items?state=done", "").body).Rows), items)
}

func TestWorkIsSearchedFilteredAndTurnedByKeyboard(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	f.chores(120)
	b := browse(t, f.server.URL+"/#/work")
	b.sees("1–50 of 120", "Chore 119.")
	b.until(`document.querySelectorAll('tbody a[href^="#/why?item="]').length === 50`)
	b.activate("Next")
	b.sees("51–100 of 120")
	b.reload()
	b.sees("51–100 of 120", "Chore 69.")
	b.activate("Previous")
	b.sees("1–50 of 120")
	b.activate("Next")
	b.sees("51–100 of 120")
	b.press("/E-11")
	b.hasRows(11)
	b.press("\tthirds")
	b.hasRows(3)
	b.until("location.hash === '#/work?q=E-11&queue=thirds'")
	b.press("!")
	b.hasRows(0)
	b.until("document.querySelector('.notice')?.textContent.includes('thirds!')")
	b.press("\b")
	b.hasRows(3)
}

func TestAViewThatCannotBeReadHasNotTheRowsOfTheLast(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	f.chores(3)
	b := browse(t, f.server.URL+"/#/work")
	b.hasRows(3)
	f.Mesh.StopService(t, wire.ServiceWork)
	b.press("/e-1")
	b.sees("This could not be read")
	b.hasRows(0)
	b.picture("work-unanswered")
	f.Mesh.StartService(t, wire.ServiceWork)
	b.hasRows(1)
	b.lacks("This could not be read")
}

func TestALongQueueNameOrAPhoneLeavesTheButtonsOnScreen(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f, name := startFleet(t, ""), strings.Repeat("w", wire.MaxNameBytes)
	f.add(wire.ItemSpec{Title: "Ship", Gate: true, Queue: wire.Queue(name), Assignee: wire.Agent(name)})
	b := browse(t, f.server.URL+"/#/work")
	for _, width := range []int{375, 900, 1280} {
		b.resize(width, 800)
		b.until(`(all => all.length === 3 && all.every(e => e.getBoundingClientRect().right <= innerWidth))(
			[...document.querySelectorAll('tbody .actions > *')])`)
	}
}
