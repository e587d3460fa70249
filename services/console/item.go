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
	Offers  offers                   `json:"offers"`
	Missing []string                 `json:"missing"`
}

// relative is what an item's page shows of another.
type relative struct {
	Title string         `json:"title"`
	Key   string         `json:"key,omitzero"`
	State wire.ItemState `json:"state"`
	// closed is set if no child of it can start again.
	closed bool
}

func readItem(w *watch, r *http.Request) (wire.ItemDetail, error) {
	ref := r.FormValue("id")
	return recall(w, "item "+ref, slices.Concat(standingKinds, []wire.Kind{wire.KindSpend}),
		func(ctx context.Context, _ wire.ItemDetail) (wire.ItemDetail, error) {
			return w.client.Item(ctx, wire.ItemRef(ref))
		})
}

func readItemPage(w *watch, r *http.Request) (itemDetail, error) {
	if _, err := w.latest(r.Context()); err != nil { // The book of orders begins with a view.
		return itemDetail{}, err
	}
	detail, err := readItem(w, r)
	if err != nil {
		return itemDetail{}, err
	}
	page := itemDetail{ItemDetail: detail, Orders: w.ordersAbout(&detail.Item, r.FormValue("orders"))}
	page.Awaited = windowOf(listOf(detail.Needs), r.FormValue("needs"), itself)

	var around surroundings
	around.upgraded, err = w.upgraded()
	if around.upgraded {
		page.Related, err = w.relatives(&detail.Item, page.Awaited.Rows)
		around.parentClosed = page.Related[detail.Item.Parent].closed
	}
	if err == nil && around.upgraded && detail.Children > 0 && detail.Item.State != wire.ItemDone {
		around.busyBeneath, err = w.busyBeneath(detail.Item.ID)
	}
	if err != nil {
		page.Missing = []string{"related items"}
	}
	page.Offers = offersFor(&detail, around)
	return page, nil
}

func (w *watch) busyBeneath(id wire.ItemID) (bool, error) {
	return recallCostly(w, "busy beneath "+string(id), workKinds, func(ctx context.Context) (bool, error) {
		tree, err := w.client.Tree(ctx, wire.TreeRequest{Item: wire.ItemRef(id)})
		if err != nil || tree.Totals.States[wire.ItemRunning] > 0 {
			return true, err
		}
		return w.unknownBeneath(ctx, id)
	})
}

// unknownBeneath climbs from the items that have an unknown effect, since those are few and a tree may be large.
func (w *watch) unknownBeneath(ctx context.Context, id wire.ItemID) (bool, error) {
	for request := (wire.ItemsRequest{Unknown: true}); ; {
		level, err := w.readSome(ctx, request)
		if err != nil {
			return false, err
		}
		request = wire.ItemsRequest{}
		for i := range level.Items {
			if parent := level.Items[i].Parent; parent != "" {
				request.IDs = append(request.IDs, parent)
			}
		}
		if len(request.IDs) == 0 || slices.Contains(request.IDs, id) {
			return len(request.IDs) > 0, nil
		}
	}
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
			related[other.ID] = relative{
				Title: other.Title, Key: other.Key, State: other.State,
				closed: other.State.Finished() || pendingGate(&other) == wire.StageReview,
			}
		}
		if err != nil || items.NextPage == "" {
			return related, err
		}
		request.Page = items.NextPage
	}
}
