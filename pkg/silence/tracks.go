package silence

import (
	"iter"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// tracks holds the live sessions' tracks in the order of their serials. A digest
// lists serials in that order too, so counting one walks memory instead of hopping through a map.
type tracks struct {
	serials []wire.Fence
	// slots is nil where a session has ended, until half of them are.
	slots []*Track
	live  int
}

// seek returns where serial is or would go. All before from must be lower.
func (t *tracks) seek(from int, serial wire.Fence) (int, bool) {
	step := 1
	for from+step <= len(t.serials) && t.serials[from+step-1] < serial {
		from, step = from+step, 2*step
	}
	at, found := slices.BinarySearch(t.serials[from:min(from+step, len(t.serials))], serial)
	return from + at, found
}

func (t *tracks) get(serial wire.Fence) *Track {
	if at, found := slices.BinarySearch(t.serials, serial); found {
		return t.slots[at]
	}
	return nil
}

// add is quick for the highest serial so far, which a new session's is.
func (t *tracks) add(serial wire.Fence, track *Track) {
	t.live++
	if at, found := slices.BinarySearch(t.serials, serial); found {
		t.slots[at] = track
	} else {
		t.serials, t.slots = slices.Insert(t.serials, at, serial), slices.Insert(t.slots, at, track)
	}
}

// remove needs a serial that is there.
func (t *tracks) remove(serial wire.Fence) {
	at, _ := slices.BinarySearch(t.serials, serial)
	t.slots[at], t.live = nil, t.live-1
	if t.live >= len(t.slots)/2 {
		return
	}
	kept := tracks{serials: make([]wire.Fence, 0, t.live), slots: make([]*Track, 0, t.live), live: t.live}
	for serial, track := range t.all() {
		kept.serials, kept.slots = append(kept.serials, serial), append(kept.slots, track)
	}
	*t = kept
}

func (t *tracks) all() iter.Seq2[wire.Fence, *Track] {
	return func(yield func(wire.Fence, *Track) bool) {
		for i, track := range t.slots {
			if track != nil && !yield(t.serials[i], track) {
				return
			}
		}
	}
}

// each yields the tracks of those serials that are live. It is quickest if they rise.
func (t *tracks) each(serials []wire.Fence) iter.Seq[*Track] {
	return func(yield func(*Track) bool) {
		at, last := 0, wire.Fence(0)
		for _, serial := range serials {
			if serial < last {
				at = 0
			}
			var found bool
			at, found = t.seek(at, serial)
			if found && t.slots[at] != nil && !yield(t.slots[at]) {
				return
			}
			last = serial
		}
	}
}
