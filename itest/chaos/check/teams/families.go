package teams

import (
	"slices"

	"github.com/muster/muster/pkg/wire"
)

func (r *Replay) judgeAdding(next *wire.Item) {
	if parent := r.items[next.Parent]; parent != nil && parent.State.Finished() {
		r.fail(Families, "item %s is added beneath %s, which is %s", next.ID, parent.ID, parent.State)
	}
}

func (r *Replay) judgeFamily(was *item, next *wire.Item) {
	if next.Goal && len(next.Attempts) > 0 {
		r.fail(Families, "goal %s is attempted", next.ID)
	}
	if next.State == wire.ItemDone && was.State != wire.ItemDone && !next.Skipped {
		r.judgeDone(next)
	}
	if next.Stuck && !was.Stuck {
		r.judgeStuck(was)
	}
	r.Seen.note(leadWoken, was.AwaitsChildren && next.State == wire.ItemReady)
	r.Seen.note(endedWithIt, next.WithParent)
}

func (r *Replay) judgeDone(next *wire.Item) {
	children := r.children[next.ID]
	if next.Goal && len(children) == 0 {
		r.fail(Families, "goal %s is done with no child", next.ID)
	}
	for _, child := range children {
		// A lead may go on without a child that failed.
		if !child.State.Finished() || next.Goal && child.State != wire.ItemDone {
			r.fail(Families, "item %s is done while its child %s is %s", next.ID, child.ID, child.State)
		}
	}
	r.Seen.note(goalDone, next.Goal)
}

func (r *Replay) judgeStuck(parent *item) {
	beneath := func(states ...wire.ItemState) *item {
		return r.first(func(it *item) bool {
			return it != parent && slices.Contains(states, it.State) && r.within(it, parent)
		})
	}
	if beneath(wire.ItemFailed, wire.ItemCancelled) == nil {
		r.fail(Families, "item %s is stuck, though nothing beneath it has failed or was cancelled", parent.ID)
	}
	if moving := beneath(wire.ItemReady, wire.ItemRunning); moving != nil {
		r.fail(Families, "item %s is stuck while %s is %s beneath it", parent.ID, moving.ID, moving.State)
	}
	r.Seen.note(goalStuck, true)
}

func (r *Replay) endFamilies() {
	for _, it := range r.order {
		if parent := r.items[it.Parent]; parent != nil && parent.State.Finished() && !it.State.Finished() {
			r.fail(Families, "item %s is left %s beneath %s, which is %s", it.ID, it.State, parent.ID, parent.State)
		}
	}
}
