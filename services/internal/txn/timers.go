package txn

import (
	"github.com/muster/muster/pkg/silence/deadline"
	"github.com/muster/muster/pkg/wire"
)

// timers has at most one reading of a clock for each key, at which that is due.
type timers struct {
	deadline.Queue[wire.Key]
	at map[wire.Key]int64
}

func newTimers() timers { return timers{deadline.New[wire.Key](), map[wire.Key]int64{}} }

func (t timers) set(key wire.Key, at int64) {
	t.stop(key)
	t.at[key] = at
	t.Add(at, key)
}

func (t timers) stop(key wire.Key) {
	if old, ok := t.at[key]; ok {
		t.Remove(old, key)
		delete(t.at, key)
	}
}

// take stops the first, if that is due.
func (t timers) take(now int64) (wire.Key, bool) {
	at, key, ok := t.First()
	if !ok || at > now {
		return "", false
	}
	t.stop(key)
	return key, true
}
