package check

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// ending stands in a history for the end of a session, which frees its leases.
const ending wire.Endpoint = "ending"

// LeasesAreLinearizable checks the acquires, releases and fenced writes in each tree
// of resources against one order of events. From the ledger it takes when sessions
// ended, and which acquires in doubt were never applied. Leaving those out can
// only make it stricter, and keeps a long outage from making the search exponential.
// Trees that items name are left to G3 and P7, since no call shows when their leases come and go.
func LeasesAreLinearizable(e *Evidence) error {
	type user struct {
		tree    wire.Resource
		session wire.SessionID
	}
	parts, users := map[wire.Resource][]Call{}, map[user]bool{}
	x, known, granted := e.index(), e.knownEndings(), map[grant]bool{}
	ofItems := map[wire.Resource]bool{}
	for _, f := range x.granted {
		if f.Lease.Item != "" {
			ofItems[treeOf(f.Lease.Resources[0])] = true
		}
		granted[grant{session: f.Lease.Session, resource: f.Lease.Resources[0]}] = true
	}
	for _, c := range e.Calls {
		acquires := c.Endpoint == wire.LeaseAcquire && granted[grant{session: c.Session, resource: c.Resource}]
		telling := c.Answered() && c.Code != wire.CodeNotLive
		if c.InDoubt {
			telling = acquires || c.Endpoint == wire.LeaseRelease
		}
		tree := treeOf(c.Resource)
		if !acts(c) || tree == "" || !telling || ofItems[tree] {
			continue
		}
		parts[tree] = append(parts[tree], c)
		if f := x.ended[c.Session]; f != nil && acquires && !users[user{tree, c.Session}] {
			users[user{tree, c.Session}] = true
			when := Span{From: e.since(f.At) - slack, To: cmp.Or(known[c.Session], math.MaxInt64)}
			parts[tree] = append(parts[tree], Call{Span: when, Endpoint: ending, Session: c.Session})
		}
	}
	return cmp.Or(linearizable[treeState](e, parts), need(len(parts) > 0, "a lease"))
}

func treeOf(resource wire.Resource) wire.Resource {
	root, _, _ := strings.Cut(string(resource), "/")
	return wire.Resource(root)
}

// grant is a lease. Its fence is 0 if the acquire is in doubt.
type grant struct {
	session  wire.SessionID
	resource wire.Resource
	fence    wire.Fence
}

type treeState struct {
	held []grant
	top  wire.Fence
}

func (s treeState) equal(other treeState) bool {
	return s.top == other.top && slices.Equal(s.held, other.held)
}

func (s treeState) without(match func(grant) bool) treeState {
	return treeState{slices.DeleteFunc(slices.Clone(s.held), match), s.top}
}

func (s treeState) after(c Call) (treeState, bool) {
	named := func(g grant) bool {
		return g.session == c.Session && g.fence == c.Fence && g.resource.Covers(c.Resource)
	}
	switch {
	case c.Endpoint == ending:
		return s.without(func(g grant) bool { return g.session == c.Session }), true
	case c.Endpoint == wire.LeaseAcquire:
		return s.acquire(c)
	case c.Code == wire.CodeStaleFence:
		return s, !slices.ContainsFunc(s.held, named)
	case c.Endpoint == wire.LeaseRelease:
		return s.without(named), c.OK() && slices.ContainsFunc(s.held, named)
	}
	return s, slices.ContainsFunc(s.held, named) // A write that got as far as its version.
}

func (s treeState) acquire(c Call) (treeState, bool) {
	if slices.ContainsFunc(s.held, func(g grant) bool {
		return g.session != c.Session && g.resource.Overlaps(c.Resource)
	}) {
		return s, c.Code == wire.CodeHeld
	}
	if !c.OK() {
		return s, false
	}
	granted := grant{session: c.Session, resource: c.Resource}
	if !c.InDoubt {
		granted.fence = c.Reply.Lease.Fence
	}
	if i := slices.IndexFunc(s.held, func(g grant) bool {
		return g.session == c.Session &&
			g.resource == c.Resource
	}); i >= 0 {
		return s, s.held[i] == granted
	}
	return treeState{append(slices.Clip(s.held), granted), max(s.top, granted.fence)}, c.InDoubt ||
		granted.fence > s.top
}
