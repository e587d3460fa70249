//go:build unix

package bridge

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/micro"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/bridge"
	"github.com/muster/muster/services/bridge/synadia"
)

// heardOnce has a bridge hear one heartbeat, and returns the session once it has had the beat for that.
func (f *fleet) heardOnce(alarm bool, seconds float64) wire.Session {
	f.synadia(f.URL, alarm)
	f.until("it listens", func() bool { return f.logged("listening for") > 0 })
	rig.Check(f.T, f.Conn.Publish(webSubject, heartbeat("A", seconds)))
	return f.await(web, "A", is(wire.StatusIdle))
}

func TestADeadAgentsLastBeatIsItsOwnLastHeartbeat(t *testing.T) {
	rig.Long(t, "it waits out a grace")
	t.Parallel()
	f := newFleet(t, wire.SettingsChange{})
	f.heardOnce(true, 2)
	relayed := time.Now()
	dead := f.await(web, "A", func(s wire.Session) bool { return s.Reason == wire.ReasonAbandoned })
	// The bridge's own beat would come an interval later.
	if late := dead.LastBeatAt.Sub(relayed); dead.LastBeatAt.IsZero() || late > time.Second {
		t.Errorf("its last beat is %v after its last heartbeat: %+v", late, dead)
	}
}

func TestABeatThatOnlyPutsOffAnAlarmSaysWhenTheAgentWasHeard(t *testing.T) {
	rig.Long(t, "it waits out a grace")
	t.Parallel()
	f := newFleet(t, wire.SettingsChange{})
	f.heardOnce(false, 2)
	s := f.await(web, "A", ended)
	if s.Reason != wire.ReasonSignedOut || !strings.HasPrefix(s.Note, "last heard at ") || len(f.AllAlarms()) > 0 {
		t.Errorf("it ended as %+v", s)
	}
}

func TestARetirementDoesNotWaitForAHeartbeat(t *testing.T) {
	t.Parallel()
	f := newFleet(t, patient)
	rig.Must(f.Retire(t.Context(), wire.RetireRequest{Session: f.heardOnce(true, 3600).ID}))(t)
	rig.Same(t, "the reason", f.await(web, "A", ended).Reason, wire.ReasonSignedOut)
}

func TestOnlyTheNamedOwnersAgentsAreBridged(t *testing.T) {
	t.Parallel()
	f := newFleet(t, patient)
	conn := f.Mesh.Conn(t)
	register := func(owner string) string {
		service := rig.Must(micro.AddService(conn, micro.Config{
			Name: "agents", Version: "1.0.0", Metadata: map[string]string{"agent": "cc", "owner": owner},
		}))(t)
		rig.Check(t, service.AddEndpoint("prompt", micro.HandlerFunc(func(micro.Request) {}),
			micro.WithEndpointSubject("agents.prompt.cc."+owner+".web")))
		return service.Info().ID
	}
	register("other")
	found := register("dev")
	rig.Check(t, conn.Flush())
	config := synadia.Config{
		Config: f.config(), Agents: bridge.Server{URLs: f.URL}, Owners: synadia.Owners{"ops", "dev", "ops"},
	}
	background(t, func(ctx context.Context) error { return synadia.Run(ctx, config) })
	f.await("synadia--cc--dev--web", wire.Seat(found), is(wire.StatusIdle))
	for _, subject := range []string{"agents.hb.cc.other.web", webSubject} {
		rig.Check(t, conn.Publish(subject, heartbeat("A", 60)))
	}
	f.await(web, "A", is(wire.StatusIdle))
	rig.Same(t, "sessions", len(rig.Must(f.View(t.Context()))(t).Sessions()), 2)

	wild := config
	wild.Owners = synadia.Owners{"ops.>"}
	rig.Is(t, synadia.Run(t.Context(), wild), wire.CodeInvalid)
}
