package snapshot

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/overlap"
	"github.com/muster/muster/services/internal/index"
)

// view is the live state, indexed for queries.
type view struct {
	// state lacks the keys of work and inbox, which answer their own queries.
	state  *ledger.State
	agents agents
	frozen map[wire.Agent]*wire.Freeze
	// holdings has the keys of leases and claims.
	holdings overlap.Index[wire.Key]
	work     *index.Work

	recent ledger.Recent
	// moved is closed and replaced when the cursor moves.
	moved chan struct{}
}

func newView(state *ledger.State) *view {
	v := &view{
		state: state, agents: newAgents(),
		frozen: map[wire.Agent]*wire.Freeze{}, work: index.NewWork(state), moved: make(chan struct{}),
	}
	state.Omit(ledger.KindsOf(wire.ServiceWork)...)
	state.Omit(ledger.KindsOf(wire.ServiceInbox)...)
	for e := range state.All(wire.KindAgent, wire.KindSession, wire.KindEdge, wire.KindLease, wire.KindClaim) {
		v.index(e)
	}
	return v
}

func (v *view) apply(frame *ledger.Frame) {
	_ = v.state.Apply(frame) // The mirror has accepted it.
	if len(frame.Entries) == 0 {
		return
	}
	for _, e := range frame.Entries {
		v.index(e)
	}
	v.work.Apply(frame)
	v.recent.Keep(frame)
	close(v.moved)
	v.moved = make(chan struct{})
}

func (v *view) index(e *ledger.Entry) {
	switch e.Key.Kind() {
	case wire.KindSession:
		v.agents.apply(e.Agent, e)
	case wire.KindEdge:
		v.agents.applyEdge(e, v.state)
	case wire.KindAgent:
		v.frozen[e.Agent] = ledger.As[wire.Identity](e).Frozen
		if v.frozen[e.Agent] == nil {
			delete(v.frozen, e.Agent)
		}
	case wire.KindLease:
		lease := ledger.As[wire.Lease](e)
		v.indexHolding(e, lease.Agent, lease.Resources...)
	case wire.KindClaim:
		claim := ledger.As[wire.Claim](e)
		v.indexHolding(e, claim.Agent, claim.Resource)
	default:
	}
}

func (v *view) indexHolding(e *ledger.Entry, owner wire.Agent, resources ...wire.Resource) {
	v.agents.apply(owner, e)
	if e.Removed {
		v.holdings.RemoveOne(e.Key, resources...)
	} else {
		v.holdings.Add(e.Key, resources...)
	}
}

func (v *view) cursor() wire.Cursor {
	return position{life: v.state.Life, seq: v.state.FactSeq, n: v.state.N}.cursor()
}
