package work

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestItemsAreFoundByEveryWordOfASearchOrByTheirIDs(t *testing.T) {
	f := start(t)
	refund := f.add(wire.ItemSpec{Title: "Refund the CAFÉ", Key: "pay-17"})
	bill := f.add(wire.ItemSpec{Title: "Bill the café", Queue: "money"})
	for search, want := range map[string]string{
		"café":            "[Refund the CAFÉ Bill the café]",
		" PAY-1  refund ": "[Refund the CAFÉ]",
		"refund bill":     "[]",
		bill.ID.Short():   "[Bill the café]",
		"-":               "[Refund the CAFÉ]", // Every id has one too.
	} {
		rig.Same(t, search, fmt.Sprint(f.titles(wire.ItemsRequest{Search: search})), want)
	}
	rig.Same(t, "in a queue", f.titles(wire.ItemsRequest{Search: "café", Queue: "money"}), []string{bill.Title})
	ids := []wire.ItemID{bill.ID, "00000000-0000-7000-8000-000000000000", bill.ID, refund.ID}
	rig.Same(t, "by id", f.titles(wire.ItemsRequest{IDs: ids}), []string{refund.Title, bill.Title})

	for _, bad := range []wire.ItemsRequest{
		{Offset: 1}, {Newest: true, Offset: -1}, {Newest: true, Offset: 1, Page: "1"}, {IDs: []wire.ItemID{"pay-17"}},
	} {
		rig.Refused(f.Items(f.Ctx, bad))(t, muster.ErrInvalid)
	}
	long := wire.ItemsRequest{Search: strings.Repeat("x", wire.MaxTitleBytes+1)}
	rig.Refused(f.Items(f.Ctx, long))(t, wire.CodeTooLarge)
}

func TestNewestItemsAreThoseLastAddedOrFinished(t *testing.T) {
	f := start(t)
	for _, name := range []string{"a", "b", "c", "d"} {
		f.add(spec(name))
	}
	rig.Must(f.CancelItem(f.Ctx, about("b")))(t)
	rig.Must(f.CancelItem(f.Ctx, about("a")))(t)
	page := func(request wire.ItemsRequest) (string, wire.Page) {
		request.Newest, request.Limit = true, new(3)
		list := rig.Must(f.Items(f.Ctx, request))(t)
		var keys string
		for _, item := range list.Items {
			keys += item.Key
		}
		return fmt.Sprint(keys, " of ", list.Total), list.NextPage
	}
	first, next := page(wire.ItemsRequest{})
	rig.Same(t, "the first page", first, "abd of 4")
	for want, request := range map[string]wire.ItemsRequest{
		"c of 4":  {Page: next},
		"dc of 4": {Offset: 2},
		" of 4":   {Offset: 9},
		"ab of 2": {States: []wire.ItemState{wire.ItemCancelled}},
	} {
		got, next := page(request)
		rig.Same(t, "a last page", got+string(next), want)
	}
}
