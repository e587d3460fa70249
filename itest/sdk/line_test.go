package sdk

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/pkg/muster"
)

// BenchmarkALongLineTimesOut is how long 3,000 waiters for one lease take to be
// refused, including the 100 ms that each asks to wait.
func BenchmarkALongLineTimesOut(b *testing.B) {
	client := mustertest.Start(b).Client(b)
	sessions := make([]*muster.Session, 3001)
	for i := range sessions {
		var err error
		if sessions[i], err = client.Open(b.Context(), muster.SessionConfig{Agent: "waiter"}); err != nil {
			b.Fatal(err)
		}
	}
	if _, err := sessions[0].Acquire(b.Context(), "deploy"); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		var waiters sync.WaitGroup
		for _, session := range sessions[1:] {
			waiters.Go(func() {
				if _, err := session.AcquireUnwatched(b.Context(), 100*time.Millisecond, "deploy"); !errors.Is(err, muster.ErrHeld) {
					b.Errorf("a waiter got %v", err)
				}
			})
		}
		waiters.Wait()
	}
}
