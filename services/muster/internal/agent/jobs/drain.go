package jobs

import (
	"context"
	"sync"
	"time"

	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/agent/command"
	"github.com/muster/muster/services/muster/internal/agent/session"
)

// activity knows whether a server has a job, so that it can be stopped between two.
type activity struct {
	stop context.CancelCauseFunc

	mu             sync.Mutex
	busy, draining bool
}

// begin marks a job that the server has taken. What it returns is to be called once the mesh knows how that ended.
func (a *activity) begin() (end func()) {
	a.change(func() { a.busy = true })
	return func() { a.change(func() { a.busy = false }) }
}

func (a *activity) change(apply func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	apply()
	if a.draining && !a.busy {
		a.stop(command.ErrInterrupted)
	}
}

// drainOn stops the server once order is closed: when it has no job, or when that has had so long to finish.
func (a *activity) drainOn(ctx context.Context, k *session.Keeper, order <-chan struct{}, patience time.Duration) {
	select {
	case <-ctx.Done():
		return
	case <-order:
	}
	a.change(func() { a.draining = true })
	if ctx.Err() == nil {
		k.Say("waiting up to %s for the running job to finish", units.Duration(patience))
	}
	link.Sleep(ctx, patience)
	a.stop(command.ErrInterrupted)
}

// excuseIdleness counts waiting for a job as progress, so that only a job can stall the session.
func (a *activity) excuseIdleness(ctx context.Context, k *session.Keeper) {
	for link.Sleep(ctx, k.Stall/4) {
		a.mu.Lock()
		busy := a.busy
		a.mu.Unlock()
		if !busy {
			k.Progress()
		}
	}
}
