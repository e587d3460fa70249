package console

import (
	"cmp"
	"strings"
	"sync"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// The orders of an index's sessions, and of its holdings.
const (
	byAgent, byStatus               = 0, 1
	byResource, byHolder, bySession = 0, 1, 2
)

// index keeps a view in the orders that pages list it in. It follows the
// facts, so neither a change nor a page costs a pass over the fleet.
type index struct {
	sessions ordered[*listed]
	// leased has each resource of each lease, and leases counts those.
	leased, claimed ordered[*holding]
	leases          int
}

// listed is the part of a [wire.Session] that gives it its place in a list.
type listed struct {
	ID     wire.SessionID `json:"id"`
	Agent  wire.Agent     `json:"agent"`
	Serial wire.Fence     `json:"serial"`
	Status wire.Status    `json:"status"`
}

func newIndex(view *muster.View) *index {
	agent := func(a, b *listed) int { return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Serial, b.Serial)) }
	status := func(a, b *listed) int { return cmp.Or(cmp.Compare(a.Status, b.Status), agent(a, b)) }
	resource := func(a, b *holding) int {
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Fence, b.Fence))
	}
	holder := func(a, b *holding) int { return cmp.Or(cmp.Compare(a.Agent, b.Agent), resource(a, b)) }
	session := func(a, b *holding) int {
		return cmp.Or(cmp.Compare(a.Session, b.Session), cmp.Compare(a.Fence, b.Fence), resource(a, b))
	}
	x := &index{
		sessions: newOrdered(agent, status),
		leased:   newOrdered(resource, holder, session),
		claimed:  newOrdered(resource, holder),
	}
	for _, s := range view.Sessions() {
		x.updateSession(&listed{ID: s.ID, Agent: s.Agent, Serial: s.Serial, Status: s.Status}, false)
	}
	for _, lease := range view.Leases() {
		x.updateLease(&lease, false)
	}
	for _, claim := range view.Claims() {
		x.updateClaim(&claim, false)
	}
	return x
}

func (x *index) apply(facts []wire.Fact) {
	for _, fact := range facts {
		switch fact.Key.Kind() {
		case wire.KindSession:
			x.updateSession(stateOf[listed](fact), fact.Removed)
		case wire.KindLease:
			x.updateLease(stateOf[wire.Lease](fact), fact.Removed)
		case wire.KindClaim:
			x.updateClaim(stateOf[wire.Claim](fact), fact.Removed)
		default:
		}
	}
}

func stateOf[State any](fact wire.Fact) *State {
	state := new(State)
	_ = wire.Unmarshal(fact.State, state) // The view has read it.
	return state
}

func (x *index) updateSession(session *listed, removed bool) { x.sessions.update(session, removed) }

func (x *index) updateLease(lease *wire.Lease, removed bool) {
	var known bool
	for _, resource := range lease.Resources {
		known = x.leased.update(&holding{
			Resource: resource, Agent: lease.Agent, At: lease.GrantedAt,
			Session: lease.Session, Fence: lease.Fence, Others: len(lease.Resources) - 1,
			Sharing: lease.Sharing, Slot: lease.Slot,
		}, removed)
	}
	if known {
		x.leases--
	}
	if !removed {
		x.leases++
	}
}

func (x *index) updateClaim(claim *wire.Claim, removed bool) {
	x.claimed.update(&holding{Resource: claim.Resource, Agent: claim.Agent, At: claim.At, ETag: claim.ETag}, removed)
}

// scene is one view with its index. It never changes.
type scene struct {
	*muster.View
	index
	// words has what each session can be found by, besides its holdings, in lower case.
	// The first search builds it.
	words func() map[wire.SessionID]string
}

func newScene(view *muster.View, x *index) *scene {
	s := &scene{View: view, index: index{
		sessions: x.sessions.snapshot(), leased: x.leased.snapshot(), claimed: x.claimed.snapshot(), leases: x.leases,
	}}
	s.words = sync.OnceValue(s.collectWords)
	return s
}

func (s *scene) collectWords() map[wire.SessionID]string {
	words := make(map[wire.SessionID]string, s.sessions[byAgent].Len())
	for _, entry := range s.sessions[byAgent].Items() {
		session, _ := s.Session(entry.ID)
		words[session.ID] = sessionText(&session)
	}
	return words
}

// holders are the sessions that have a lease on something, and the agents that have a claim on it.
type holders struct {
	sessions map[wire.SessionID]bool
	agents   map[wire.Agent]bool
}

// holdersOf returns those of each resource that has a word in it, or covers the path that the word is.
func (s *scene) holdersOf(word string) holders {
	path, _ := wire.ParseResource(word) // Nothing covers what is no path.
	concerns := func(h *holding) bool {
		resource := strings.ToLower(string(h.Resource))
		return strings.Contains(resource, word) || wire.Resource(resource).Covers(path)
	}
	found := holders{map[wire.SessionID]bool{}, map[wire.Agent]bool{}}
	for _, lease := range s.leased.where(concerns) {
		found.sessions[lease.Session] = true
	}
	for _, claim := range s.claimed.where(concerns) {
		found.agents[claim.Agent] = true
	}
	return found
}

// finder returns the test of whether a search finds a session.
func (s *scene) finder(words search) func(wire.SessionID, wire.Agent) bool {
	held := make([]holders, len(words))
	for i, word := range words {
		held[i] = s.holdersOf(word)
	}
	return func(id wire.SessionID, agent wire.Agent) bool {
		for i, word := range words {
			if !held[i].sessions[id] && !held[i].agents[agent] && !strings.Contains(s.words()[id], word) {
				return false
			}
		}
		return true
	}
}
