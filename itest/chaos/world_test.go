//go:build unix

package chaos_test

import (
	"sync"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

// world is the outside system that effects act on. It takes the same action as often as it is asked
// to. Once an attempt has read an action back, it refuses earlier attempts, as the manual advises.
type world struct {
	run *run

	mu     sync.Mutex
	fences map[action]wire.Fence
	taken  map[action]bool
}

type action struct {
	item wire.ItemID
	key  string
}

func newWorld(r *run) *world {
	return &world{run: r, fences: map[action]wire.Fence{}, taken: map[action]bool{}}
}

// act reports whether the action was taken.
func (w *world) act(a action, fence wire.Fence) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if fence < w.fences[a] {
		return false
	}
	w.taken[a] = true
	w.run.record(func(e *check.Evidence) {
		e.Actions = append(e.Actions, check.Action{At: w.run.now(), Item: a.item, Key: a.key, Fence: fence})
	})
	return true
}

func (w *world) readBack(a action, fence wire.Fence) wire.EffectState {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fences[a] = max(w.fences[a], fence)
	if w.taken[a] {
		return wire.EffectCommitted
	}
	return wire.EffectAbsent
}
