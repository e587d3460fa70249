package console

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/muster/muster/pkg/wire"
)

const (
	// queryTimeout is how long one service that is away can hold up a page.
	queryTimeout = 3 * time.Second
	maxMemos     = 256
)

// workKinds are the kinds of key on which an answer about work depends.
var workKinds = []wire.Kind{wire.KindItem, wire.KindBody, wire.KindHandoff, wire.KindEffect, wire.KindMonitor}

// memo is the last answer to one question. Every query appends a frame to the
// ledger, so pages share answers, and an idle fleet is asked nothing twice.
type memo struct {
	sync.Mutex
	answer any // Its type is the one that recall is given with its key.
	err    error
	// asked is the watch's clock when it was asked, and answered is when that ended.
	asked    uint64
	answered time.Time
}

// recall returns the answer that goes by key, and asks again if a key of one of those
// kinds has changed since. Ask is given the last answer, which it must not alter.
// While the watch is stale, the last answer stands: the page says that it is old.
func recall[T any](w *watch, key string, kinds []wire.Kind, ask func(context.Context, T) (T, error)) (T, error) {
	arrived := time.Now()
	m := w.memo(key)
	m.Lock()
	defer m.Unlock()
	w.mu.Lock()
	clock := w.clock
	holds := w.stale || !slices.ContainsFunc(kinds, func(kind wire.Kind) bool { return w.touched[kind] > m.asked })
	w.mu.Unlock()

	last, known := m.answer.(T)
	switch {
	case m.err != nil && m.answered.After(arrived): // Those who waited for a failure need not each wait for another.
		return last, m.err
	case holds && (known && m.err == nil || errors.Is(m.err, wire.CodeNotFound)):
		return last, m.err
	}
	ctx, cancel := context.WithTimeout(w.ctx, queryTimeout)
	defer cancel()
	answer, err := ask(ctx, last)
	m.err, m.asked, m.answered = err, clock, time.Now()
	if err != nil {
		return last, err
	}
	m.answer = answer
	return answer, nil
}

func (w *watch) memo(key string) *memo {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.memos[key] == nil {
		if len(w.memos) == maxMemos {
			clear(w.memos)
		}
		w.memos[key] = &memo{}
	}
	return w.memos[key]
}

// tail is the end of a list that the mesh gives oldest first.
type tail[T any] struct {
	// rows has the last two pages, of which from is the first. The next reading can start there.
	rows []T
	from wire.Page
	// passed counts the rows before those, as they were when they were read.
	passed int
}

// follow reads on to the end of the list.
func (t tail[T]) follow(ctx context.Context, read pageReader[T]) (tail[T], error) {
	end := tail[T]{from: t.from, passed: t.passed}
	for page := t.from; ; {
		rows, next, err := read(ctx, page)
		if err != nil || next == "" {
			end.rows = append(end.rows, rows...)
			return end, err
		}
		end = tail[T]{rows: rows, from: page, passed: end.passed + len(end.rows)}
		page = next
	}
}

// parts reads the parts of a page side by side, so that it shows those that can be had.
type parts struct {
	reading sync.WaitGroup
	mu      sync.Mutex
	missing []string
}

func (p *parts) read(what string, read func() error) {
	p.reading.Go(func() {
		if read() != nil {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.missing = append(p.missing, what)
		}
	})
}

// wait returns the names of those that could not be read.
func (p *parts) wait() []string {
	p.reading.Wait()
	slices.Sort(p.missing)
	return slices.Compact(p.missing)
}
