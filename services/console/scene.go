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
	// words has all that each session can be found by, in lower case. The first search builds it.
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
	held := map[wire.SessionID][]string{}
	for _, h := range s.leased[bySession].Items() {
		held[h.Session] = append(held[h.Session], string(h.Resource))
	}
	words := make(map[wire.SessionID]string, s.sessions[byAgent].Len())
	for _, entry := range s.sessions[byAgent].Items() {
		session, _ := s.Session(entry.ID)
		own := []string{
			string(session.Agent), string(session.ID), string(session.Status), string(session.Seat),
			session.Title, session.Note,
		}
		for key, value := range session.Labels {
			own = append(own, key+"="+value)
		}
		own = append(own, held[session.ID]...)
		words[session.ID] = strings.ToLower(strings.Join(own, " "))
	}
	return words
}

// matches reports whether a search finds a session.
func (s *scene) matches(words search, id wire.SessionID) bool {
	return len(words) == 0 || words.finds(s.words()[id])
}
