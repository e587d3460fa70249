//go:build unix

package faults

import (
	"errors"
	"slices"
	"syscall"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// everyServiceWorks has each one do its job.
func everyServiceWorks(t *testing.T, f *rig.Fleet) {
	t.Helper()
	alice, lease := hold(t, f.Client, "worker")
	bob := open(t, f.Client, "helper")
	rig.Check(t, alice.Prompt(rig.Context(t), bob.ID()))
	survive(t, f.Servers.URLs(), alice, bob)
	stillHeld(t, f.Client, lease)
	view, err := f.View(rig.Context(t))
	rig.Check(t, err)
	if edges := view.Edges(); len(edges) != 1 {
		t.Errorf("the edges are %v, want one", edges)
	}
}

func TestServicesStartedBeforeNATSAndLeasesSayThatTheyWait(t *testing.T) {
	inTurn(t)
	f := newFleet(t)
	f.Servers[0].Kill()
	for _, service := range slices.Backward(wire.Services()) {
		if service != wire.ServiceLeases {
			f.Serve(string(service)).Await("waiting for a NATS server")
		}
	}

	f.Servers[0].Start()
	for _, process := range f.Copies {
		process.Await("waiting for leases to create the fleet")
	}
	f.Serve("leases")
	f.Client = rig.Connect(t, f.URL)
	f.Ready()

	everyServiceWorks(t, f)
}

func TestServicesMayStartAfterLeasesAndAfterAgents(t *testing.T) {
	inTurn(t)
	f := newFleet(t)
	f.Servers[0].Kill()
	f.Serve("leases").Await("waiting for a NATS server")
	f.Servers[0].Start()
	f.Client = rig.Connect(t, f.URL)
	early := open(t, f.Client, "early")

	for _, service := range slices.Backward(wire.Services()) {
		if service != wire.ServiceLeases {
			f.Serve(string(service))
		}
	}
	f.Ready()

	everyServiceWorks(t, f)
	stillLive(t, f.Client, early)
}

func TestStandbyOfEachServiceTakesOver(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{
		"handed over on SIGTERM": syscall.SIGTERM, "after SIGKILL": syscall.SIGKILL,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t)
			for _, service := range slices.Repeat(wire.Services(), 2) {
				f.Serve(string(service))
			}
			f.Ready()
			session, lease := hold(t, f.Client, "alice")

			for _, service := range wire.Services() {
				holder, old := f.Serving(service)
				holder.Signal(signal)
				if code := holder.Exit(); signal == syscall.SIGTERM && code != 0 {
					t.Errorf("%s exited with %d", service, code)
				}
				awaitSuccessor(t, f.Client, old)
				// Leases has nobody to resign to: its standby sees at once that it is gone.
				if signal == syscall.SIGTERM && service != wire.ServiceLeases {
					rig.Check(t, resigned(t, f.Client, old))
				}
			}

			everyServiceWorks(t, f)
			stillLive(t, f.Client, session)
			stillHeld(t, f.Client, lease)
		})
	}
}

func resigned(t *testing.T, client *muster.Client, role wire.Role) error {
	t.Helper()
	if !slices.ContainsFunc(allFacts(t, client, wire.FactRoleReleased), func(f wire.Fact) bool {
		return f.Role == role.Service && f.N > role.Fence
	}) {
		return errors.New(string(role.Service) + " let its role lapse instead of giving it up")
	}
	return nil
}
