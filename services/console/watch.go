package console

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// pulseWait is the longest that a page goes without an answer. It gives up after twice that.
	pulseWait = 4 * time.Second
	// gather is the pause in which a busy fleet's facts add up to one view. A watch
	// that got more than backlog at once may be behind, and does not pause.
	gather  = 100 * time.Millisecond
	backlog = 200
	// statusEvery is how often the mesh's warnings are read, since they come with no fact.
	statusEvery = 30 * time.Second
)

// watch follows the fleet for every open page.
type watch struct {
	client *muster.Client
	ctx    context.Context
	stop   context.CancelFunc

	mu      sync.Mutex
	scene   *scene // Nil until the first view.
	stale   bool
	problem string
	// version is replaced, and moved closed and replaced, whenever a page may have to change.
	version string
	moved   chan struct{}
	// clock counts those times, and touched has its reading when each kind of key last changed.
	clock   uint64
	touched map[wire.Kind]uint64
	memos   map[string]*memo
	// monitorsDue goes off when a monitor may have become unattended, which no fact says.
	monitorsDue *time.Timer
	// book is replaced with each fresh view. A send on ordersWanted has it read back to that time.
	book         *orderBook
	ordersWanted chan time.Time
	needs        sharedNeeds
}

func newWatch(client *muster.Client) *watch {
	w := &watch{
		client: client, stale: true, version: rand.Text(), moved: make(chan struct{}),
		touched: map[wire.Kind]uint64{}, memos: map[string]*memo{}, monitorsDue: time.NewTimer(statusEvery),
		book: newOrderBook(), ordersWanted: make(chan time.Time, 1),
	}
	w.monitorsDue.Stop()
	w.ctx, w.stop = context.WithCancel(context.Background())
	return w
}

func (w *watch) run() {
	defer w.client.Close()
	var tasks sync.WaitGroup
	defer tasks.Wait()
	tasks.Go(w.keepTime)
	tasks.Go(w.readPastOrders)
	for w.follow(); link.Sleep(w.ctx, time.Second); {
		w.follow()
	}
}

func (w *watch) follow() {
	var x *index
	for view, err := range w.client.Watch(w.ctx) {
		if err != nil {
			w.change(func() { w.stale, w.problem = true, err.Error() })
			return
		}
		if view.Reset {
			x = newIndex(view)
		} else {
			x.apply(view.Facts)
		}
		w.change(func() { w.apply(newScene(view, x)) })
		if len(view.Facts) < backlog {
			link.Sleep(w.ctx, gather)
		}
	}
}

func (w *watch) apply(view *scene) {
	if view.Reset || w.stale && !view.Stale {
		clear(w.memos)
	}
	if view.Reset || w.book.count > 2*maxBooked {
		w.book = newOrderBook()
	}
	w.book.add(view.Facts)
	for _, fact := range view.Facts {
		w.touched[fact.Key.Kind()] = w.clock
	}
	w.scene, w.stale, w.problem = view, view.Stale, ""
}

func (w *watch) keepTime() {
	for status := time.Tick(statusEvery); ; {
		select {
		case <-w.ctx.Done():
			return
		case <-status:
			w.change(func() { w.touched[wire.KindRole] = w.clock })
		case <-w.monitorsDue.C:
			w.change(func() { w.touched[wire.KindMonitor] = w.clock })
		}
	}
}

// change makes an edit under the lock, and tells every page.
func (w *watch) change(edit func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.clock++
	edit()
	close(w.moved)
	w.version, w.moved = rand.Text(), make(chan struct{})
}

// await returns, with the lock held, once ready reports true or it is time to answer anyway.
func (w *watch) await(ctx context.Context, ready func() bool) {
	ctx, cancel := context.WithTimeout(ctx, pulseWait)
	defer cancel()
	for w.mu.Lock(); !ready() && ctx.Err() == nil; w.mu.Lock() {
		moved := w.moved
		w.mu.Unlock()
		select {
		case <-moved:
		case <-ctx.Done():
		}
	}
}

// latest returns the roster, which may be stale.
func (w *watch) latest(ctx context.Context) (*scene, error) {
	w.await(ctx, func() bool { return w.scene != nil })
	defer w.mu.Unlock()
	if w.scene == nil {
		return nil, wire.Errorf(wire.CodeUnavailable, "the mesh has not answered yet")
	}
	return w.scene, nil
}

// pulse tells a page whether to read again, and whether to trust what it has.
type pulse struct {
	Version  string     `json:"version"`
	Stale    bool       `json:"stale"`
	Problem  string     `json:"problem,omitzero"`
	Now      time.Time  `json:"now"`
	Fleet    wire.Fleet `json:"fleet"`
	Join     string     `json:"join"`
	Issue    string     `json:"issue,omitzero"`
	Operator string     `json:"operator,omitzero"`
}

// pulse waits for a version other than the one that the page has seen.
func (c *Console) pulse(w *watch, r *http.Request) (pulse, error) {
	seen := r.FormValue("seen")
	w.await(r.Context(), func() bool { return w.clock > 0 && w.version != seen })
	defer w.mu.Unlock()
	p := pulse{
		Version: w.version, Stale: w.stale, Problem: w.problem, Now: time.Now(), Fleet: w.client.Fleet(),
		Join: c.config.Join(), Issue: c.config.Issue,
	}
	if c.config.Operator != nil {
		p.Operator = c.config.Operator()
	}
	return p, nil
}
