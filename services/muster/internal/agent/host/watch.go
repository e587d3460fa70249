package host

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/agent/session"
)

const (
	// recheck bounds how long a lost event can hide a change to another host's places.
	recheck = 5 * time.Minute
	// troublePause is the wait before a connection that was refused is tried again.
	troublePause = 10 * time.Second
	// keptEvents is how many may wait. If more come, that is itself a reason to look.
	keptEvents = 1024
)

// watcher follows one agent's places, with no more rights than that agent has.
//
// Any query appends to the ledger, so it does not poll. It looks when an event says that a place has changed, when its
// connection has been lost, and when its host asks.
type watcher struct {
	agent   wire.Agent
	self    identity
	mesh    muster.Config
	timeout time.Duration
	// sightings and troubles go to the host.
	sightings chan<- sighting
	troubles  chan<- trouble
	asked     chan struct{}
	cancel    context.CancelFunc

	// The rest is its goroutine's own.
	client *muster.Client
	conn   *nats.Conn
	events chan *nats.Msg
	// latest has the newest lease of each place that it has heard of, and ended the session of that, once it has ended.
	latest    map[int]wire.Lease
	ended     map[int]wire.Session
	reclaimed map[wire.SessionID]bool
}

// trouble is why an agent's places cannot be seen.
type trouble struct {
	agent wire.Agent
	err   error
}

// ask has it look again.
func (w *watcher) ask() {
	select {
	case w.asked <- struct{}{}:
	default:
	}
}

func (w *watcher) run(ctx context.Context) {
	w.latest, w.ended, w.reclaimed = map[int]wire.Lease{}, map[int]wire.Session{}, map[wire.SessionID]bool{}
	for {
		err := w.connect(ctx)
		if err == nil {
			err = w.follow(ctx)
		}
		if w.client != nil {
			w.client.Close()
		}
		w.complain(ctx, err)
		if !link.Sleep(ctx, troublePause) {
			return
		}
	}
}

func (w *watcher) complain(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	select {
	case w.troubles <- trouble{w.agent, err}:
	case <-ctx.Done():
	}
}

// connect waits for a server, and subscribes.
func (w *watcher) connect(ctx context.Context) error {
	conns, config := make(chan *nats.Conn, 1), w.mesh
	config.Options = []nats.Option{
		nats.ConnectHandler(func(conn *nats.Conn) { conns <- conn }),
		nats.ReconnectHandler(func(*nats.Conn) { w.ask() }),
		nats.ClosedHandler(func(*nats.Conn) { w.ask() }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrSlowConsumer) {
				w.ask()
			}
		}),
	}
	err := w.persist(ctx, func(ctx context.Context) (err error) {
		w.client, err = muster.Connect(ctx, config)
		return err
	})
	if err != nil {
		return err
	}
	w.conn, w.events = <-conns, make(chan *nats.Msg, keptEvents)
	for _, facts := range []wire.FactType{"lease.*", "agent.*"} {
		if _, err := w.conn.ChanSubscribe(w.mesh.Fleet.EventSubject(w.agent, facts), w.events); err != nil {
			return err
		}
	}
	return nil
}

// persist repeats a step until the mesh answers it, and tells the host if that is not at once.
func (w *watcher) persist(ctx context.Context, step func(context.Context) error) error {
	told := false
	return link.Retry(ctx, func(ctx context.Context) error {
		bounded, cancel := context.WithTimeout(ctx, w.timeout)
		defer cancel()
		err := step(bounded)
		if errors.Is(err, muster.ErrUnavailable) && !told {
			told = true
			w.complain(ctx, err)
		}
		return err
	})
}

