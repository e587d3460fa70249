package ledger

import (
	"iter"
	"runtime"
	"sync"
)

// inParallel yields work's result for each input, in order, while it works on
// the next few on every core. It stops after the first error.
func inParallel[In, Out any](inputs iter.Seq2[In, error], work func(In) (Out, error)) iter.Seq2[Out, error] {
	type result struct {
		out Out
		err error
	}
	return func(yield func(Out, error) bool) {
		var workers sync.WaitGroup
		defer workers.Wait()
		var pending []chan result
		// deliver yields the oldest results until only keep are pending.
		deliver := func(keep int) bool {
			for ; len(pending) > keep; pending = pending[1:] {
				if r := <-pending[0]; !yield(r.out, r.err) || r.err != nil {
					return false
				}
			}
			return true
		}
		for in, err := range inputs {
			done := make(chan result, 1)
			pending = append(pending, done)
			if err != nil {
				done <- result{err: err}
				break
			}
			workers.Go(func() {
				out, err := work(in)
				done <- result{out, err}
			})
			if !deliver(4 * runtime.GOMAXPROCS(0)) {
				return
			}
		}
		deliver(0)
	}
}
