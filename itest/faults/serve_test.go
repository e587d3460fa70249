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
func everyServiceWorks(t *testing.T, f *fleet) {
	t.Helper()
	alice, lease := hold(t, f.client, "worker")
	bob := open(t, f.client, "helper")
	check(t, alice.Prompt(patient(t), bob.ID()))
	survive(t, f.servers.URLs(), alice, bob)
	stillHeld(t, f.client, lease)
	view, err := f.client.View(patient(t))
	check(t, err)
	if edges := view.Edges(); len(edges) != 1 {
		t.Errorf("the edges are %v, want one", edges)
	}
}

func TestServicesStartedBeforeNATSAndLeasesSayThatTheyWait(t *testing.T) {
	inTurn(t)
	f := &fleet{t: t, servers: rig.StartNATS(t, 1, syncAlways)}
	f.servers[0].Kill()
	for _, service := range slices.Backward(wire.Services()) {
		if service != wire.ServiceLeases {
			awaitOutput(t, f.serve(string(service)), "waiting for a NATS server")
		}
	}

	f.servers[0].Start()
	for _, process := range f.copies {
		awaitOutput(t, process, "waiting for leases to create the fleet")
	}
	f.serve("leases")
	f.client = rig.Connect(t, f.servers.URLs())
	f.ready()

	everyServiceWorks(t, f)
}

func TestServicesMayStartAfterLeasesAndAfterAgents(t *testing.T) {
	inTurn(t)
	f := &fleet{t: t, servers: rig.StartNATS(t, 1, syncAlways)}
	f.servers[0].Kill()
	awaitOutput(t, f.serve("leases"), "waiting for a NATS server")
	f.servers[0].Start()
	f.client = rig.Connect(t, f.servers.URLs())
	early := open(t, f.client, "early")

	for _, service := range slices.Backward(wire.Services()) {
		if service != wire.ServiceLeases {
			f.serve(string(service))
		}
	}
	f.ready()

	everyServiceWorks(t, f)
	stillLive(t, f.client, early)
}

func TestStandbyOfEachServiceTakesOver(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"handed over on SIGTERM": syscall.SIGTERM, "after SIGKILL": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t)
			for _, service := range slices.Repeat(wire.Services(), 2) {
				f.serve(string(service))
			}
			f.ready()
			session, lease := hold(t, f.client, "alice")

			for _, service := range wire.Services() {
				holder, old := f.holder(service)
				holder.Signal(signal)
				if code := holder.Exit(); signal == syscall.SIGTERM && code != 0 {
					t.Errorf("%s exited with %d", service, code)
				}
				awaitSuccessor(t, f.client, old)
				// Leases has nobody to resign to: its standby sees at once that it is gone.
				if signal == syscall.SIGTERM && service != wire.ServiceLeases {
					check(t, resigned(t, f.client, old))
				}
			}

			everyServiceWorks(t, f)
			stillLive(t, f.client, session)
			stillHeld(t, f.client, lease)
		})
	}
}

func resigned(t *testing.T, client *muster.Client, role wire.Role) error {
	t.Helper()
	if !slices.ContainsFunc(allFacts(t, client, wire.FactRoleReleased), func(f wire.Fact) bool { return f.Role == role.Service && f.N > role.Fence }) {
		return errors.New(string(role.Service) + " let its role lapse instead of giving it up")
	}
	return nil
}
