package host

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/fleetfile"
)

// The pause after a supervisor has ended doubles from the first to the longest, while none gets its place.
const (
	firstPause   = time.Second
	longestPause = 30 * time.Second
)

// place names one replica.
type place struct {
	agent  wire.Agent
	number int
}

func (p place) String() string { return fmt.Sprintf("%s/%d", p.agent, p.number) }

// compare orders by number first, so that each agent has a replica before any has a second.
func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(p.number, other.number), cmp.Compare(p.agent, other.agent))
}

// sighting is how an agent's places stood, at some time after at.
type sighting struct {
	agent  wire.Agent
	at     time.Time
	frozen bool
	// held has the sessions that hold places, and left those that are known to have last held the others.
	held, left map[int]wire.Session
	// reclaimed has the sessions that this host has ended, since they died on its machine.
	reclaimed map[wire.SessionID]bool
}

// plan decides which replicas one host runs. It has no clock, and does no I/O.
type plan struct {
	self identity
	// agents are those that this host may run.
	agents map[wire.Agent]fleetfile.Agent
	seen   map[wire.Agent]sighting
	// firstSeen is when the mesh first answered.
	firstSeen time.Time
	places    map[place]*placeState
}

// placeState is what a host knows of a place that it may take, or still has a supervisor for.
type placeState struct {
	// running is set while it has a supervisor here, and stopping once that has been told to stop.
	running, stopping bool
	// exited is when the last one here ended, and exits how many have since a session last held the place.
	exited time.Time
	exits  int

	// judged is the last session whose leaving has been taken account of.
	judged judged
	// due is from when it may be taken if it is vacant, unless it is finished.
	due      time.Time
	finished bool
	// ours is set while this host has first call on it, and leftBy is a host that has none.
	ours   bool
	leftBy identity
}

type judged struct {
	session wire.SessionID
	live    bool
}

// stop is an order for the supervisor of a place.
type stop struct {
	place
	order order
}

func newPlan(self identity) *plan {
	return &plan{self: self, seen: map[wire.Agent]sighting{}, places: map[place]*placeState{}}
}

// declare takes all the agents of a file, in place of those before. It returns the supervisors to stop.
func (p *plan) declare(now time.Time, agents []fleetfile.Agent) (stops []stop) {
	before, declared := p.agents, map[wire.Agent]int{}
	p.agents = map[wire.Agent]fleetfile.Agent{}
	for _, agent := range agents {
		declared[agent.Name] = agent.Replicas
		if Runs(p.self.name(), agent) {
			p.agents[agent.Name] = agent
		}
	}
	maps.DeleteFunc(p.seen, func(name wire.Agent, _ sighting) bool { return p.agents[name].Replicas == 0 })
	for at, state := range p.places {
		switch {
		case p.wants(at):
			if was := before[at.agent]; at.number >= was.Replicas || !sameReplica(was, p.agents[at.agent], at.number) {
				state.due, state.finished, state.exits = now, false, 0
				state.ours = state.ours || state.running
				stops = state.stop(stops, at, orderStop)
			}
		case !state.running:
			delete(p.places, at)
		case at.number < declared[at.agent]:
			stops = state.stop(stops, at, orderHandOver)
		default: // Hosts that have yet to read this file then leave it alone for a grace.
			stops = state.stop(stops, at, orderStop)
		}
	}
	for name, agent := range p.agents {
		for number := range agent.Replicas {
			if at := (place{name, number}); p.places[at] == nil {
				last := p.seen[name].left[number] // How an earlier declaration's ended has no bearing.
				p.places[at] = &placeState{due: now, judged: judged{last.ID, last.Live()}}
			}
		}
	}
	return stops
}

// Runs reports whether the host of that name may run any of an agent's replicas.
func Runs(host string, agent fleetfile.Agent) bool {
	return agent.Replicas > 0 && (len(agent.Hosts) == 0 || slices.Contains(agent.Hosts, host))
}

// sameReplica reports whether one replica runs alike under both declarations of its agent.
func sameReplica(a, b fleetfile.Agent, number int) bool {
	a, b = a.Replica(number), b.Replica(number)
	a.Replicas, a.Hosts = b.Replicas, b.Hosts
	return reflect.DeepEqual(a, b)
}

