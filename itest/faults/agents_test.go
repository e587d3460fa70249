//go:build unix

package faults

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// interval is as short as a loaded machine keeps. A fleet allows three missed beats.
const (
	interval = 1500 * time.Millisecond
	grace    = 3 * interval
)

// open starts a session that beats at the tests' short interval.
func open(t testing.TB, client *muster.Client, agent wire.Agent) *muster.Session {
	t.Helper()
	return rig.Open(t, client, muster.SessionConfig{Agent: agent, Interval: interval})
}

// hold starts a session at the default settings, with a lease on the resource of its own name.
func hold(t testing.TB, client *muster.Client, agent wire.Agent) (*muster.Session, *muster.Lease) {
	t.Helper()
	session := rig.Open(t, client, muster.SessionConfig{Agent: agent})
	lease, err := session.Acquire(rig.Context(t), wire.Resource(agent))
	rig.Check(t, err)
	return session, lease
}

func put(ctx context.Context, lease *muster.Lease, value string) (wire.Record, error) {
	return lease.Put(ctx, muster.Write{Resource: lease.Info().Resources[0], Value: []byte(value)})
}

// openDead starts a session whose agent dies at once.
func openDead(t testing.TB, urls string) wire.Session {
	t.Helper()
	client := rig.Connect(t, urls)
	defer client.Close()
	return open(t, client, "dead").Info()
}

// lookUp returns a session as it is now, never as a stale view has it.
func lookUp(t testing.TB, client *muster.Client, session wire.Session) (found wire.Session) {
	t.Helper()
	rig.Eventually(t, "the history is current", func() error {
		history, err := client.History(rig.Context(t), wire.HistoryRequest{Agent: session.Agent})
		if err != nil || history.Stale {
			return fmt.Errorf("it is stale, or: %w", err)
		}
		for _, found = range history.Sessions {
			if found.ID == session.ID {
				return nil
			}
		}
		t.Fatalf("session %s is not in the history of %s", session.ID, session.Agent)
		return nil
	})
	return found
}

func awaitEnding(t testing.TB, client *muster.Client, session wire.Session, want wire.Reason) (ended wire.Session) {
	t.Helper()
	rig.Eventually(t, fmt.Sprintf("the session of %s ends", session.Agent), func() error {
		ended = lookUp(t, client, session)
		if ended.Live() {
			time.Sleep(100 * time.Millisecond) // Each look is a synced write.
			return errors.New("it is live")
		}
		return nil
	})
	if ended.Reason != want {
		t.Fatalf("the session of %s ended as %s, want %s", session.Agent, ended.Reason, want)
	}
	return ended
}

func stillLive(t testing.TB, client *muster.Client, sessions ...*muster.Session) {
	t.Helper()
	for _, session := range sessions {
		if err := session.Beat(rig.Context(t), "", nil); err != nil {
			t.Fatalf("a beat of %s: %v", session.Agent(), err)
		}
		if found := lookUp(t, client, session.Info()); !found.Live() || session.Context().Err() != nil {
			t.Fatalf("the session of %s ended: the mesh says %q, and its client %v", session.Agent(), found.Reason,
				context.Cause(session.Context()))
		}
	}
}

// survive checks that sessions outlast a dead one that starts now. Its ending
// shows that the mesh has listened for a whole grace, and is sweeping.
func survive(t testing.TB, urls string, sessions ...*muster.Session) {
	t.Helper()
	client := rig.Connect(t, urls)
	awaitEnding(t, client, openDead(t, urls), wire.ReasonAbandoned)
	stillLive(t, client, sessions...)
}

func stillHeld(t testing.TB, client *muster.Client, lease *muster.Lease) {
	t.Helper()
	current, err := client.CheckFence(rig.Context(t), lease.Info().Resources[0], lease.Fence())
	if err != nil || !current || lease.Context().Err() != nil {
		t.Fatalf("the lease is lost: current is %v (%v), and its holder says %v", current, err,
			context.Cause(lease.Context()))
	}
}

// watcher keeps the latest view of a watch.
type watcher struct {
	t      testing.TB
	latest atomic.Pointer[muster.View]
}

// watch returns once it has a current view.
func watch(t testing.TB, client *muster.Client) *watcher {
	t.Helper()
	w, done := &watcher{t: t}, make(chan struct{})
	go func() {
		defer close(done)
		for view, err := range client.Watch(t.Context()) {
			if err != nil {
				t.Errorf("the watch ended: %v", err)
				return
			}
			w.latest.Store(view)
		}
	}()
	t.Cleanup(func() { <-done })
	w.awaitStale(false)
	return w
}

func (w *watcher) awaitStale(stale bool) {
	w.t.Helper()
	rig.Eventually(w.t, fmt.Sprint("the view's stale is ", stale), func() error {
		if view := w.latest.Load(); view == nil || view.Stale != stale {
			return errors.New("it is not")
		}
		return nil
	})
}
