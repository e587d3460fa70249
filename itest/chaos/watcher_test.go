//go:build unix

package chaos_test

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const pollWait = 200 * time.Millisecond

// watcher follows `changes` from the fleet's first fact. It records what it is
// given, and tells the other clients what has happened.
type watcher struct {
	client *client
	// cursor and notifying belong to whoever polls.
	cursor    wire.Cursor
	notifying notifying

	mu       sync.Mutex
	sessions map[wire.SessionID]*wire.Session
	newest   map[wire.Agent]wire.SessionID
	values   map[wire.Resource]int64
	roles    map[wire.Service]wire.Role
	sweepers []wire.Fence
	// refused is set once leases has refused a commit.
	refused bool
	// items and messages are those that are yet to be finished or closed.
	items    map[wire.ItemID]bool
	messages map[wire.MessageID]bool
}

func newWatcher(c *client) *watcher {
	return &watcher{
		client: c, sessions: map[wire.SessionID]*wire.Session{}, newest: map[wire.Agent]wire.SessionID{},
		values: map[wire.Resource]int64{}, roles: map[wire.Service]wire.Role{},
		items: map[wire.ItemID]bool{}, messages: map[wire.MessageID]bool{},
		notifying: notifying{windows: map[wire.Key]bool{}},
	}
}

// follow polls until stop, which returns once no poll is in flight.
func (w *watcher) follow() (stop func()) {
	ctx, cancel := context.WithCancel(w.client.ctx)
	var poller sync.WaitGroup
	poller.Go(func() {
		for link.Sleep(ctx, pace) {
			w.poll(pollWait)
		}
	})
	return func() {
		cancel()
		poller.Wait()
	}
}

// poll asks once, and reports whether the watcher is now current.
func (w *watcher) poll(wait time.Duration) bool {
	c, request := w.client, wire.ChangesRequest{Cursor: w.cursor, Wait: wire.ToMillis(wait)}
	if w.cursor == "" {
		request.Last = new(uint64(wire.MaxFence))
	}
	body, _ := wire.Marshal(request) // It holds only text and numbers.
	view := check.View{Span: check.Span{From: c.now()}}
	// Long enough for snapshot to give up on a barrier, and answer that it is stale.
	changes, err := link.Ask[wire.Changes](c.ctx, c.conn, wire.QueryChanges.Subject(wire.DefaultFleet, ""), body,
		1500*time.Millisecond)
	view.To, view.Code, view.Stale, view.More = c.now(), codeOf(err), changes.Stale, changes.More
	c.moveIfUnserved(wire.QueryChanges, c.evidence.Start.Add(view.From), err)
	for _, raw := range changes.Facts {
		fact, err := check.Decode(raw)
		if err = cmp.Or(err, w.notifying.learn(raw)); err != nil {
			c.fail(err)
		}
		view.Facts = append(view.Facts, fact)
		w.learn(fact)
	}
	if err == nil {
		w.cursor = changes.Cursor
	}
	c.record(func(e *check.Evidence) { e.Views = append(e.Views, view) })
	return err == nil && !view.Stale && !view.More
}

func (w *watcher) learn(f check.Fact) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case f.Item != nil && (f.Item.State.Finished() || f.Type == wire.FactWorkForgotten):
		delete(w.items, f.Item.ID)
	case f.Item != nil:
		w.items[f.Item.ID] = true
	case f.Message != nil && f.Message.State == wire.MessageClosed:
		delete(w.messages, f.Message.ID)
	case f.Message != nil:
		w.messages[f.Message.ID] = true
	}
	switch f.Type {
	case wire.FactSessionOpened:
		w.sessions[f.Session.ID], w.newest[f.Agent] = f.Session, f.Session.ID
	case wire.FactSessionEnded:
		w.sessions[f.Session.ID] = f.Session
	case ledger.FactCommitRefused:
		w.refused = true
	case wire.FactRecordPut:
		w.values[f.Record.Resource] = check.Number(f.Record)
	case wire.FactRoleGranted:
		w.roles[f.Role.Service] = *f.Role
		if f.Role.Service == wire.ServiceSweeper {
			w.sweepers = append(w.sweepers, f.Role.Fence)
		}
	}
}

// ending returns a session that has ended, or nil.
func (w *watcher) ending(id wire.SessionID) *wire.Session {
	w.mu.Lock()
	defer w.mu.Unlock()
	if s := w.sessions[id]; s != nil && !s.Live() {
		return s
	}
	return nil
}

func (w *watcher) allEnded() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.sessions {
		if s.Live() {
			return false
		}
	}
	return true
}

// backlog counts the unfinished items and the open messages.
func (w *watcher) backlog() (items, messages int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.items), len(w.messages)
}

func (w *watcher) sawRefusal() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.refused
}

func (w *watcher) latest(agent wire.Agent) wire.SessionID {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.newest[agent]
}

func (w *watcher) counted(counter wire.Resource) int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.values[counter]
}

func (w *watcher) role(service wire.Service) wire.Role {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.roles[service]
}

// oldSweepers returns the sweeper's fences that have been superseded.
func (w *watcher) oldSweepers() []wire.Fence {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.sweepers[:max(0, len(w.sweepers)-1)])
}
