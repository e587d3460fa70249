package muster

import (
	"testing"
	"time"
)

func TestALoopThatIsOftenSlowAbandonsFewPolls(t *testing.T) {
	t.Parallel()
	const turns = 3200
	w, abandoned := &watch{client: &Client{}}, 0
	for range turns / 2 {
		w.turned(0)
		if w.mayFollow() {
			w.poll = &poll{watches: 1, cancel: func() {}}
			abandoned++
		}
		w.turned(time.Millisecond)
	}
	if unread := abandoned * followCost; abandoned == 0 || unread > turns {
		t.Errorf("in %d turns it abandoned %d polls, which may be sent %d replies", turns, abandoned, unread)
	}
}
