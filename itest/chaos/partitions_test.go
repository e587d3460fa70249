//go:build unix

package chaos_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/itest/rig"
)

// partition harms the routes of one server, or the one from it to another, for the step's hold.
func (r *run) partition(s step) {
	if !s.hasty {
		r.spreadRoamers()
	}
	count := len(r.servers)
	victim := s.pick % count
	if s.target == check.Leader {
		victim = r.leader()
	}
	other := (victim + 1 + s.pick/count%(count-1)) % count
	names := []string{r.servers[victim].Name}
	if s.target == check.OneRoute {
		names = append(names, r.servers[other].Name)
	}
	harm := func() {
		switch {
		case s.target == check.OneRoute && s.harm == check.Mute:
			r.servers.Cut(victim, other)
		case s.target == check.OneRoute:
			r.servers.Cut(victim, other)
			r.servers.Cut(other, victim)
		case s.harm == check.Deafen:
			r.servers.Deafen(victim)
		case s.harm == check.Mute:
			r.servers.Mute(victim)
		default:
			r.servers.Isolate(victim)
		}
	}
	harm()
	defer r.servers.Heal()
	r.during(s.fault(strings.Join(names, " to "), names...), func() {
		if s.harm == check.Flap {
			r.flap(s, harm)
		} else {
			r.sleep(s.hold)
		}
	})
}

// flap heals routes that are cut and cuts them again, at least once and until the step's hold is over.
func (r *run) flap(s step, cut func()) {
	random := rand.New(rand.NewPCG(r.evidence.Seed, uint64(s.pick)))
	for over := r.now() + s.hold; r.now() < over && r.ctx.Err() == nil; {
		r.sleep(between(random, 200*time.Millisecond, 3*time.Second))
		r.servers.Heal()
		r.sleep(between(random, 200*time.Millisecond, 2*time.Second))
		cut()
	}
	r.sleep(between(random, 200*time.Millisecond, time.Second))
}

// leader returns the place of the server that leads the ledger's stream.
func (r *run) leader() int {
	if len(r.servers) == 1 {
		return 0
	}
	place := -1
	r.until("the ledger has a leader", func() bool {
		info, err := r.store.Info(r.ctx)
		if err == nil && info.Cluster != nil {
			place = slices.IndexFunc(r.servers, func(s *rig.Server) bool { return s.Name == info.Cluster.Leader })
		}
		return place >= 0
	})
	return max(place, 0)
}
