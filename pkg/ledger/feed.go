package ledger

import (
	"errors"
	"slices"
	"sync"
)

// maxBacklog bounds the bytes that wait for one reader. All readers share the same frames.
const maxBacklog = 256 << 20

// maxUnheeded is the backlog at which a reader is woken for facts that it does not heed.
const maxUnheeded = 1 << 20

// ErrOverrun means that a feed's reader fell too far behind, and must subscribe again.
var ErrOverrun = errors.New("fell too far behind the ledger")

// Feed is the frames that a mirror applies, queued for one reader.
type Feed struct {
	mirror *Mirror
	ready  chan struct{}

	mu      sync.Mutex
	frames  []*Frame
	backlog int
	heeds   func(*Entry) bool
}

// Subscribe returns a state of the caller's own, and a feed of every frame after it.
func (m *Mirror) Subscribe() (*State, *Feed) {
	m.mu.Lock()
	defer m.mu.Unlock()
	feed := &Feed{mirror: m, ready: make(chan struct{}, 1)}
	m.feeds[feed] = struct{}{}
	return m.state.clone(), feed
}

// Close stops the feed.
func (f *Feed) Close() {
	f.mirror.mu.Lock()
	defer f.mirror.mu.Unlock()
	delete(f.mirror.feeds, f)
}

// Heed has the reader woken only for a frame with such a fact. It still drains them all.
func (f *Feed) Heed(heeds func(*Entry) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.heeds = heeds
}

// Ready receives when there may be frames to drain.
func (f *Feed) Ready() <-chan struct{} { return f.ready }

// Drain passes each waiting frame to apply. After [Mirror.Reach], that includes the frame reached.
func (f *Feed) Drain(apply func(*Frame)) error {
	f.mu.Lock()
	frames, overrun := f.frames, f.backlog > maxBacklog
	if !overrun {
		f.frames, f.backlog = nil, 0
	}
	f.mu.Unlock()
	if overrun {
		return ErrOverrun
	}
	for _, frame := range frames {
		apply(frame)
	}
	return nil
}

// backlogBytes is about how much memory a frame keeps from being freed.
func backlogBytes(frame *Frame) int {
	const frameBytes, entryBytes = 200, 300
	return frameBytes + entryBytes*len(frame.Entries) + 2*Size(frame.Entries)
}

func (f *Feed) push(frame *Frame, bytes int) {
	f.mu.Lock()
	f.backlog += bytes
	if f.backlog > maxBacklog {
		f.frames = nil
	} else {
		f.frames = append(f.frames, frame)
	}
	wake := f.heeds == nil || f.backlog > maxUnheeded || slices.ContainsFunc(frame.Entries, f.heeds)
	f.mu.Unlock()
	if !wake {
		return
	}
	select {
	case f.ready <- struct{}{}:
	default:
	}
}
