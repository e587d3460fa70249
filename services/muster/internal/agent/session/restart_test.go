package session

import (
	"testing"
	"time"
)

func TestBackoffGrowsWithEachCrashAndResetsAfterAHealthyRun(t *testing.T) {
	var c crashes
	for i, want := range []int64{250, 500, 1000, 2000, 4000, 8000, 16000, 30000, 30000} {
		if got := c.after(healthyRun-1, true); got.Milliseconds() != want {
			t.Fatalf("crash %d: got %v, want %d ms", i+1, got, want)
		}
	}
	for range 100 {
		if got := c.after(0, true); got != maxDelay {
			t.Fatalf("got %v deep in a loop", got)
		}
	}
	if got := c.after(time.Second, false); got != firstDelay || c != 109 {
		t.Fatalf("a stop that is no crash gave %v, and left %d crashes", got, c)
	}
	if got := c.after(healthyRun, true); got != firstDelay || c != 1 {
		t.Fatalf("a crash after a healthy run gave %v, and left %d crashes", got, c)
	}
}
