//go:build unix

package bridge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/bridge"
	"github.com/muster/muster/services/bridge/synadia"
	"github.com/muster/muster/services/mesh"
	"github.com/muster/muster/services/mesh/access"
)

const (
	webSubject            = "agents.hb.cc.ops.web"
	web        wire.Agent = "synadia--cc--ops--web"
)

func heartbeat(id string, seconds float64) []byte {
	return fmt.Appendf(nil,
		`{"agent":"claude-code","owner":"ops","instance_id":%q,"ts":"2001-01-01T00:00:00Z","interval_s":%v,`+
			`"protocol_version":3,"new":[{}]}`, id, seconds)
}

// beat sends heartbeats far more often than they promise, so that a busy machine does not silence them.
func beat(t *testing.T, conn *nats.Conn, subject, id string, seconds float64) (stop func()) {
	return background(t, func(ctx context.Context) error {
		for link.Sleep(ctx, 25*time.Millisecond) {
			_ = conn.Publish(subject, heartbeat(id, seconds)) // It fails while reconnecting, as a real agent's would.
		}
		return nil
	})
}

func (f *fleet) synadia(agents string, alarm bool) (stop func()) {
	return background(f.T, func(ctx context.Context) error {
		return synadia.Run(ctx, synadia.Config{Config: f.config(), Agents: bridge.Server{URLs: agents}, Alarm: alarm})
	})
}

func TestEachInstanceHasASessionUntilItFallsSilent(t *testing.T) {
	t.Parallel()
	f := newFleet(t, patient)
	conn, stop := f.Mesh.Conn(t), f.synadia(f.URL, false)
	f.until("it listens", func() bool { return f.logged("listening for") > 0 })
	for _, bad := range []string{
		"", "[]", "null", "{", `{"interval_s":"5"}`, string(heartbeat("", 5)), string(heartbeat("x", 0)),
		string(heartbeat(strings.Repeat("x", 300), 5)),
	} {
		rig.Check(t, conn.Publish(webSubject, []byte(bad)))
	}
	silence := beat(t, conn, webSubject, "A", 0.35)
	beat(t, conn, webSubject, "a", 1e300)
	first, other := f.await(web, "A", is(wire.StatusIdle)), f.await(web, "a", live)
	if first.Interval != 350 || other.Interval.Duration() != wire.MaxInterval ||
		first.Labels["synadia.name"] != "cc.ops.web" {
		t.Errorf("got %+v and %+v", first, other)
	}
	if n := f.logged("malformed"); n != 1 {
		t.Errorf("malformed heartbeats took %d lines, want 1", n)
	}
	silence()
	if s := f.await(web, "A", ended); s.Reason != wire.ReasonSignedOut || s.EndNote != "no heartbeat for 1.05s" {
		t.Errorf("silence ended it as %+v", s)
	}
	silence = beat(t, conn, webSubject, "A", 20)
	f.await(web, "A", after(first))
	silence()
	beat(t, conn, webSubject, "A", 30)
	f.await(web, "A", func(s wire.Session) bool { return s.Live() && s.Interval == 30_000 })
	stop()
	if s := f.await(web, "a", ended); s.ID != other.ID || s.EndNote != "the bridge stopped" {
		t.Errorf("the other instance ended as %+v", s)
	}
	f.wantSessions(web, 4)
	if alarms := f.AllAlarms(); len(alarms) != 0 {
		t.Errorf("alarms: %+v", alarms)
	}
}

func TestSilenceRaisesAnAlarmIfAsked(t *testing.T) {
	t.Parallel()
	f := newFleet(t, wire.SettingsChange{})
	f.synadia(f.URL, true)
	silence := beat(t, f.Mesh.Conn(t), webSubject, "A", 0.4)
	f.await(web, "A", is(wire.StatusIdle))
	silence()
	f.await(web, "A", func(s wire.Session) bool { return s.Reason == wire.ReasonAbandoned })
	if alarms := f.AllAlarms(); len(alarms) != 1 || alarms[0].Kind != wire.AlarmSessionSilent ||
		alarms[0].Agent != web {
		t.Errorf("alarms: %+v", alarms)
	}
}

func TestAnOutageOfTheBridgesLinkEndsNobody(t *testing.T) {
	t.Parallel()
	f := newFleet(t, patient)
	between := proxy.Start(t, strings.TrimPrefix(f.URL, "nats://"))
	f.synadia(between.URL(), false)
	beat(t, f.Mesh.Conn(t), webSubject, "A", 0.4)
	before := f.await(web, "A", live)
	between.Cut()
	f.until("it notices", func() bool { return f.logged("cannot hear") > 0 })
	time.Sleep(4 * before.Interval.Duration()) // The outage itself.
	between.Heal()
	beat(t, f.Mesh.Conn(t), "agents.hb.cc.ops.later", "B", 30)
	f.await("synadia--cc--ops--later", "B", live)
	f.await(web, "A", live)
	f.wantSessions(web, 1)
}

