package check

import (
	"cmp"
	"fmt"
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
// Trees that items name are left to G3 and P7, since no call shows when their leases and places come and go.
// A refusal for the sake of a waiter is left to [NobodyIsPassedInLine].
func LeasesAreLinearizable(e *Evidence) error {
	type user struct {
		tree    wire.Resource
		session wire.SessionID
	}
	parts, users := map[wire.Resource][]Call{}, map[user]bool{}
	x, known, granted := e.index(), e.knownEndings(), map[grant]bool{}
	ofItems := map[wire.Resource]bool{}
	for _, f := range e.Facts() {
		if f.Item != nil { // One that never ran may still have had a place in line.
			for _, lease := range f.Item.Leases {
				ofItems[treeOf(lease.Resource)] = true
			}
		}
	}
	for _, f := range x.granted {
		granted[grant{session: f.Lease.Session, resource: f.Lease.Resources[0]}] = true
	}
	for _, c := range e.Calls {
		acquires := c.Endpoint == wire.LeaseAcquire && granted[grant{session: c.Session, resource: c.Resource}]
		telling := c.Answered() && c.Code != wire.CodeNotLive && (c.Behind == "" || c.Code != wire.CodeHeld)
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
	kind     wire.Sharing
	slot     int
}

func (g grant) mayWrite(resource wire.Resource) bool {
	if g.kind.Slots > 0 {
		return wire.Resource(fmt.Sprintf("%s/%d", g.resource, g.slot)).Covers(resource)
	}
	return !g.kind.Shared && g.resource.Covers(resource)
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
		writes := c.Endpoint == wire.RecordPut || c.Endpoint == wire.RecordRemove
		return g.session == c.Session && g.fence == c.Fence && (!writes || g.mayWrite(c.Resource))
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

// refusal returns the code that an acquire must get, or else the slot.
func (s treeState) refusal(c Call) (code wire.Code, slot int) {
	var taken []int
	for _, g := range s.held {
		own, pool := g.session == c.Session, g.kind.Slots > 0 && c.Sharing.Slots > 0 && g.resource == c.Resource
		switch alike := g.kind == c.Sharing && (pool || g.kind.Slots == 0); {
		case !g.resource.Overlaps(c.Resource):
		case !alike && (own || pool):
			return wire.CodeConflict, 0
		case pool:
			taken = append(taken, g.slot)
		case !alike || !own && !g.kind.Shared:
			code = wire.CodeHeld
		}
	}
	for slices.Contains(taken, slot) {
		slot++
	}
	if c.Sharing.Slots > 0 && slot == c.Sharing.Slots {
		code = wire.CodeHeld
	}
	return code, slot
}

func (s treeState) acquire(c Call) (treeState, bool) {
	granted := grant{session: c.Session, resource: c.Resource, kind: c.Sharing}
	if l := c.Reply.Lease; l != nil && !c.InDoubt {
		granted.fence, granted.kind, granted.slot = l.Fence, l.Sharing, *cmp.Or(l.Slot, new(0))
	}
	if i := slices.IndexFunc(s.held, func(g grant) bool {
		return g.session == c.Session && g.resource == c.Resource && g.kind == c.Sharing
	}); i >= 0 {
		return s, c.OK() && s.held[i] == granted
	}
	code, slot := s.refusal(c)
	if code != "" || !c.OK() {
		return s, c.Code == code
	}
	told := granted.fence > s.top && granted.kind == c.Sharing && granted.slot == slot
	granted.slot = slot
	return treeState{append(slices.Clip(s.held), granted), max(s.top, granted.fence)}, c.InDoubt || told
}
