package silence

import (
	"iter"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// blockSize is how many neighbouring tracks share a [block].
const blockSize = 64

// tracks holds the live sessions' tracks in the order of their serials. A digest
// lists serials in that order too, so counting one walks memory instead of hopping through a map.
type tracks struct {
	serials []wire.Fence
	// slots has no session where one has ended, until half of them have.
	slots  []Track
	blocks []block
	live   int
}

// block sums up some slots, so that most need no look. Its zero value is true of any.
type block struct {
	// due is no later than the deadline of any that has not lapsed.
	due        int64
	noneLapsed bool
}

// inBlock returns the slots that a block sums up.
func (t *tracks) inBlock(number int) []Track {
	return t.slots[number*blockSize : min((number+1)*blockSize, len(t.slots))]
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

// find returns the slot of a live session.
func (t *tracks) find(serial wire.Fence) (int, bool) {
	at, found := slices.BinarySearch(t.serials, serial)
	return at, found && t.slots[at].Session != nil
}

// add needs a session that is not there. It is quick for the highest serial so far, which a new session's is.
func (t *tracks) add(track Track) {
	t.live++
	at, found := slices.BinarySearch(t.serials, track.Session.Serial)
	if found {
		t.slots[at] = track
		return
	}
	t.serials = slices.Insert(t.serials, at, track.Session.Serial)
	t.slots = slices.Insert(t.slots, at, track)
	if len(t.slots) > len(t.blocks)*blockSize {
		t.blocks = append(t.blocks, block{})
	}
	clear(t.blocks[at/blockSize:])
}

// remove empties a live session's slot, and may move all the others.
func (t *tracks) remove(at int) {
	t.slots[at] = Track{}
	t.blocks[at/blockSize].due = 0
	t.live--
	if t.live >= len(t.slots)/2 {
		return
	}
	kept := tracks{
		serials: make([]wire.Fence, 0, t.live),
		slots:   make([]Track, 0, t.live),
		blocks:  make([]block, (t.live+blockSize-1)/blockSize),
		live:    t.live,
	}
	for i, track := range t.slots {
		if track.Session != nil {
			kept.serials = append(kept.serials, t.serials[i])
			kept.slots = append(kept.slots, track)
		}
	}
	*t = kept
}

// each yields the slots and tracks of those serials that are live. It is quickest if they rise.
func (t *tracks) each(serials []wire.Fence) iter.Seq2[int, *Track] {
	return func(yield func(int, *Track) bool) {
		at, last := 0, wire.Fence(0)
		for _, serial := range serials {
			if serial < last {
				at = 0
			}
			var found bool
			at, found = t.seek(at, serial)
			if found && t.slots[at].Session != nil && !yield(at, &t.slots[at]) {
				return
			}
			last = serial
		}
	}
}
