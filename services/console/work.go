package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// standingKinds adds leases and budgets, which hold an item back with no fact about it.
var standingKinds = slices.Concat(workKinds, []wire.Kind{wire.KindLease, wire.KindBudget})

// items returns one page of a list of work.
func (w *watch) items(request wire.ItemsRequest) (wire.Items, error) {
	key, kinds := fmt.Sprintf("items %#v", request), standingKinds
	// Every page asks for these, which are too costly to read again at each lease.
	if request.WaitingFor != "" || request.Stuck || request.Unknown {
		kinds = slices.Concat(workKinds, []wire.Kind{wire.KindBudget})
	}
	request.Limit = new(pageRows)
	return recall(w, key, kinds, func(ctx context.Context, _ wire.Items) (wire.Items, error) {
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
	if request.WaitingFor == wire.ForGate {
		status, _ := w.status() // Without it, the list also has those that an ancestor's gate holds.
		request.Own = hasGoals(status)
	}
	return w.items(request)
}

// hasGoals reports whether the mesh takes the filters that came with them. An older one refuses those.
func hasGoals(status wire.FleetStatus) bool {
	return status.Roles[wire.ServiceLeases].Format >= ledger.TeamsFormat
}

var (
	unfinished = []wire.ItemState{wire.ItemReady, wire.ItemRunning, wire.ItemWaiting}
	finished   = []wire.ItemState{wire.ItemDone, wire.ItemFailed, wire.ItemCancelled}
)

func readItem(w *watch, r *http.Request) (wire.ItemDetail, error) {
	ref := r.FormValue("id")
	return recall(w, "item "+ref, standingKinds,
		func(ctx context.Context, _ wire.ItemDetail) (wire.ItemDetail, error) {
			return w.client.Item(ctx, wire.ItemRef(ref))
		})
}
