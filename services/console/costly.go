package console

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

const (
	// costlyTimeout is for all the pages of a list. It is less than a browser waits for an answer.
	costlyTimeout = 7 * time.Second
	// An answer stands for restFactor times as long as it took, up to maxRest, whatever changes.
	restFactor = 12
	maxRest    = 5 * time.Second
)

// rested is an answer that is not asked for again before until.
type rested[T any] struct {
	answer T
	until  time.Time
	// expire has it forgotten at that time.
	expire func()
}

// recallCostly is [recall] for a question whose cost grows with the fleet. However busy
// that is, the mesh spends only a part of its time on the question, and pages still get the last change.
func recallCostly[T any](w *watch, key string, kinds []wire.Kind, ask func(context.Context) (T, error)) (T, error) {
	kept, err := recall(w, key, kinds, func(ctx context.Context, last rested[T]) (rested[T], error) {
		began := time.Now()
		if began.Before(last.until) {
			last.expire()
			return last, nil
		}
		answer, err := ask(ctx)
		until := time.Now().Add(min(restFactor*time.Since(began), maxRest))
		expire := func() { time.AfterFunc(time.Until(until), func() { w.forget(key) }) }
		return rested[T]{answer, until, sync.OnceFunc(expire)}, err
	})
	return kept.answer, err
}

// forget has a question asked again.
func (w *watch) forget(key string) { w.change(func() { delete(w.memos, key) }) }

// pageReader returns one page of a list, and the name of the next.
type pageReader[T any] func(context.Context, wire.Page) ([]T, wire.Page, error)

// readAll returns every page of a list.
func readAll[T any](w *watch, read pageReader[T]) (all []T, _ error) {
	ctx, cancel := context.WithTimeout(w.ctx, costlyTimeout)
	defer cancel()
	for rows, err := range muster.Pages(func(page wire.Page) ([]T, wire.Page, error) { return read(ctx, page) }) {
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}

// recallAll returns the whole of a list. If that has never been read, it is empty.
func recallAll[T any](
	w *watch, key string, kinds []wire.Kind, kind listKind[T], read pageReader[T],
) (*listing[T], error) {
	all, err := recallCostly(w, key, kinds, func(context.Context) (*listing[T], error) {
		rows, err := readAll(w, read)
		return kind.of(rows), err
	})
	return cmp.Or(all, kind.of(nil)), err
}
