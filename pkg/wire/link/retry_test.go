package link

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/muster/muster/pkg/wire"
)

func TestRetryOutlastsSilenceAndPassingRefusalsOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results := []error{wire.CodeUnavailable, wire.CodeFrozen, wire.CodeUnavailable, wire.CodeHeld, nil}
		tries := 0
		err := Retry(t.Context(), func(context.Context) error {
			tries++
			return results[tries-1]
		}, wire.CodeFrozen)
		if !errors.Is(err, wire.CodeHeld) || tries != 4 {
			t.Fatalf("got %v after %d tries", err, tries)
		}
	})
}

func TestRetryKeepsItsPaceUntilItsContextEnds(t *testing.T) {
	paces := map[error]time.Duration{wire.CodeUnavailable: maxUnansweredPause, wire.CodeFrozen: maxRefusedPause}
	for failure, longest := range paces {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			var pause time.Duration
			last := time.Now()
			err := Retry(ctx, func(context.Context) error {
				pause, last = time.Since(last), time.Now()
				return failure
			}, wire.CodeFrozen)
			if !errors.Is(err, failure) || ctx.Err() == nil || pause > longest || pause < longest/2 {
				t.Fatalf("got %v, and a last pause of %v", err, pause)
			}
		})
	}
}

func TestLingerEndsThatLongAfterItsParent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		parent, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		began := time.Now()
		ctx, stop := Linger(parent, time.Second)
		defer stop()
		<-ctx.Done()
		if lasted := time.Since(began); lasted != time.Minute+time.Second {
			t.Fatalf("it lasted %v", lasted)
		}
	})
}
