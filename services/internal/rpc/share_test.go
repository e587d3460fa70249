package rpc

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/muster/muster/pkg/wire"
)

func TestWhoeverFloodsAQueueStopsAtHalfOfWhatIsLeft(t *testing.T) {
	for name, c := range map[string]struct{ count, bytes int }{"by count": {64, 1 << 20}, "by bytes": {1 << 20, 640}} {
		share := NewShare(c.count, c.bytes)
		fill := func(agent wire.Agent) (taken int) {
			for share.Take(Asker{Agent: agent, Bytes: 10}) {
				taken++
			}
			return taken
		}
		if a, b, c := fill("a"), fill("b"), fill("c"); a != 32 || b != 16 || c != 8 {
			t.Errorf("%s: they got %d, %d and %d of 64", name, a, b, c)
		}
		for range 32 {
			share.Give(Asker{Agent: "a", Bytes: 10})
		}
		if d := fill("d"); d != 20 || len(share.held) != 3 {
			t.Errorf("%s: after one left, the next got %d, and %d are remembered", name, d, len(share.held))
		}
	}
}

func TestAThrottleShedsOnlyWhoeverTakesMostOfItsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var throttle Throttle
		served := func(a Asker, count int, each time.Duration) (n int) {
			for range count {
				throttle.Serve(a, func() { n++; time.Sleep(each) })
			}
			return n
		}
		if n := served(Asker{Agent: "flood"}, 4000, 100*time.Microsecond); n != 4000 {
			t.Errorf("%d of a burst of 4000 were served", n)
		}
		if n := served(Asker{Agent: "flood"}, 100_000, 100*time.Microsecond); n < 1000 || n > 2000 {
			t.Errorf("%d of the flood that followed were served", n)
		}
		if n := served(Asker{Agent: "other"}, 100, 100*time.Microsecond); n != 100 {
			t.Errorf("%d of another's 100 were served", n)
		}
		for range 2 {
			time.Sleep(throttleWindow + 1)
			served(Asker{Agent: "flood"}, 1, 0)
		}
		if n := served(Asker{Agent: "flood"}, 4000, 100*time.Microsecond); n != 4000 {
			t.Errorf("once it had slowed down, %d of a burst of 4000 were served", n)
		}
	})
}

func TestAskersTakeTurnsAndKeepTheirOwnOrder(t *testing.T) {
	queue := NewQueue[string](100, 100)
	for _, request := range []string{"a1", "a2", "a3", "b1", "a4", "c1", "b2"} {
		queue.Push(Asker{Agent: wire.Agent(request[:1])}, request)
	}
	var order string
	for range 7 {
		<-queue.Ready()
		request, _ := queue.Pop()
		order += request + " "
	}
	if _, more := queue.Pop(); more || order != "a1 b1 c1 a2 b2 a3 a4 " || len(queue.lanes) > 0 ||
		queue.free != (portion{100, 100}) {
		t.Errorf("they came as %s, with %d lanes left", order, len(queue.lanes))
	}
}
