package role

import (
	"sync"
	"time"
)

// Listening is for how long leases has been answering a term. It leaves out outages, and pauses of the process.
type Listening struct {
	// Total never falls. Unbroken is how much of it has passed since the last outage.
	Total, Unbroken time.Duration
}

// touch has when leases answered. Its zero value is before the first answer.
type touch struct {
	mu   sync.Mutex
	last time.Time
	// until is how it stood then.
	until Listening
}

func (t *touch) confirm(now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch gap := now.Sub(t.last); {
	case gap < 0: // Another has overtaken it.
		return
	case t.last.IsZero():
	case gap < Lapse:
		t.until = Listening{t.until.Total + gap, t.until.Unbroken + gap}
	default:
		t.until = Listening{Total: t.until.Total + renewEvery}
	}
	t.last = now
}

func (t *touch) lately(now time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return now.Sub(t.last) < Lapse
}

// listening counts on from the last answer only until the next is due.
func (t *touch) listening(now time.Time) Listening {
	t.mu.Lock()
	defer t.mu.Unlock()
	gap := now.Sub(t.last)
	if gap >= Lapse {
		return Listening{Total: t.until.Total + renewEvery}
	}
	gap = min(max(gap, 0), renewEvery)
	return Listening{t.until.Total + gap, t.until.Unbroken + gap}
}
