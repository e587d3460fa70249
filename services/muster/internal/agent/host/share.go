package host

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// Hosts know of each other only by the replicas that they run. So one that runs none takes a vacant place at once,
// and the others wait until it would have shown itself. Each then deals out the rest alike, and takes its own.
const (
	// startWait is that wait after the mesh first answers, when other hosts may be starting too.
	startWait = time.Second
	dealWait  = 250 * time.Millisecond
	// overdueWait is how much longer a place is left to the host that it was dealt to.
	overdueWait = 2 * time.Second
)

// identity tells a host from any other, also from one of the same name on its machine.
type identity string

func identify(name string, pid int) identity { return identity(fmt.Sprintf("%s/%d", name, pid)) }

func (id identity) name() string { return string(id[:max(0, strings.LastIndexByte(string(id), '/'))]) }

func hostOf(session wire.Session) identity { return identity(session.Labels[hostLabel]) }

// next returns the places to start supervisors for, and when to ask again if nothing happens, which may be never.
func (p *plan) next(now time.Time) (starts []place, again time.Time) {
	reached := func(at time.Time) bool {
		if at.After(now) && (again.IsZero() || at.Before(again)) {
			again = at
		}
		return !at.After(now)
	}
	loads := p.loads()
	var open []place
	for _, at := range slices.SortedFunc(maps.Keys(p.places), place.compare) {
		switch {
		case !p.vacant(at) || !reached(p.places[at].due):
		case p.places[at].ours:
			starts = append(starts, at)
			loads.add(p.self, at)
		default:
			open = append(open, at)
		}
	}
	if len(open) > 0 && loads[p.self].total == 0 {
		i := int(crc32.ChecksumIEEE([]byte(p.self)) % uint32(len(open))) // Seldom the one that another chooses.
		starts = append(starts, open[i])
		loads.add(p.self, open[i])
		open = slices.Delete(open, i, i+1)
	}
	for _, at := range open {
		dealt := p.deal(loads, at)
		loads.add(dealt, at)
		turn := latest(p.places[at].due.Add(dealWait), p.firstSeen.Add(startWait))
		if reached(turn) && (dealt == p.self || reached(turn.Add(overdueWait))) {
			starts = append(starts, at)
		}
	}
	return starts, again
}

// deal returns the host that should take a place: the one with the fewest of its agent, and then of all.
func (p *plan) deal(loads loads, at place) identity {
	hosts := slices.DeleteFunc(slices.Collect(maps.Keys(loads)), func(host identity) bool {
		return host != p.self && (host == p.places[at].leftBy || !Runs(host.name(), p.agents[at.agent]))
	})
	return slices.MinFunc(hosts, func(a, b identity) int {
		return cmp.Or(cmp.Compare(loads[a].of[at.agent], loads[b].of[at.agent]),
			cmp.Compare(loads[a].total, loads[b].total), cmp.Compare(a, b))
	})
}

// loads counts the replicas of each host.
type loads map[identity]load

type load struct {
	total int
	of    map[wire.Agent]int
}

func (l loads) add(host identity, at place) {
	counts := l[host]
	if counts.of == nil {
		counts.of = map[wire.Agent]int{}
	}
	counts.total++
	counts.of[at.agent]++
	l[host] = counts
}

// loads counts those that hold places, and those here that are about to.
func (p *plan) loads() loads {
	counted := loads{p.self: {}}
	for at, state := range p.places {
		if state.running {
			counted.add(p.self, at)
		} else if host := hostOf(p.seen[at.agent].held[at.number]); host != "" && host != p.self {
			counted.add(host, at)
		}
	}
	return counted
}
