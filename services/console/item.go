package console

import (
	"context"
	"net/http"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// itemDetail is all that one item's page shows.
type itemDetail struct {
	wire.ItemDetail
	// Awaited is one page of its needs.
	Awaited window[wire.Prerequisite] `json:"awaited"`
	// Related has those, its parent and the ancestor that holds it, unless they have aged out.
	Related map[wire.ItemID]relative `json:"related"`
	Orders  pastOrders               `json:"orders"`
	// Repairable is set if the mesh can skip, pause and edit an item.
	Repairable bool     `json:"repairable"`
	Missing    []string `json:"missing"`
}

// relative is what an item's page shows of another.
type relative struct {
	Title string         `json:"title"`
	Key   string         `json:"key,omitzero"`
	State wire.ItemState `json:"state"`
}

func readItem(w *watch, r *http.Request) (itemDetail, error) {
	if _, err := w.latest(r.Context()); err != nil { // The book of orders begins with a view.
		return itemDetail{}, err
	}
	ref := r.FormValue("id")
	detail, err := recall(w, "item "+ref, slices.Concat(standingKinds, []wire.Kind{wire.KindSpend}),
		func(ctx context.Context, _ wire.ItemDetail) (wire.ItemDetail, error) {
			return w.client.Item(ctx, wire.ItemRef(ref))
		})
	if err != nil {
		return itemDetail{}, err
	}
	page := itemDetail{ItemDetail: detail, Orders: w.ordersAbout(&detail.Item, r.FormValue("orders"))}
	page.Awaited = windowOf(listOf(detail.Needs), r.FormValue("needs"), itself)
	page.Repairable, err = w.upgraded()
	if page.Repairable {
		page.Related, err = w.relatives(&detail.Item, page.Awaited.Rows)
	}
	if err != nil {
		page.Missing = []string{"related items"}
	}
	return page, nil
}

func itself[T any](value T) T { return value }

func (w *watch) relatives(item *wire.Item, needs []wire.Prerequisite) (map[wire.ItemID]relative, error) {
	ids := slices.DeleteFunc([]wire.ItemID{item.Parent, item.HeldBy}, func(id wire.ItemID) bool { return id == "" })
	for _, need := range needs {
		ids = append(ids, need.ID)
	}
	related := map[wire.ItemID]relative{}
	if len(ids) == 0 {
		return related, nil
	}
	for request := (wire.ItemsRequest{IDs: ids, Limit: new(len(ids))}); ; {
		items, err := w.items(request)
		for _, other := range items.Items {
			related[other.ID] = relative{Title: other.Title, Key: other.Key, State: other.State}
		}
		if err != nil || items.NextPage == "" {
			return related, err
		}
		request.Page = items.NextPage
	}
}
