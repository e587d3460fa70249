// Package herdr mirrors the agents of a Herdr socket. It serves the binary alone, and its API may change.
//
// The seat is the terminal's id, so a pane that moves keeps its session. A rename replaces the session, and so does a
// parent that is learnt late.
//
// Some versions of Herdr replay old events to each subscriber, so seats and statuses come from agent.list alone. A
// prompt becomes at most one edge. It gets none if it comes while the bridge is not subscribed, is over 90s old, or is
// dropped with events_lost. A missed spawn is found in the list. A line from Herdr may have 16MiB.
package herdr

import (
	"context"
	"sync"
	"time"

	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/bridge"
)

// Kind starts the names of this bridge's agents.
const Kind bridge.Kind = "herdr"

// Agents are listed every poll, and sooner after an event, but with a rest between.
const (
	poll = 500 * time.Millisecond
	rest = 100 * time.Millisecond
)

// Config says which Herdr to mirror.
type Config struct {
	bridge.Config
	Socket string
	// Linger is how long sessions outlast a socket that does not answer.
	Linger time.Duration
}

// Run bridges until ctx ends, or the mesh's NATS refuses it. It waits for a socket that is not there.
func Run(ctx context.Context, config Config) error {
	started := time.Now()
	return bridge.Run(ctx, config.Config, Kind, func(ctx context.Context, roster *bridge.Roster) error {
		ev := &events{
			socket: config.Socket, log: roster.Log, since: started,
			seen: map[action]struct{}{}, actions: make(chan action, maxActions), changed: make(chan struct{}, 1),
		}
		var following sync.WaitGroup
		defer following.Wait()
		following.Go(func() { ev.run(ctx) })
		follow(ctx, &mirror{roster: roster, socket: config.Socket, panes: panes{}}, ev, config.Linger)
		return nil
	})
}

func follow(ctx context.Context, m *mirror, ev *events, linger time.Duration) {
	log := m.roster.Log
	var lost time.Time // When Herdr first failed to answer.
	for first := true; ; first = false {
		for len(ev.actions) > 0 && len(m.actions) < maxActions { // Before the listing, so that it is the newer.
			m.actions = append(m.actions, waiting{action: <-ev.actions, since: time.Now()})
		}
		agents, skipped, err := list(ctx, m.socket)
		if skipped > 0 {
			log.Warn("skipped malformed entries of agent.list", "count", skipped)
		}
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			if first || !lost.IsZero() {
				log.Info("mirroring Herdr", "socket", m.socket, "agents", len(agents))
			}
			lost = time.Time{}
			m.update(agents, time.Now())
			m.prompt(ctx)
		case lost.IsZero():
			log.Warn("waiting for Herdr; start it, or name its socket with --socket", "err", err)
			lost = time.Now()
			m.show("; Herdr is not answering")
		case time.Since(lost) >= linger:
			m.clear("Herdr stopped answering")
		}
		link.Sleep(ctx, rest)
		select {
		case <-ctx.Done():
		case <-ev.changed:
		case <-time.After(poll - rest):
		}
	}
}
