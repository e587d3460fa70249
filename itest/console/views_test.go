//go:build unix

package console

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func (f *fleet) schedule(name wire.ScheduleName, timing wire.Timing, item wire.ItemSpec) {
	spec := wire.ScheduleSpec{Template: wire.Template{Name: name, Item: item}, Timing: timing}
	rig.Must(f.SetSchedule(f.T.Context(), wire.ScheduleRequest{ScheduleSpec: spec}))(f.T)
}

var yearly = wire.Timing{Every: wire.ToMillis(365 * 24 * time.Hour)}

func TestAScheduleListsItsOwnRuns(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "")
	for _, name := range []wire.ScheduleName{"night", "nightly"} {
		f.schedule(name, yearly, wire.ItemSpec{Title: string(name)})
	}
	for _, name := range []string{"night", "nightly", "night"} {
		rig.Same(t, "status", f.api("run-schedule", `{"name":"`+name+`"}`).status, http.StatusOK)
	}
	rig.Same(t, "the runs", f.titles("schedule?name=night", "runs"), "night,night of 2")
	rig.Same(t, "an unknown one", f.api("schedule?name=day", "").status, http.StatusNotFound)
}

func TestHoldingsCountSlotsAndReadersAndFindTheHolderOfACoveredPath(t *testing.T) {
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	for _, name := range []wire.Agent{"alice", "bob"} {
		session := f.agent(name)
		rig.Must(session.AcquireAs(ctx, wire.Sharing{Slots: 3}, "gpu"))(t)
		rig.Must(session.AcquireAs(ctx, wire.Sharing{Shared: true}, "Src"))(t)
		rig.Must(session.TakeClaims(ctx, "docs/"+wire.Resource(name)))(t)
	}
	type page struct {
		Rows []struct {
			Resource string `json:"resource"`
			Agent    string `json:"agent"`
		} `json:"rows"`
	}
	type holdings struct {
		Leases page `json:"leases"`
		Claims page `json:"claims"`
		Pools  []struct {
			Slots   int   `json:"slots"`
			Holders int   `json:"holders"`
			Taken   []int `json:"taken"`
		} `json:"pools"`
	}
	for query, want := range map[string]string{
		"q=gpu+bob":           "{{[{gpu bob}]} {[]} [{3 2 [0 1]}]}",
		"q=./Src/api/tax.go":  "{{[{Src alice} {Src bob}]} {[]} [{0 2 []}]}",
		"q=docs/bob/guide.md": "{{[]} {[{docs/bob bob}]} []}",
		"q=docs/bobby":        "{{[]} {[]} []}",
		"q=alice&show=shared": "{{[{Src alice}]} {[{docs/alice alice}]} [{0 2 []}]}",
	} {
		rig.Same(t, query, fmt.Sprint(rig.Decode[holdings](t, f.api("holdings?"+query, "").body)), want)
	}
}

func TestPostsArePagedBackAndNewOnesMoveNoPage(t *testing.T) {
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	rig.Must(f.Channels("").Join(ctx, "team", "alice"))(t)
	for i := range 110 {
		rig.Must(f.Channels("").Post(ctx, "team", fmt.Sprintf("post %d.", i+1)))(t)
	}
	type channel struct {
		Rows        []wire.Post `json:"rows"`
		Found       int         `json:"found"`
		NewerBefore int         `json:"newer_before"`
	}
	read := func(query string) channel { return rig.Decode[channel](t, f.api("channel?name=team&"+query, "").body) }
	span := func(query string) string {
		c := read(query)
		first, last := c.Rows[0].Number, c.Rows[len(c.Rows)-1].Number
		return fmt.Sprintf("%d to %d of %d, then %d", first, last, c.Found, c.NewerBefore)
	}
	rig.Same(t, "the newest", span(""), "110 to 61 of 110, then 0")
	rig.Same(t, "the oldest", span("before=11"), "10 to 1 of 110, then 61")
	long := strings.Repeat("long ", 1000) + "END"
	rig.Must(f.Channels("").Post(ctx, "team", long))(t)
	rig.Appears(t, func() string { return span("before=61") }, "60 to 11 of 111, then 111")
	rig.Same(t, "a search", span("q=end"), "111 to 111 of 1, then 0")
	if cut := read("").Rows[0].Text; len(cut) >= len(long) {
		t.Errorf("a list has %d bytes of a post", len(cut))
	}
	rig.Same(t, "the whole", read("whole=111").Rows[0].Text, long)
}

func TestTheViewsOfAnIdleFleetAskNothingTwice(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "")
	f.heldPlans()
	f.crashLoop("looper")
	f.schedule("night", yearly, wire.ItemSpec{Title: "night"})
	rig.Must(f.Channels("").Join(t.Context(), "team", "alice"))(t)
	frames := func() uint64 { return rig.Must(f.Status(t.Context()))(t).Ledger.Frames }
	// Each try but the first finds the answers of the one before, unless the fleet had not yet settled.
	rig.Eventually(t, "ten looks append fewer frames than one question each would", func() error {
		before := frames()
		for range 10 {
			for _, path := range []string{
				"overview", "goals", "goal?id=stuck", "queues", "budgets", "schedules", "schedule?name=night",
				"expectations", "channels", "channel?name=team",
			} {
				rig.Same(t, path, f.api(path, "").status, http.StatusOK)
			}
		}
		if appended := frames() - before; appended > 4 {
			return fmt.Errorf("they appended %d", appended)
		}
		return nil
	})
}

func TestAQueueNamesTheItemToAskWhyOf(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "")
	f.add(wire.ItemSpec{Title: "Gated", Queue: "mixed", Gate: true})
	ready := f.add(wire.ItemSpec{Title: "Ready", Queue: "mixed"})
	f.add(wire.ItemSpec{Title: "Ready later", Queue: "mixed"})
	gated := f.add(wire.ItemSpec{Title: "Gated", Queue: "held", Gate: true})
	f.add(wire.ItemSpec{Title: "Gated later", Queue: "held", Gate: true})
	type page struct {
		Rows []wire.QueueStatus `json:"rows"`
	}
	for queue, want := range map[string]wire.ItemID{"mixed": ready.ID, "held": gated.ID} {
		rig.Same(t, queue, rig.Decode[page](t, f.api("queues?q="+queue, "").body).Rows[0].Oldest, want)
	}
}
