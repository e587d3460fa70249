package snapshot

import (
	"cmp"
	"context"
	"time"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/wire"
)

// staleWait is the longest that a long poll keeps quiet about being stale.
const staleWait = time.Second

// heldPolls is the long polls that wait at the view's cursor. It has no clock or connection.
type heldPolls struct {
	cursor wire.Cursor
	stale  bool
	serial uint64
	// waiting is in the order that the waits run out.
	waiting *btree.BTreeG[*request]
}

func newHeldPolls() *heldPolls {
	earlier := func(a, b *request) bool {
		return cmp.Or(a.until().Compare(b.until()), cmp.Compare(a.serial, b.serial)) < 0
	}
	return &heldPolls{waiting: btree.NewBTreeGOptions(earlier, btree.Options{NoLocks: true})}
}

func (r *request) until() time.Time {
	if r.stale {
		return r.arrived.Add(min(r.wait, staleWait))
	}
	return r.arrived.Add(r.wait)
}

// step takes in more polls and how the view stands. It returns those for which
// the view has left their cursor, the wait is over, or there is staleness to report.
func (h *heldPolls) step(now time.Time, cursor wire.Cursor, stale bool, polls []*request) (due []*request) {
	if cursor != h.cursor || stale && !h.stale {
		polls = append(h.waiting.Items(), polls...)
		h.waiting.Clear()
	}
	h.cursor, h.stale = cursor, stale
	for _, r := range polls {
		r.stale = r.stale || stale
		if r.cursor != cursor {
			due = append(due, r)
			continue
		}
		h.serial++
		r.serial = h.serial
		h.waiting.Set(r)
	}
	for {
		first, ok := h.waiting.Min()
		if !ok || first.until().After(now) {
			return due
		}
		h.waiting.Delete(first)
		due = append(due, first)
	}
}

// holdPolls keeps each long poll until it is due. Nothing announces staleness, so it also looks at intervals.
func (d *dispatch) holdPolls(ctx context.Context) {
	held := newHeldPolls()
	timer := time.NewTimer(staleWait)
	defer timer.Stop()
	var polls []*request
	for {
		d.follower.RLock()
		moved, cursor := d.moved, d.cursor()
		stale := !d.follower.Listening() || !d.term.InTouch()
		d.follower.RUnlock()
		for _, group := range groupAlike(held.step(time.Now(), cursor, stale, polls)) {
			d.ready.Push(group[0].asker, group)
		}
		if first, ok := held.waiting.Min(); ok {
			timer.Reset(min(time.Until(first.until()), staleWait/2))
		} else {
			timer.Stop()
			moved = nil
		}
		polls = nil
		select {
		case <-ctx.Done():
			return
		case polls = <-d.polls:
		case <-moved:
		case <-timer.C:
		}
	}
}

// groupAlike puts together the polls that get the same reply: those for the
// changes after one cursor, which are equally sure of the view.
func groupAlike(polls []*request) (groups [][]*request) {
	type question struct {
		query
		cursor               wire.Cursor
		follows, mayContinue bool
	}
	found := map[question]int{}
	for _, r := range polls {
		if r.changes == nil || r.cursor == "" {
			groups = append(groups, []*request{r})
			continue
		}
		asked := question{r.query, r.cursor, r.changes.Follow, r.mayContinue()}
		i, ok := found[asked]
		if !ok {
			i = len(groups)
			found[asked] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], r)
	}
	return groups
}
