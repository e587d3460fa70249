package ledger

import (
	"sort"

	"github.com/muster/muster/pkg/wire"
)

// recentBytes is how much of the ledger's end keeps its lines in memory, for events and for watchers.
// The body of an item that is taken soon after it was added is never read from disk.
const recentBytes = 4 << 20

// Recent is the last frames that have facts. Their lines are quick to read. Its zero value has none.
type Recent struct {
	frames []*Frame
	bytes  int
}

// Keep adds the next frame, and returns those that are no longer recent.
func (r *Recent) Keep(frame *Frame) (passed []*Frame) {
	if len(frame.Entries) == 0 {
		return nil
	}
	r.frames, r.bytes = append(r.frames, frame), r.bytes+Size(frame.Entries)
	for r.bytes > recentBytes {
		oldest := r.frames[0]
		r.frames[0], r.frames, r.bytes = nil, r.frames[1:], r.bytes-Size(oldest.Entries)
		passed = append(passed, oldest)
	}
	return passed
}

// After returns the frames from the one that has the fact after n. It reports false if that is too old.
func (r *Recent) After(n wire.Fence) ([]*Frame, bool) {
	next := sort.Search(len(r.frames), func(i int) bool { return r.frames[i].First > n+1 })
	return r.frames[max(0, next-1):], next > 0
}

// putAway frees the lines of frames that are no longer recent.
func (s *State) putAway(frames []*Frame) {
	for _, frame := range frames {
		for _, e := range frame.Entries {
			if e.redundant || e.Size() >= minSpilled && s.Get(e.Key) == e {
				e.putAway(s.spill)
			}
		}
	}
}
