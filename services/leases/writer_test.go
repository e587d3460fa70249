package leases

import (
	"testing"
	"time"

	"github.com/muster/muster/services/internal/rpc"
)

func TestFewerRequestsShareAFrameWhileAnswersLag(t *testing.T) {
	for lag, want := range map[bool]int{false: maxAnswers, true: fewAnswers} {
		w := &writer{send: make(chan *batch, 1)}
		w.answersLag.Store(lag)
		w.after(rpc.Asker{}, func() {})
		w.flush(time.Now())
		taken := 0
		for ; !w.backedUp() && taken <= maxAnswers; taken++ {
			w.after(rpc.Asker{}, func() {})
		}
		if taken != want {
			t.Errorf("with answers lagging: %v, the next frame took %d, not %d", lag, taken, want)
		}
	}
}

func TestAPauseOfTheWriterIsNotTakenForAnOutageOfTheLedger(t *testing.T) {
	began := time.Now()
	failing := outage{tried: began}
	if lasted := failing.fail(began.Add(time.Minute)); lasted > stuckAfter {
		t.Errorf("one try that spanned a pause counts as %v", lasted)
	}
	if lasted := failing.fail(began.Add(time.Minute + time.Second)); lasted <= stuckAfter {
		t.Errorf("a second try that timed out makes only %v", lasted)
	}
}