// follow sends a sighting for each change, until ctx ends or the mesh refuses.
func (w *watcher) follow(ctx context.Context) error {
	for first := true; ; first = false {
		var s sighting
		err := w.persist(ctx, func(ctx context.Context) (err error) {
			s, err = w.look(ctx)
			return err
		})
		if err != nil {
			return err
		}
		select {
		case w.sightings <- s:
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := w.await(ctx, w.deadline(s, first)); err != nil {
			return err
		}
	}
}

// deadline says when to look again unasked. A host learns of its own replicas' ends without any event.
func (w *watcher) deadline(s sighting, first bool) <-chan time.Time {
	others := slices.DeleteFunc(slices.Collect(maps.Values(s.held)), func(holder wire.Session) bool {
		return hostOf(holder) == w.self
	})
	switch {
	case first && slices.ContainsFunc(others, onThisMachine):
		return time.After(dyingTime) // They may be those of a host that was killed a moment ago.
	case len(others) > 0, len(s.held) == 0 && s.frozen:
		return time.After(recheck)
	}
	return nil
}

// await returns when there is a reason to look.
func (w *watcher) await(ctx context.Context, deadline <-chan time.Time) error {
	for {
		select {
		case event := <-w.events:
			w.hear(event)
		case <-w.asked:
			return nil
		case <-deadline:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// hear notes who held a place, since one that came and went between two looks would not be seen.
func (w *watcher) hear(event *nats.Msg) {
	var fact wire.Fact
	var lease wire.Lease
	if wire.Unmarshal(event.Data, &fact) != nil {
		return
	}
	if fact.Key.Kind() == wire.KindAgent {
		w.ask()
	} else if wire.Unmarshal(fact.State, &lease) == nil {
		if number, ok := w.placeOf(lease); ok {
			if lease.Fence > w.latest[number].Fence {
				w.latest[number] = lease
			}
			w.ask()
		}
	}
}

// placeOf returns the number of the place that a lease is, if it is one.
func (w *watcher) placeOf(lease wire.Lease) (int, bool) {
	if len(lease.Resources) != 1 {
		return 0, false
	}
	number, err := strconv.Atoi(path.Base(string(lease.Resources[0])))
	return number, err == nil && lease.Resources[0] == session.Place(w.agent, number)
}

func (w *watcher) look(ctx context.Context) (s sighting, err error) {
	s = sighting{agent: w.agent, at: time.Now(), left: map[int]wire.Session{}}
	known := maps.Clone(w.latest)
	s.held, err = w.holders(ctx)
	if err == nil && w.reclaim(ctx, s.held) {
		s.held, err = w.holders(ctx)
	}
	if err != nil {
		return s, err
	}
	for len(w.events) > 0 { // Those sent before the answer have arrived.
		w.hear(<-w.events)
	}
	s.reclaimed = map[wire.SessionID]bool{}
	for number, lease := range w.latest {
		if _, held := s.held[number]; held {
			continue
		}
		last, err := w.lastHolder(ctx, number)
		switch {
		case errors.Is(err, muster.ErrNotFound): // It has aged out, or was of another life.
			delete(w.latest, number)
		case err != nil:
			return s, err
		case last.Live() && lease.Fence != known[number].Fence:
			s.held[number] = last // It may be newer than the answer. Another look follows.
		default:
			s.left[number], s.reclaimed[last.ID] = last, w.reclaimed[last.ID]
		}
	}
	w.reclaimed = maps.Clone(s.reclaimed)
	s.frozen = len(s.held) == 0 && w.isFrozen(ctx)
	return s, nil
}

// holders returns the session at each place that is held.
func (w *watcher) holders(ctx context.Context) (map[int]wire.Session, error) {
	sessions, places := map[wire.SessionID]wire.Session{}, map[int]wire.Lease{}
	for page, err := range w.client.SnapshotPages(ctx, w.agent) {
		if err == nil && page.Stale {
			err = wire.Errorf(muster.ErrUnavailable, "the mesh cannot confirm who runs %s", w.agent)
		}
		if err != nil {
			return nil, err
		}
		for _, live := range page.Sessions {
			sessions[live.ID] = live
		}
		for _, lease := range page.Leases {
			if number, ok := w.placeOf(lease); ok {
				places[number] = lease
			}
		}
	}
	held := map[int]wire.Session{}
	for number, lease := range places {
		w.latest[number] = lease
		if holder, ok := sessions[lease.Session]; ok { // Otherwise it changed between two pages, and an event follows.
			held[number] = holder
		}
	}
	return held, nil
}

func (w *watcher) lastHolder(ctx context.Context, number int) (wire.Session, error) {
	id := w.latest[number].Session
	if known := w.ended[number]; known.ID == id {
		return known, nil
	}
	last, err := w.client.FindSession(ctx, wire.SessionRequest{Session: id, Agent: w.agent})
	if err == nil && !last.Live() {
		w.ended[number] = last
	}
	return last, err
}

// isFrozen says no if it cannot tell. A supervisor is then refused its session, which costs only a line and a pause.
func (w *watcher) isFrozen(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, session.LookupTimeout)
	defer cancel()
	verdict, _ := w.client.ShouldRun(ctx, wire.ShouldRunRequest{Agent: w.agent})
	return verdict.Reason == wire.GroundsFrozen
}
