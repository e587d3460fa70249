package console

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// standingKinds adds leases, claims and budgets, which hold an item back with no fact about it.
var standingKinds = slices.Concat(workKinds, []wire.Kind{wire.KindLease, wire.KindClaim, wire.KindBudget})

var (
	unfinished = []wire.ItemState{wire.ItemReady, wire.ItemRunning, wire.ItemWaiting}
	finished   = []wire.ItemState{wire.ItemDone, wire.ItemFailed, wire.ItemCancelled}
)

// items returns one page of a list of work.
func (w *watch) items(request wire.ItemsRequest) (wire.Items, error) {
	if request.Limit == nil {
		request.Limit = new(pageRows)
	}
	key, err := wire.Marshal(request)
	if err != nil {
		return wire.Items{}, err
	}
	kinds := standingKinds
	// Every page asks for these, which are too costly to read again at each lease.
	if !request.Newest && (request.WaitingFor != "" || request.Stuck || request.Unknown) {
		kinds = slices.Concat(workKinds, []wire.Kind{wire.KindBudget})
	}
	return recall(w, "items "+string(key), kinds, func(ctx context.Context, _ wire.Items) (wire.Items, error) {
		return w.client.Items(ctx, request)
	})
}

// itemPage is one page of items, newest first. An older mesh can neither search, sort nor
// count: then it is Basic, and the oldest come first, with the name of the next page.
type itemPage struct {
	window[wire.Item]
	Basic    bool      `json:"basic,omitzero"`
	NextPage wire.Page `json:"next_page,omitzero"`
}

// itemPage starts at from, or shows the last page if the list has shrunk.
func (w *watch) itemPage(request wire.ItemsRequest, from string, size int) (itemPage, error) {
	upgraded, err := w.upgraded()
	if err != nil {
		return itemPage{}, err
	}
	request.Limit = &size
	if !upgraded {
		request.Search, request.BlockedBy, request.Own, request.Restored = "", "", false, false
		items, err := w.items(request)
		return itemPage{window[wire.Item]{Rows: items.Items, Size: size}, true, items.NextPage}, err
	}
	offset, _ := strconv.Atoi(from) // Anything else is the start.
	request.Newest, request.Offset, request.Page = true, max(0, offset), ""
	items, err := w.items(request)
	if err == nil && request.Offset > 0 && request.Offset >= items.Total {
		request.Offset = max(0, items.Total-1) / size * size
		items, err = w.items(request)
	}
	page := window[wire.Item]{Rows: slices.Clone(items.Items), From: request.Offset, Size: size, Total: items.Total}
	for err == nil && items.NextPage != "" && len(page.Rows) < size { // Large items fill a reply before a page.
		request.Offset, request.Page, request.Limit = 0, items.NextPage, new(size-len(page.Rows))
		items, err = w.items(request)
		page.Rows = append(page.Rows, items.Items...)
	}
	return itemPage{window: page}, err
}

// workPage is a list of work, and the names that its filter of queues suggests.
type workPage struct {
	itemPage
	Queues []wire.Queue `json:"queues"`
}

func readItems(w *watch, r *http.Request) (page workPage, err error) {
	request := wire.ItemsRequest{
		Queue: wire.Queue(strings.TrimSpace(r.FormValue("queue"))), Agent: wire.Agent(r.FormValue("agent")),
		WaitingFor: wire.Obstacle(r.FormValue("for")), Unknown: r.FormValue("unknown") != "",
		BlockedBy: wire.Blocker(r.FormValue("by")), Search: r.FormValue("q"), Page: wire.Page(r.FormValue("page")),
	}
	request.Own = request.WaitingFor == wire.ForGate
	if request.WaitingFor == wire.ForOperator { // A pause and a cap also say that, and have filters of their own.
		request.Restored = true
	}
	switch state := r.FormValue("state"); {
	case state == "all" || state == "" && request.Unknown:
	case state == "":
		request.States = unfinished
	default:
		request.States = []wire.ItemState{wire.ItemState(state)}
	}
	page.itemPage, err = w.itemPage(request, r.FormValue("from"), pageRows)
	if err == nil && !page.Basic {
		page.Queues = w.queueNames()
	}
	return page, err
}

// queueNames may be [statusEvery] old, or missing, since they are only suggested.
func (w *watch) queueNames() (names []wire.Queue) {
	queues, _ := recall(w, "queue names", []wire.Kind{wire.KindRole, wire.KindQueue},
		func(ctx context.Context, _ wire.Queues) (wire.Queues, error) {
			return w.client.Queues(ctx, wire.QueuesRequest{})
		})
	for _, queue := range queues.Queues {
		names = append(names, queue.Name)
	}
	return names
}
