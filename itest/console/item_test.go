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
	"github.com/muster/muster/pkg/wire/units"
)

func signed(item wire.ItemRef, by, note string) wire.ItemOrder {
	return wire.ItemOrder{Item: item, Order: wire.Order{By: by, Note: note}}
}

// ordersAre waits for an item's page to have these orders, latest first.
func (f *fleet) ordersAre(item string, want ...string) {
	f.T.Helper()
	rig.Appears(f.T, func() string {
		page := rig.Decode[struct {
			Orders struct {
				Rows []struct {
					What string `json:"what"`
					By   string `json:"by"`
					Note string `json:"note"`
				} `json:"rows"`
			} `json:"orders"`
		}](f.T, f.api("item?id="+item, "").body)
		return fmt.Sprint(page.Orders.Rows)
	}, "[{"+strings.Join(want, "} {")+"}]")
}

func TestAnItemKeepsEveryOrderWithItsAuthorAndNote(t *testing.T) {
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	alice := f.agent("alice")
	rig.Must(f.take(alice, wire.ItemSpec{Title: "Ship", Key: "ship"}).Wait(ctx, wire.Wait{Gate: "Deploy?"}))(t)
	rig.Must(f.Reject(ctx, wire.RejectRequest{
		Rework: true, ApproveRequest: wire.ApproveRequest{ItemOrder: signed("ship", "ann", "no tests")},
	}))(t)
	rig.Must(rig.Must(alice.Take(ctx, ""))(t).Wait(ctx, wire.Wait{Gate: "Deploy?"}))(t)
	f.ordersAre("ship", "sent back for rework ann no tests") // It was given before the console looked.

	rig.Must(f.Approve(ctx, wire.ApproveRequest{ItemOrder: signed("ship", "bob", "fine")}))(t)
	rig.Must(f.Pause(ctx, wire.PauseRequest{Item: "ship", Order: wire.Order{By: "cy", Note: "Friday"}}))(t)
	rig.Must(f.EditItem(ctx, wire.EditRequest{
		ItemOrder: signed("ship", "di", "urgent"), ItemChange: wire.ItemChange{Priority: new(5)},
	}))(t)
	rig.Must(f.Resume(ctx, wire.PauseRequest{Item: "ship", Order: wire.Order{By: "cy", Note: "Monday"}}))(t)
	rig.Must(f.CancelItem(ctx, signed("ship", "ed", "oops")))(t)
	rig.Must(f.RetryItem(ctx, signed("ship", "ed", "sorry")))(t)
	rig.Must(f.SkipItem(ctx, signed("ship", "fay", "by hand")))(t)
	f.ordersAre("ship", "skipped fay by hand", "retried ed sorry", "cancelled ed oops", "resumed cy Monday",
		"edited di urgent", "paused cy Friday", "approved bob fine", "sent back for rework ann no tests")
}

func TestAnOrderAboutAStepIsNotShownAsItsGoals(t *testing.T) {
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	f.heldPlans()
	rig.Until(t, "the goal is stuck", func() bool { return f.Show("stuck").Item.Stuck })
	rig.Must(f.RetryItem(ctx, signed("failed", "ann", "again")))(t)
	rig.Must(f.CancelItem(ctx, signed("stuck", "bob", "enough")))(t)
	f.ordersAre("stuck", "cancelled bob enough")
}

func TestAnItemOffersOnlyOrdersThatTheMeshTakes(t *testing.T) {
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	worker := f.agent("worker")
	// Each case makes an item with the key that it is given.
	add := func(spec wire.ItemSpec) func(wire.ItemRef) {
		return func(key wire.ItemRef) {
			spec.Title, spec.Key = "t", string(key)
			f.add(spec)
		}
	}
	own := func(key wire.ItemRef) wire.ItemSpec {
		return wire.ItemSpec{Title: "t", Key: string(key), Queue: wire.Queue(key)}
	}
	unsure := func(spec wire.ItemSpec) {
		attempt := f.take(worker, spec)
		rig.Must(attempt.BeginEffect(ctx, "pay", ""))(t)
		rig.Must(attempt.SettleEffect(ctx, wire.Settlement{Key: "pay", State: wire.EffectUnknown}))(t)
		rig.Must(attempt.Wait(ctx, wire.Wait{Effect: true}))(t)
	}
	cases := map[string]struct {
		prepare func(wire.ItemRef)
		offers  string
	}{
		"ready":   {add(wire.ItemSpec{MaxSpend: 5}), "cancel edit pause raise_cap skip"},
		"gated":   {add(wire.ItemSpec{Gate: true}), "cancel decide edit pause skip"},
		"delayed": {add(wire.ItemSpec{Delay: wire.ToMillis(time.Hour)}), "cancel edit pause retry skip"},
		"running": {func(key wire.ItemRef) { f.take(f.agent("busy"), own(key)) }, "cancel edit pause"},
		"done":    {func(key wire.ItemRef) { rig.Must(f.take(worker, own(key)).Complete(ctx, ""))(t) }, ""},
		"failed": {
			func(key wire.ItemRef) { rig.Must(f.take(worker, own(key)).GiveUp(ctx, "no"))(t) }, "edit retry skip",
		},
		"paused": {func(key wire.ItemRef) {
			f.add(own(key))
			rig.Must(f.Pause(ctx, wire.PauseRequest{Item: key}))(t)
		}, "cancel edit resume skip"},
		"unsure": {func(key wire.ItemRef) { unsure(own(key)) }, "cancel edit pause"},
		"unsure-goal": {func(key wire.ItemRef) {
			add(wire.ItemSpec{Goal: true})(key)
			add(wire.ItemSpec{Goal: true, Parent: key})(key + "-part")
			unsure(wire.ItemSpec{Title: "t", Parent: key + "-part", Queue: wire.Queue(key)})
		}, "cancel edit pause"},
		"goal": {func(key wire.ItemRef) {
			add(wire.ItemSpec{Goal: true})(key)
			add(wire.ItemSpec{Parent: key})(key + "-step")
		}, "cancel edit pause skip"},
		"busy-goal": {func(key wire.ItemRef) {
			add(wire.ItemSpec{Goal: true})(key)
			f.take(f.agent("busy"), wire.ItemSpec{Title: "t", Parent: key, Queue: wire.Queue(key)})
		}, "cancel edit pause"},
		"orphan": {func(key wire.ItemRef) {
			add(wire.ItemSpec{Goal: true})(key + "-goal")
			add(wire.ItemSpec{Parent: key + "-goal"})(key)
			rig.Must(f.CancelItem(ctx, wire.ItemOrder{Item: key + "-goal"}))(t)
			rig.Until(t, "it is cancelled", func() bool { return f.Show(key).Item.State == wire.ItemCancelled })
		}, "edit skip"},
	}
	routes := map[string][2]string{
		"cancel": {"cancel"}, "decide": {"approve", `,"if_match":"ETAG"`}, "edit": {"edit", `,"priority":1`},
		"pause": {"pause"}, "raise_cap": {"edit", `,"max_spend":9`}, "resume": {"resume"}, "retry": {"retry"},
		"skip": {"skip"},
	}
	for name, c := range cases {
		c.prepare(wire.ItemRef(name))
		offers := rig.Decode[struct {
			Offers map[string]bool `json:"offers"`
		}](t, f.api("item?id="+name, "").body).Offers
		for offer, route := range routes {
			wanted := strings.Contains(c.offers, offer)
			rig.Same(t, name+" offers "+offer, offers[offer], wanted)
			if !wanted {
				continue
			}
			key := wire.ItemRef(name + "-" + offer)
			c.prepare(key)
			more := strings.ReplaceAll(route[1], "ETAG", string(f.Show(key).Item.ETag))
			if got := f.api(route[0], fmt.Sprintf(`{"item":%q%s}`, key, more)); got.status != http.StatusOK {
				t.Errorf("%s: %s", key, got.body)
			}
		}
	}
}

