package herdr

import (
	"context"
	"errors"
	"maps"
	"net"
	"strconv"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/bridge"
)

const (
	// maxAge is the age beyond which an event is ignored. It is under the two minutes for which the mesh
	// remembers a request id, and over the 51 s that a Herdr which replays takes for 512 events of one type.
	maxAge = 90 * time.Second
	// maxActions bounds those that are remembered, and those that wait.
	maxActions = 1 << 14
	// forgetEvery spares a burst of events a pass over all that are remembered for each.
	forgetEvery = time.Second
)

// action is a prompt or a spawn.
type action struct {
	spawn    bool
	from, to paneID
	millis   int64
	// nth tells apart those that are alike to the millisecond.
	nth int
}

func (d action) at() time.Time { return time.UnixMilli(d.millis) }

// id is the same in every bridge, so that two of them add one edge.
func (d action) id() wire.RequestID {
	return wire.RequestID(bridge.Digest(string(d.from), string(d.to), strconv.FormatInt(d.millis, 10),
		strconv.Itoa(d.nth)))
}

// events passes on each action once. No other event is believed, since it may
// be a replay: each only says that agent.list is worth asking.
type events struct {
	socket string
	log    *bridge.Log
	// since is when the bridge started. What is older may have been an earlier bridge's.
	since   time.Time
	seen    map[action]struct{}
	actions chan action
	changed chan struct{}
	// forgot is when old actions were last dropped.
	forgot time.Time
}

// run subscribes again at once, unless it has only just done so, since the fork replays nothing that is missed.
func (ev *events) run(ctx context.Context) {
	for {
		began := time.Now()
		err := ev.follow(ctx)
		_, away := errors.AsType[*net.OpError](err) // The listing reports an absence.
		if refused, ok := errors.AsType[*refusal](err); ok && refused.Code == "events_lost" {
			ev.log.Warn("Herdr dropped events; some prompt edges may be missing")
		} else if !away && ctx.Err() == nil {
			ev.log.Warn("Herdr's events stopped; subscribing again, but prompts meanwhile get no edge", "err", err)
		}
		if !link.Sleep(ctx, poll-time.Since(began)) || ctx.Err() != nil {
			return
		}
	}
}

// subscribe tries the fork's types each time, because Herdr may have been replaced.
func (ev *events) subscribe(ctx context.Context) (*exchange, error) {
	types := []subscription{{"pane.closed"}, {"pane.moved"}, {"agent.prompted"}, {"agent.spawned"}}
	e, _, err := send(ctx, ev.socket, "events.subscribe", params{Subscriptions: types})
	if refused, ok := errors.AsType[*refusal](err); ok && refused.Code == "invalid_request" {
		e, _, err = send(ctx, ev.socket, "events.subscribe", params{Subscriptions: types[:2]})
		if err == nil {
			ev.log.Info("this Herdr reports no prompts or spawns, so there will be no edges")
		}
	}
	return e, err
}

func (ev *events) follow(ctx context.Context) error {
	e, err := ev.subscribe(ctx)
	if err != nil {
		return err
	}
	defer e.close()
	for alike := map[action]int{}; ; {
		l, err := e.next()
		switch {
		case errors.Is(err, errMalformed):
			ev.log.Warn("skipped a malformed event", "err", wire.CutText(err.Error(), maxText))
		case err != nil:
			return err
		case l.Event == "events_lost":
			return &refusal{Code: l.Event}
		case l.Event == "agent_prompted":
			ev.pass(action{from: l.Data.From, to: l.Data.To, millis: l.Data.At}, alike)
		case l.Event == "agent_spawned":
			ev.pass(action{spawn: true, from: l.Data.Parent, to: l.Data.Child, millis: l.Data.At}, alike)
		}
		select {
		case ev.changed <- struct{}{}:
		default:
		}
	}
}

// pass sends on an action if it is news. Alike counts what this connection has carried.
func (ev *events) pass(d action, alike map[action]int) {
	if d.from == "" || d.millis < ev.since.UnixMilli() || time.Since(d.at()).Abs() > maxAge {
		return
	}
	if len(d.from) > maxText || len(d.to) > maxText {
		ev.log.Warn("skipped an event whose pane id is too long")
		return
	}
	if time.Since(ev.forgot) > forgetEvery {
		ev.forgot = time.Now()
		maps.DeleteFunc(ev.seen, func(old action, _ struct{}) bool { return time.Since(old.at()) > maxAge })
		maps.DeleteFunc(alike, func(old action, _ int) bool { return time.Since(old.at()) > maxAge })
	}
	if len(ev.seen) >= maxActions || len(ev.actions) == cap(ev.actions) {
		ev.log.Warn("too many prompts; some edges will be missing")
		return
	}
	alike[d]++
	d.nth = alike[d]
	if _, replayed := ev.seen[d]; !replayed {
		ev.seen[d] = struct{}{}
		ev.actions <- d
	}
}
