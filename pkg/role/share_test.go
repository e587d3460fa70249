package role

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
		if n := served(Asker{Agent: "flood"}, 100_000, 10*time.Microsecond); n != 5001 {
			t.Errorf("%d of a flood were served in one window", n)
		}
		if n := served(Asker{Agent: "other"}, 100, 10*time.Microsecond); n != 100 {
			t.Errorf("%d of another's 100 were served", n)
		}
		time.Sleep(throttleWindow)
		if n := served(Asker{Agent: "flood"}, 3, 30*time.Millisecond); n != 3 {
			t.Errorf("%d of 3 slow ones were served in the next window", n)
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
	if _, more := queue.Pop(); more || order != "a1 b1 c1 a2 b2 a3 a4 " || len(queue.lanes)+len(queue.share.held) > 0 {
		t.Errorf("they came as %s, with %d lanes left", order, len(queue.lanes))
	}
}