func TestAnItemsPageNamesWhatItWaitsForAndShowsItsWholeTitle(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f, title := startFleet(t, ""), strings.Repeat("A long title, ", 60)+"and its end"
	delayed := f.add(wire.ItemSpec{
		Title: "Warm the cache", Key: "warm", Delay: wire.ToMillis(48 * time.Hour),
		Timeout: wire.ToMillis(90 * time.Minute),
	})
	f.add(wire.ItemSpec{Title: title, Key: "a key/with 100% spaces?", After: []wire.ItemRef{"warm"}})
	b := browse(t, f.server.URL+"/#/item/a%20key%2Fwith%20100%25%20spaces%3F")
	b.resize(375, 800)
	b.sees("and its end", "Waits for")
	b.until("(e => e.scrollHeight <= e.clientHeight)(document.querySelector('h1'))")
	b.until(`document.querySelectorAll('main a[href^="#/why?item="]').length === 2`)

	b.activate("Warm the cache")
	b.sees("1h30m")
	b.until(fmt.Sprintf("document.body.innerText.includes('It waits until ' + "+
		"new Date(%d).toLocaleString(undefined, {dateStyle: 'medium', timeStyle: 'medium'}))",
		delayed.NotBefore.UnixMilli()))
}

func TestAnItemIsRepairedByKeyboardAndItsPageSaysWhoDidWhat(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	item := f.add(wire.ItemSpec{Title: "Ship", Body: "one\r\ntwo", MaxSpend: 5})
	b := browse(t, f.server.URL+"/#/item/"+string(item.ID))
	b.activate("Pause")
	b.confirm("not on a Friday")
	b.sees("Paused by console", "not on a Friday")
	b.activate("Resume")
	b.confirm("")
	b.sees("The item is ready.", "Resumed by console")
	b.activate("Raise the cap")
	b.press("50\r")
	b.sees("0 of 50")
	b.activate("Edit")
	b.picture("item-edit")
	b.press("\r")
	b.sees("Nothing has been changed.")
	b.run("document.activeElement.select()")
	b.press("Ship it\r")
	b.until("document.querySelector('h1').textContent === 'Ship it'")
	b.activate("Skip")
	b.confirm("done by hand")
	b.sees("Skipped by console")
	b.until("!document.querySelector('main button')")
	if got := f.item(item.ID).Item; !got.Skipped || got.MaxSpend != 50 || got.Body != "one\r\ntwo" {
		t.Errorf("the item is %+v", got)
	}
}

func TestDurationsAndSizesAreWrittenAsTheCommandLineWritesThem(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	b := browse(t, startFleet(t, "").server.URL)
	b.run("import('./web/parts.js').then(parts => window.parts = parts)")
	b.until("window.parts")
	for _, ms := range []int64{0, 250, 1500, 60_000, 5_400_000, 90_061_001, 172_800_000} {
		b.until(fmt.Sprintf("parts.exactDuration(%d) === %q", ms, units.Duration(time.Duration(ms)*time.Millisecond)))
	}
	for _, bytes := range []int64{0, 1000, 1536, 512 << 20, 1 << 50} {
		b.until(fmt.Sprintf("parts.size(%d) === %q", bytes, units.Size(bytes)))
	}
	b.until("[-5000, 999, 90500, 5430000, 172890000].map(parts.duration).join() === '0s,0s,1m30s,1h30m,2d'")
	const quoted = `key run@2031-01-02T03:04:05Z, "at 2031-01-02T03:04:05Z"`
	b.until(fmt.Sprintf("parts.localTimes(%q) === %[1]q", quoted))
}
