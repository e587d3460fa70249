package ledger

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// Mirror keeps one process's copy of a fleet's state. It is safe for concurrent use.
type Mirror struct {
	Store Store
	log   *slog.Logger
	// head is the newest frame known to exist, and behind says that it has risen.
	head   atomic.Uint64
	behind chan struct{}
	// own is the frame that this process is appending, which need not be decoded.
	own atomic.Pointer[Frame]

	mu      sync.RWMutex
	state   *State
	feeds   map[*Feed]struct{}
	changed chan struct{}
	// applied is when the last frame was, or else when the mirror was made.
	applied time.Time
}

// NewMirror takes over a state that [Store.Load] returned. [Mirror.Run] keeps it current.
func NewMirror(store Store, state *State, log *slog.Logger) *Mirror {
	return &Mirror{
		Store: store, log: log, state: state, behind: make(chan struct{}, 1), feeds: map[*Feed]struct{}{},
		applied: time.Now(),
	}
}

// Read shows the state to look, which must be quick and keep only entries.
func (m *Mirror) Read(look func(*State)) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	look(m.state)
}

// Position returns how far the mirror has read.
func (m *Mirror) Position() Position {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.state.Position
}

// Role returns the latest grant of a role that the mirror has read.
func (m *Mirror) Role(service wire.Service) wire.Role {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.state.Role(service)
}

// Answer finds a request that the ledger has already answered.
func (m *Mirror) Answer(receipt Receipt) (Answer, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.state.Answer(receipt)
}

// Room is [State.Room].
func (m *Mirror) Room(agent wire.Agent, receipt Receipt) error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.state.Room(agent, receipt)
}

// Part captures the keys of some kinds, and the latest endings, at no cost for each key.
func (m *Mirror) Part(kinds ...wire.Kind) *State {
	m.mu.Lock() // Copying a table writes to it.
	defer m.mu.Unlock()
	part := &State{Position: m.state.Position, Endings: m.state.Endings.clone(), tables: map[wire.Kind]*table{}}
	for _, kind := range kinds {
		if t := m.state.tables[kind]; t != nil {
			part.tables[kind] = t.Copy()
		}
	}
	return part
}

// Image captures the state.
func (m *Mirror) Image() *Image {
	m.mu.Lock() // Copying a table writes to it.
	defer m.mu.Unlock()
	return m.state.Image()
}

// Resting reports whether a job that looks after the ledger, and last ran at that time, may skip a turn. While no
// frame comes, such jobs are most of what a mesh costs, and they need run only every few seconds.
func (m *Mirror) Resting(ran time.Time) bool {
	const rest = 5 * time.Second
	m.mu.RLock()
	defer m.mu.RUnlock()
	return time.Since(m.applied) > rest && time.Since(ran) < rest
}

// Changed returns a channel that is closed when the next frame is applied.
func (m *Mirror) Changed() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.changed == nil {
		m.changed = make(chan struct{})
	}
	return m.changed
}

// Expect says that a frame exists, so that the mirror fetches it if it missed it.
func (m *Mirror) Expect(seq uint64) {
	for head := m.head.Load(); head < seq && !m.head.CompareAndSwap(head, seq); {
		head = m.head.Load()
	}
	if seq > m.Position().Seq {
		select {
		case m.behind <- struct{}{}:
		default:
		}
	}
}

// Reach waits until the mirror has applied a frame that exists.
func (m *Mirror) Reach(ctx context.Context, seq uint64) error {
	for m.Position().Seq < seq {
		changed := m.Changed()
		m.Expect(seq)
		if m.Position().Seq >= seq {
			break
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// Append stores the frame that follows the mirror's last, and applies it; see [Store.Put].
func (m *Mirror) Append(ctx context.Context, frame *Frame, stuck func(error) error) error {
	frame.Format = m.Position().Format
	m.own.Store(frame)
	if err := m.Store.Put(ctx, frame, stuck); err != nil {
		return err
	}
	return m.apply(frame)
}

// apply takes the next frame. The writer and the follower both offer it, and the second is ignored.
func (m *Mirror) apply(frame *Frame) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if frame.Seq <= m.state.Seq {
		return nil
	}
	fed := *frame // The writer may still be reading its own, which also holds the answers that waited for it.
	fed.Before = make([]*Entry, len(frame.Entries))
	if err := m.state.apply(&fed, fed.Before); err != nil {
		return err
	}
	if frame.Term == "" {
		m.log.Warn("skipped a message that is not a frame; only leases may publish to the ledger", "seq", frame.Seq)
	}
	m.applied = time.Now()
	weight := backlogBytes(&fed)
	for feed := range m.feeds {
		feed.push(&fed, weight)
	}
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
	return nil
}
