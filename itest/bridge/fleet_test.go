//go:build unix

package bridge

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/bridge"
)

// fleet is a mesh, with the log of every bridge into it.
type fleet struct {
	*rig.Fleet
	log rig.Buffer
}

// patient keeps a busy machine from abandoning sessions with short intervals.
var patient = wire.SettingsChange{MissedBeats: new(50)}

func newFleet(t *testing.T, settings wire.SettingsChange) *fleet {
	t.Helper()
	return &fleet{Fleet: rig.Start(t, mustertest.WithSettings(settings))}
}

func (f *fleet) Write(line []byte) (int, error) {
	f.T.Log(strings.TrimSpace(string(line)))
	return f.log.Write(line)
}

func (f *fleet) logged(text string) int {
	return strings.Count(f.log.String(), text)
}

func (f *fleet) config() bridge.Config {
	return bridge.Config{
		Mesh: bridge.Server{URLs: f.URL}, Fleet: wire.DefaultFleet, Log: slog.New(slog.NewTextHandler(f, nil)),
	}
}

func background(t testing.TB, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := run(ctx); err != nil {
			t.Errorf("the bridge stopped: %v", err)
		}
	})
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func (f *fleet) until(what string, holds func() bool) {
	f.T.Helper()
	rig.Eventually(f.T, what, func() error {
		if holds() {
			return nil
		}
		view := rig.Must(f.View(f.T.Context()))(f.T)
		return fmt.Errorf("sessions: %+v; edges: %+v", view.Sessions(), view.Edges())
	})
}

// await returns a seat's latest session, once it is as wanted.
func (f *fleet) await(agent wire.Agent, seat wire.Seat, wanted func(wire.Session) bool) (session wire.Session) {
	f.T.Helper()
	f.until(fmt.Sprintf("%s at %s is as wanted", agent, seat), func() bool {
		var err error
		session, err = f.FindSession(f.T.Context(), wire.SessionRequest{Agent: agent, Seat: seat})
		return err == nil && wanted(session)
	})
	return session
}

func live(s wire.Session) bool  { return s.Live() }
func ended(s wire.Session) bool { return !s.Live() }

func is(status wire.Status) func(wire.Session) bool {
	return func(s wire.Session) bool { return s.Live() && s.Status == status }
}

func after(old wire.Session) func(wire.Session) bool {
	return func(s wire.Session) bool { return s.Live() && s.ID != old.ID }
}

func (f *fleet) wantSessions(agent wire.Agent, want int) {
	f.T.Helper()
	if got := rig.Must(f.History(f.T.Context(), wire.HistoryRequest{Agent: agent}))(f.T).Sessions; len(got) != want {
		f.T.Errorf("%s has had %d sessions, want %d: %+v", agent, len(got), want, got)
	}
}

func (f *fleet) edges(kind wire.EdgeKind, from, to wire.Session) (count int) {
	for _, edge := range rig.Must(f.View(f.T.Context()))(f.T).Edges() {
		if edge.Kind == kind && edge.From == from.ID && edge.To == to.ID {
			count++
		}
	}
	return count
}
