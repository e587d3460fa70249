package ledger

import (
	"fmt"
	"testing"
	"time"

	"github.com/muster/muster/pkg/wire"
)

func TestOnlyTheLastEndingsAreFoundHoweverSeldomAnybodyAsks(t *testing.T) {
	id := func(n int) wire.SessionID { return wire.SessionID(fmt.Sprint(n)) }
	check := func(endings *Endings, n int, want bool) {
		t.Helper()
		got := endings.Get(id(n))
		if (got != nil) != want || got != nil && got.ID != id(n) || got != endings.WithSerial(wire.Fence(n)) {
			t.Fatalf("session %d is %+v, want found to be %v", n, got, want)
		}
	}
	start := time.Now()
	for _, askEvery := range []int{1, 777, keptEndings, keptEndings + 1, 3 * keptEndings} {
		var endings Endings
		const last = 4 * keptEndings
		for n := 1; n <= last; n++ {
			endings.Add(&Entry{At: start, state: &wire.Session{ID: id(n), Serial: wire.Fence(n)}})
			if n%askEvery == 0 {
				check(&endings, n+1, false)
				check(&endings, n, true)
				check(&endings, max(1, n-keptEndings+1), true)
				check(&endings, n-keptEndings, false)
			}
		}
		if indexed := len(endings.index.byID); indexed > 3*keptEndings {
			t.Errorf("asked every %d, it has %d in its index", askEvery, indexed)
		}
		cloned := endings.clone()
		endings.forget(start.Add(EndingAge + 1))
		check(&endings, last, false)
		check(&cloned, last, true)
	}
}