func (p *plan) wants(at place) bool { return at.number < p.agents[at.agent].Replicas }

// stop adds an order for the place's supervisor, if it has one that has had none.
func (s *placeState) stop(stops []stop, at place, order order) []stop {
	if !s.running || s.stopping {
		return stops
	}
	s.stopping = true
	return append(stops, stop{at, order})
}

// leave gives up every place for good.
func (p *plan) leave() (stops []stop) {
	p.agents = nil
	for at, state := range p.places {
		if state.running { // One that was to be replaced here must now be handed over too.
			state.stopping = true
			stops = append(stops, stop{at, orderHandOver})
		}
	}
	return stops
}

// see takes a sighting. It returns the supervisors that have lost their places, and what to tell a person.
func (p *plan) see(now time.Time, s sighting) (stops []stop, news []string) {
	agent, hosted := p.agents[s.agent]
	if !hosted {
		return nil, nil
	}
	thawed := p.seen[s.agent].frozen && !s.frozen
	if s.frozen && !p.seen[s.agent].frozen {
		news = append(news, fmt.Sprintf("%s is frozen, and stays down until: muster unfreeze %[1]s", s.agent))
	}
	p.seen[s.agent] = s
	if p.firstSeen.IsZero() {
		p.firstSeen = now
	}
	for number := range agent.Replicas {
		at := place{s.agent, number}
		state := p.places[at]
		holder, held := s.held[number]
		last, left := s.left[number]
		switch {
		case held && hostOf(holder) != p.self:
			state.ours, state.finished, state.exits = false, false, 0
			stops = state.stop(stops, at, orderStop)
		case held:
			state.finished, state.exits = false, 0
		case left && state.judged != judged{last.ID, last.Live()}:
			state.ours = state.ours || s.reclaimed[last.ID]
			if line := state.judge(now, last, agent.Restart).news(at); line != "" {
				news = append(news, line)
			}
			if last.Live() && hostOf(last) == p.self {
				stops = state.stop(stops, at, orderStop)
			}
		}
		if thawed {
			state.due, state.finished, state.exits = now, false, 0
		}
	}
	return stops, news
}

// judge takes account of a session's leaving.
func (s *placeState) judge(now time.Time, last wire.Session, restart bool) sequel {
	next := sequelOf(last, restart)
	if s.ours && last.Retiring == nil && last.Reason != wire.ReasonKilled {
		next = sequel{} // This host ended it, so as to start it again.
	}
	if s.judged.session == last.ID {
		next.cause = "" // It was told when the place was lost.
	}
	due := now.Add(next.pause)
	if last.EndNote == diedNote {
		due = latest(due, s.due) // A supervisor that keeps dying is still paced.
	}
	s.judged, s.due, s.finished, s.exits = judged{last.ID, last.Live()}, due, next.final, 0
	s.leftBy = ""
	if next.hostLeft {
		s.leftBy = hostOf(last)
	}
	return next
}

// exit takes the end of a place's supervisor.
func (p *plan) exit(now time.Time, at place) {
	state := p.places[at]
	if !p.wants(at) {
		delete(p.places, at)
		return
	}
	if !state.stopping {
		state.due = latest(state.due, now.Add(min(firstPause<<min(state.exits, 16), longestPause)))
		state.exits++
	}
	state.running, state.stopping, state.exited = false, false, now
}

// vacant reports whether a place could be taken once it is due. After a supervisor of it has ended here,
// only a later sighting can show that, since how it ended decides.
func (p *plan) vacant(at place) bool {
	state, seen := p.places[at], p.seen[at.agent]
	_, held := seen.held[at.number]
	return p.wants(at) && seen.at.After(state.exited) && !seen.frozen && !held && !state.finished &&
		!state.running
}

// start notes that a place has a supervisor, and returns what that is to run.
func (p *plan) start(at place) fleetfile.Agent {
	p.places[at].running, p.places[at].ours = true, false
	return p.agents[at.agent].Replica(at.number)
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
