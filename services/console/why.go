package console

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// whyStands is the least time for which pages share an account. No fact says who waits in line or awaits an item, so
// it is time that ends an account, or else an order.
const whyStands = 2 * time.Second

// account is what the page of a wait shows.
type account struct {
	wire.Why
	// Items has those that the fixes act on, so that each order can name what the person saw.
	Items map[wire.ItemID]wire.ItemDetail `json:"items"`
}

func readWhy(w *watch, r *http.Request) (account, error) {
	request := wire.WhyRequest{
		Item: wire.ItemRef(r.FormValue("item")), Agent: wire.Agent(r.FormValue("agent")),
		Resource: wire.Resource(r.FormValue("resource")),
	}
	if err := request.Check(); err != nil {
		return account{}, err
	}
	key := fmt.Sprintf("why %q", request)
	return recall(w, key, nil, func(context.Context, account) (account, error) {
		asked, began := w.memo(key), time.Now()
		a, err := w.account(request)
		time.AfterFunc(max(whyStands, restFactor*min(time.Since(began), time.Second)), func() {
			w.change(func() {
				if w.memos[key] == asked { // Otherwise a later account has a timer of its own.
					delete(w.memos, key)
				}
			})
		})
		return a, err
	})
}

func (w *watch) account(request wire.WhyRequest) (account, error) {
	ctx, cancel := context.WithTimeout(w.ctx, costlyTimeout)
	defer cancel()
	why, err := w.client.Why(ctx, request)
	if err != nil {
		return account{}, err
	}
	a := account{Why: why, Items: map[wire.ItemID]wire.ItemDetail{}}
	for _, fix := range why.Fixes {
		if _, has := a.Items[fix.Item]; has || fix.Item == "" {
			continue
		}
		a.Items[fix.Item], err = w.client.Item(ctx, wire.ItemRef(fix.Item))
		if err != nil {
			return account{}, err
		}
	}
	return a, nil
}
