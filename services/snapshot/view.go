package snapshot

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/overlap"
	"github.com/muster/muster/services/internal/index"
)

// recentBytes is how much of the ledger's end is at hand for watchers that keep up.
const recentBytes = 4 << 20

// view is the live state, indexed for queries.
type view struct {
	state   *ledger.State
	byAgent map[wire.Agent]map[wire.SessionID]*ledger.Entry
	frozen  map[wire.Agent]*wire.Freeze
	// holdings has the keys of leases and claims.
	holdings overlap.Index[wire.Key]
	work     *index.Work

	recent []*ledger.Frame // None is empty.
	bytes  int
	// moved is closed and replaced when the cursor moves.
	moved chan struct{}
}

func newView(state *ledger.State) *view {
	v := &view{
		state: state, byAgent: map[wire.Agent]map[wire.SessionID]*ledger.Entry{},
		frozen: map[wire.Agent]*wire.Freeze{}, work: index.NewWork(), moved: make(chan struct{}),
	}
	for e := range state.All(wire.KindAgent, wire.KindSession, wire.KindLease, wire.KindClaim, wire.KindItem,
		wire.KindEffect) {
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
	v.recent, v.bytes = append(v.recent, frame), v.bytes+ledger.Size(frame.Entries)
	for v.bytes > recentBytes {
		v.bytes -= ledger.Size(v.recent[0].Entries)
		v.recent[0], v.recent = nil, v.recent[1:]
	}
	close(v.moved)
	v.moved = make(chan struct{})
}

func (v *view) index(e *ledger.Entry) {
	var resources []wire.Resource
	switch e.Key.Kind() {
	case wire.KindSession:
		if v.byAgent[e.Agent] == nil {
			v.byAgent[e.Agent] = map[wire.SessionID]*ledger.Entry{}
		}
		own := v.byAgent[e.Agent]
		own[e.Session] = e
		if e.Removed {
			delete(own, e.Session)
			if len(own) == 0 {
				delete(v.byAgent, e.Agent)
			}
		}
	case wire.KindAgent:
		v.frozen[e.Agent] = ledger.As[wire.Identity](e).Frozen
		if v.frozen[e.Agent] == nil {
			delete(v.frozen, e.Agent)
		}
	case wire.KindLease:
		resources = ledger.As[wire.Lease](e).Resources
	case wire.KindClaim:
		resources = []wire.Resource{ledger.As[wire.Claim](e).Resource}
	case wire.KindItem, wire.KindEffect:
		v.work.Apply(e)
	default:
	}
	if e.Removed {
		v.holdings.Remove(e.Key, resources...)
	} else {
		v.holdings.Add(e.Key, resources...)
	}
}

func (v *view) cursor() wire.Cursor {
	return position{life: v.state.Life, seq: v.state.FactSeq, n: v.state.N}.cursor()
}
