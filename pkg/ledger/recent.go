package ledger

// recentBytes is how much of the ledger's end keeps its lines in memory, for events and for watchers.
// The body of an item that is taken soon after it was added is never read from disk.
const recentBytes = 4 << 20

// recent is the last frames that have facts.
type recent struct {
	frames []*Frame
	bytes  int
}

// keep adds a frame that the state has applied, and puts away the lines of those that are no longer recent.
func (r *recent) keep(frame *Frame, s *State) {
	if len(frame.Entries) == 0 {
		return
	}
	r.frames, r.bytes = append(r.frames, frame), r.bytes+Size(frame.Entries)
	for r.bytes > recentBytes {
		oldest := r.frames[0]
		r.frames[0], r.frames, r.bytes = nil, r.frames[1:], r.bytes-Size(oldest.Entries)
		for _, e := range oldest.Entries {
			if e.redundant || e.Size() >= minSpilled && s.Get(e.Key) == e {
				e.putAway(s.spill)
			}
		}
	}
}
