package console

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// stretch is how many facts further back the ledger is read at a time.
	stretch = 10_000
	// maxBooked bounds the orders that are remembered. Beyond it no older ones are read, and at twice
	// as many the book starts afresh.
	maxBooked = 200_000
)

// orderBook has the orders about items, which only the ledger keeps. It follows new facts, and reads
// back only as far as the oldest item that a page has shown. All pages share it, under the watch's lock.
type orderBook struct {
	byItem map[wire.ItemID][]pastOrder
	count  int
	newest wire.Fence
	// oldest is the fact that it has read back to, and since is that one's time. Both are zero until it has read any.
	oldest wire.Fence
	since  time.Time
	// exhausted is set once nothing older can be had.
	exhausted bool
}

func newOrderBook() *orderBook { return &orderBook{byItem: map[wire.ItemID][]pastOrder{}} }

// add takes facts in any order, and some twice.
func (b *orderBook) add(facts []wire.Fact) {
	for _, fact := range facts {
		b.newest = max(b.newest, fact.N)
		item, order := orderIn(fact)
		if item == "" {
			continue
		}
		at, known := slices.BinarySearchFunc(b.byItem[item], fact.N, func(o pastOrder, n wire.Fence) int {
			return cmp.Compare(o.N, n)
		})
		if !known {
			b.byItem[item] = slices.Insert(b.byItem[item], at, order)
			b.count++
		}
	}
}

// reaches reports whether it has every order from that time on.
func (b *orderBook) reaches(at time.Time) bool {
	return b.oldest == 1 || b.oldest > 0 && b.since.Before(at)
}

// pastOrders is one page of an item's orders, latest first.
type pastOrders struct {
	window[pastOrder]
	// Reading is set while older ones may yet come. Since is set if those before it cannot be had.
	Reading bool      `json:"reading,omitzero"`
	Since   time.Time `json:"since,omitzero"`
}

// ordersAbout answers at once with what is known, and has the rest read.
func (w *watch) ordersAbout(item *wire.Item, from string) (page pastOrders) {
	w.mu.Lock()
	defer w.mu.Unlock()
	orders := nameOrders(slices.Clone(w.book.byItem[item.ID]))
	slices.Reverse(orders)
	page.window = windowOf(listOf(orders), from, itself)
	switch {
	case w.book.reaches(item.AddedAt):
	case w.book.exhausted:
		page.Since = w.book.since
	default:
		page.Reading = true
		select {
		case w.ordersWanted <- item.AddedAt:
		default: // The page asks again when that reading ends.
		}
	}
	return page
}

// readPastOrders reads one stretch for each wish, so the reading stops when its page is left.
func (w *watch) readPastOrders() {
	for {
		select {
		case <-w.ctx.Done():
			return
		case at := <-w.ordersWanted:
			if w.readStretch(at) != nil {
				link.Sleep(w.ctx, time.Second)
			}
			w.change(func() {})
		}
	}
}

func (w *watch) readStretch(wanted time.Time) error {
	w.mu.Lock()
	book, known := w.book, *w.book
	w.mu.Unlock()
	if known.exhausted || known.reaches(wanted) {
		return nil
	}
	request := wire.ChangesRequest{Last: new(uint64(stretch))}
	if known.oldest > 0 {
		*request.Last += uint64(known.newest - known.oldest)
	}
	var first wire.Fact
	for more := true; more; {
		ctx, cancel := context.WithTimeout(w.ctx, queryTimeout)
		changes, err := w.client.Changes(ctx, request)
		cancel()
		if err != nil {
			return err
		}
		if len(changes.Facts) == 0 {
			break
		}
		if first.N == 0 {
			first = changes.Facts[0]
		}
		w.mu.Lock()
		book.add(changes.Facts)
		w.mu.Unlock()
		more = changes.More && (known.oldest == 0 || changes.Facts[len(changes.Facts)-1].N < known.oldest)
		request = wire.ChangesRequest{Cursor: changes.Cursor}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	older := first.N > 0 && (known.oldest == 0 || first.N < known.oldest)
	if older {
		book.oldest, book.since = first.N, first.At
	}
	book.exhausted = !older || book.count > maxBooked
	return nil
}
