package console

import (
	"context"
	"fmt"
	"net/http"

	"github.com/muster/muster/pkg/wire"
)

// items returns one page of a list of work.
func (w *watch) items(request wire.ItemsRequest) (wire.Items, error) {
	key := fmt.Sprintf("items %#v", request)
	request.Limit = new(pageRows)
	return recall(w, key, workKinds, func(ctx context.Context, _ wire.Items) (wire.Items, error) {
		return w.client.Items(ctx, request)
	})
}

func readItems(w *watch, r *http.Request) (wire.Items, error) {
	request := wire.ItemsRequest{
		Queue: wire.Queue(r.FormValue("queue")), WaitingFor: wire.Obstacle(r.FormValue("for")),
		Unknown: r.FormValue("unknown") != "", Page: wire.Page(r.FormValue("page")),
	}
	if state := wire.ItemState(r.FormValue("state")); state != "" {
		request.States = []wire.ItemState{state}
	} else if !request.Unknown {
		request.States = unfinished
	}
	return w.items(request)
}

var (
	unfinished = []wire.ItemState{wire.ItemReady, wire.ItemRunning, wire.ItemWaiting}
	finished   = []wire.ItemState{wire.ItemDone, wire.ItemFailed, wire.ItemCancelled}
)

func readItem(w *watch, r *http.Request) (wire.ItemDetail, error) {
	ref := r.FormValue("id")
	return recall(w, "item "+ref, workKinds, func(ctx context.Context, _ wire.ItemDetail) (wire.ItemDetail, error) {
		return w.client.Item(ctx, wire.ItemRef(ref))
	})
}
