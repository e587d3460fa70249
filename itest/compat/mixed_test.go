//go:build unix

package compat

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// meshCopy is a `muster serve` process.
type meshCopy struct {
	*rig.Process
	http string
}

// serve returns once the copy serves or stands by.
func serve(t *testing.T, v version, args ...string) meshCopy {
	t.Helper()
	addr := rig.FreeAddr(t)
	c := meshCopy{Process: v.start(t, append([]string{"serve", "--http", addr}, args...)...), http: addr}
	c.awaitReady(t)
	return c
}

func (c meshCopy) awaitReady(t *testing.T) {
	t.Helper()
	rig.Eventually(t, c.Name+" is ready", func() error {
		response, err := http.Get("http://" + c.http + "/readyz")
		if err != nil {
			return err
		}
		if response.StatusCode != http.StatusOK {
			err = errors.New(response.Status)
		}
		return errors.Join(err, response.Body.Close())
	})
}

// pair is two copies of the same services, one of each version.
type pair struct {
	services        []wire.Service
	active, standby meshCopy
}

// failOver ends the active copy, waits until the other has every role, and brings the first back as the standby.
func (p *pair) failOver(f *fleet, signal syscall.Signal) {
	f.t.Helper()
	p.active.Signal(signal)
	p.active.Exit()
	p.active, p.standby = p.standby, p.active
	p.awaitServing(f)
	p.standby.Start()
	p.standby.awaitReady(f.t)
}

func (p *pair) awaitServing(f *fleet) {
	f.t.Helper()
	pid := fmt.Sprintf("/%d/", p.active.PID())
	rig.Eventually(f.t, p.active.Name+" has its roles", func() error {
		status := f.status()
		for _, service := range p.services {
			if role := status.Roles[service]; status.Stale || !role.Live || !strings.Contains(role.Instance, pid) {
				return fmt.Errorf("stale is %v, and %s is %+v", status.Stale, service, role)
			}
		}
		return nil
	})
}

// placement says which version starts with some services.
type placement struct {
	services    []wire.Service
	first, next version
}

func TestOldAndNewCopiesServeOneFleet(t *testing.T) {
	t.Parallel()
	old, current := released(t), today()
	// This split has every other service commit to leases of the other version, and the sweeper read its digests.
	deciders, others := releasedServices[:2], releasedServices[2:]
	for _, layout := range []struct {
		name       string
		placements []placement
		added      []part
	}{
		{"the release first", []placement{{releasedServices, old, current}}, nil},
		{"today's first", []placement{{releasedServices, current, old}}, addedParts},
		{"released leases under today's services", []placement{{deciders, old, current}, {others, current, old}}, nil},
		{"today's leases under released services", []placement{{deciders, current, old}, {others, old, current}}, nil},
	} {
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
			t.Run(fmt.Sprint(layout.name, ", ", signal), func(t *testing.T) {
				t.Parallel()
				f, pairs := startPairs(t, layout.placements)
				swap := func(name string) {
					busy := startTraffic(f, name)
					for _, p := range pairs {
						p.failOver(f, signal)
						busy.awaitRound()
					}
					busy.finish()
				}
				f.write(slices.Concat(releasedParts, layout.added))
				swap("there")
				f.use(releasedParts)
				f.alarmIsDelivered("lost-there")
				swap("back")
				f.use(layout.added)
				f.alarmIsDelivered("lost-back")
				for _, v := range []version{old, current} {
					v.run(t, 0, "verify", "--server", f.url)
				}
			})
		}
	}
}

func startPairs(t *testing.T, placements []placement) (*fleet, []*pair) {
	url, webhook := rig.StartNATS(t, 1, "")[0].URL, newReceiver(t)
	flags := append([]string{"--server", url}, webhook.flags(t)...)
	start := func(v version, services []wire.Service) meshCopy {
		args := slices.Clone(flags)
		for _, service := range services {
			args = append(args, string(service))
		}
		return serve(t, v, args...)
	}
	var pairs []*pair
	for _, place := range placements {
		pairs = append(pairs, &pair{services: place.services, active: start(place.first, place.services)})
	}
	f := connect(t, url, wire.DefaultFleet, webhook)
	for i, p := range pairs {
		p.standby = start(placements[i].next, p.services)
		p.awaitServing(f)
	}
	return f, pairs
}

// alarmIsDelivered follows one silent session from presence to the webhook.
func (f *fleet) alarmIsDelivered(agent wire.Agent) {
	f.fallSilent(agent)
	rig.Until(f.t, "the webhook is told", func() bool { return f.webhook.wasToldOf(agent) })
}
