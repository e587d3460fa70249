package desk

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/mcptools"
	"github.com/muster/muster/services/muster/internal/serving"
)

const (
	// maxChildren bounds the subagents on the roster, since their ends may go untold.
	maxChildren = 256
	// linger is how long a child's opening and its sign-out may each go on once it is over.
	// One that was cut off would leave a session to be abandoned, with an alarm.
	linger = 2 * time.Second
)

// startChild gives a subagent a session, unless it has one.
func (d *Desk) startChild(id, title string) {
	d.change(func() {
		if d.children[id] != nil || len(d.children) >= maxChildren {
			return
		}
		ctx, cancel := context.WithCancel(d.ctx)
		d.children[id] = cancel
		d.spawn(func() {
			for {
				parent, err := d.present(ctx, true)
				if err != nil || ctx.Err() != nil || !keepChild(ctx, parent, id, title) || !link.Sleep(ctx, pause) {
					return
				}
			}
		})
	})
}

// keepChild keeps one session under the parent's, and reports whether another should follow it.
func keepChild(ctx context.Context, parent mcptools.Presence, id, title string) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(parent.Session.Context(), cancel)()
	lingering, stop := serving.Outlast(ctx, linger)
	defer stop()
	info := parent.Session.Info()
	child, err := parent.Client.Open(lingering, muster.SessionConfig{
		Agent: info.Agent, Parent: info.ID, Interval: info.Interval.Duration(), // Its name is all that the parent's credential allows.
		Title:  wire.CutText(cmp.Or(title, "subagent"), wire.MaxTitleBytes),
		Labels: map[string]string{"subagent": wire.CutText(id, wire.MaxLabelValueBytes)},
	})
	if err != nil {
		return errors.Is(err, muster.ErrUnavailable)
	}
	_ = child.SetStatus(ctx, wire.StatusWorking, "") // It is on the roster regardless.
	wanted := child.UntilRetired()
	select {
	case <-ctx.Done():
	case <-wanted.Done():
	}
	cause := context.Cause(wanted)
	last, done := context.WithTimeout(context.WithoutCancel(ctx), linger)
	defer done()
	_ = child.Close(last) // Nobody is there to tell.
	return !errors.Is(cause, muster.ErrRetired) && !killed(cause)
}

func killed(err error) bool {
	refusal, ok := errors.AsType[*wire.Error](err)
	return ok && refusal.Reason == wire.ReasonKilled
}

func (d *Desk) stopChild(id string) {
	d.change(func() {
		if cancel := d.children[id]; cancel != nil {
			cancel()
			delete(d.children, id)
		}
	})
}

// dismissChildren signs out every subagent. The caller holds the lock.
func (d *Desk) dismissChildren() {
	for _, cancel := range d.children {
		cancel()
	}
	clear(d.children)
}