func TestRunningAgentsAreFoundWithoutAHeartbeat(t *testing.T) {
	t.Parallel()
	f := newFleet(t, patient)
	conn := f.Mesh.Conn(t)
	service := rig.Must(micro.AddService(conn, micro.Config{
		Name: "agents", Version: "1.0.0", Metadata: map[string]string{"agent": "claude-code", "owner": "ops"},
	}))(t)
	id := service.Info().ID
	answer := micro.HandlerFunc(func(r micro.Request) { _ = r.Respond(heartbeat(id, 45)) })
	for _, verb := range []string{"prompt", "status"} {
		rig.Check(t, service.AddEndpoint(verb, answer, micro.WithEndpointSubject("agents."+verb+".cc.ops.web")))
	}
	rig.Check(t, conn.Flush())
	f.synadia(f.URL, false)
	if s := f.await(web, wire.Seat(id), live); s.Interval != 45_000 {
		t.Errorf("got %+v", s)
	}
}

func TestOrdersHoldAgainstHeartbeatsAndLaterBridges(t *testing.T) {
	t.Parallel()
	f := newFleet(t, patient)
	ctx, conn, stop := t.Context(), f.Mesh.Conn(t), f.synadia(f.URL, false)
	sessions := map[string]wire.Session{}
	for _, name := range []string{"killed", "retired", "frozen"} {
		beat(t, conn, "agents.hb.cc.ops."+name, "A", 0.5)
		sessions[name] = f.await(synadia.Kind.Agent("cc", "ops", name), "A", live)
	}
	killed, retired, frozen := sessions["killed"], sessions["retired"], sessions["frozen"]
	rig.Must(f.Kill(ctx, wire.KillRequest{Session: killed.ID}))(t)
	rig.Must(f.Retire(ctx, wire.RetireRequest{Session: retired.ID}))(t)
	rig.Must(f.Freeze(ctx, wire.FreezeRequest{Agent: frozen.Agent}))(t)
	f.await(retired.Agent, "A", ended)
	f.until("the freeze is met", func() bool { return f.logged("is frozen") > 0 })
	stop()
	f.synadia(f.URL, false)
	f.until("the next bridge meets it", func() bool { return f.logged("is frozen") > 1 })
	rig.Check(t, f.Unfreeze(ctx, wire.FreezeRequest{Agent: frozen.Agent}))
	f.await(frozen.Agent, "A", after(frozen))
	f.wantSessions(killed.Agent, 1)
	f.wantSessions(retired.Agent, 1)
}

func TestASessionIsAdoptedAndRenewedAtExpiry(t *testing.T) {
	t.Parallel()
	f := newFleet(t, patient)
	dead := f.Mesh.Client(t)
	left := rig.Must(dead.Open(t.Context(), muster.SessionConfig{
		Agent: web, Seat: "A", Interval: 30 * time.Second, Labels: map[string]string{"bridge": "synadia"},
	}))(t).Info()
	brief := rig.Must(dead.Open(t.Context(), muster.SessionConfig{
		Agent: web, Seat: "B", Interval: 30 * time.Second, Lifetime: 2 * time.Second, Labels: left.Labels,
	}))(t).Info()
	dead.Close()
	f.synadia(f.URL, false)
	f.synadia(f.URL, false)
	beat(t, f.Mesh.Conn(t), webSubject, "A", 30)
	beat(t, f.Mesh.Conn(t), webSubject, "B", 30)
	if s := f.await(web, "A", is(wire.StatusIdle)); s.ID != left.ID {
		t.Errorf("got %+v, want the session that was left", s)
	}
	f.await(web, "B", after(brief))
	f.wantSessions(web, 3)
}

func TestUnderAuthenticationABridgeNeedsAnOperator(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	hosted := rig.Must(mesh.Start(mesh.Config{Data: data, Listen: "127.0.0.1:0", Auth: true}))(t)
	t.Cleanup(func() { rig.Check(t, hosted.Stop()) })
	rig.Check(t, hosted.Ready(t.Context()))
	as := func(holder access.User) bridge.Server {
		holder.Fleet = wire.DefaultFleet
		_, creds, err := rig.Must(access.Open(data))(t).Issue(holder, time.Hour)
		path := filepath.Join(t.TempDir(), "creds")
		rig.Check(t, errors.Join(err, os.WriteFile(path, creds, 0o600)))
		return bridge.Server{URLs: hosted.URL(), Creds: path}
	}
	run := func(ctx context.Context, into, agents bridge.Server) error {
		return synadia.Run(ctx, synadia.Config{
			Config: bridge.Config{Mesh: into, Fleet: wire.DefaultFleet, Log: slog.New(slog.DiscardHandler)},
			Agents: agents,
		})
	}
	operator, elsewhere := as(access.User{Kind: access.Operator}), newFleet(t, patient)
	for advice, into := range map[string]bridge.Server{
		"--operator": as(access.User{Kind: access.Agent, Agent: "alice"}), "--agents-server": operator,
	} {
		if err := run(t.Context(), into, into); !errors.Is(err, nats.ErrPermissionViolation) ||
			!strings.Contains(err.Error(), advice) {
			t.Errorf("got %v, want a denial that names %s", err, advice)
		}
	}
	f := &fleet{
		Fleet: &rig.Fleet{
			T: t, Client: rig.Must(muster.Connect(t.Context(), muster.Config{
				Server: operator.URLs, Creds: operator.Creds, Fleet: wire.DefaultFleet,
			}))(t),
		},
	}
	t.Cleanup(f.Close)
	background(t, func(ctx context.Context) error { return run(ctx, operator, bridge.Server{URLs: elsewhere.URL}) })
	beat(t, elsewhere.Conn, webSubject, "A", 30)
	f.await(web, "A", is(wire.StatusIdle))
}
