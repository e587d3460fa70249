package ledger

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// Receipts are kept in generations, and so age without being looked at. Each lasts at least two minutes, and about
// two and a half in a busy fleet. Only frames age them, so in a quiet one each lasts for up to 15 frames, however late.
const (
	generationSpan = 30 * time.Second
	generations    = 5
	// maxFrameAge is the most by which one frame ages receipts. A longer gap may be an
	// outage or a step of the clock, and the clients that it cut off have yet to ask again.
	maxFrameAge = 10 * time.Second
)

// ErrReused is the refusal for a request whose id was already used for another.
var ErrReused = wire.Errorf(wire.CodeConflict,
	"this request_id was already used with other arguments; send a new one with each new request")

// Receipt identifies a request that had an id. Its zero value is none.
type Receipt struct {
	ID uint64 `json:"id,string"`
	// Sum tells a repeat from another request under the same id.
	Sum uint64 `json:"sum,string"`
	// Own is ignored. Older copies of the services send it, and leases refuses a commit with an unknown field.
	Own bool `json:"own,omitzero"`
}

// NewReceipt digests a request. The agent is empty for an operator, and
// arguments must be the same bytes whenever the request means the same.
func NewReceipt(agent wire.Agent, id wire.RequestID, endpoint wire.Endpoint, arguments []byte) Receipt {
	if id == "" {
		return Receipt{}
	}
	return Receipt{ID: digest(string(agent), []byte(id)) | 1, Sum: digest(string(endpoint), arguments)}
}

func digest(scope string, data []byte) uint64 {
	sum := sha256.Sum256(append(append(append(make([]byte, 0, 256), scope...), 0), data...))
	return binary.BigEndian.Uint64(sum[:])
}

// Answer says where the facts of an earlier request begin.
type Answer struct {
	Sum uint64
	Seq uint64
	N   wire.Fence
}

// receipts remembers every recent request, and never makes way for a new one: see [State.Room].
type receipts struct {
	// byAge has the youngest first. Only that one changes, so the others can be shared.
	byAge [generations]generation
	// filling is how long the youngest has been so.
	filling time.Duration
}

type generation struct {
	answers map[uint64]Answer
	// byAgent counts the answers by the agent of their fact.
	byAgent map[wire.Agent]int
}

func newGeneration(room int) generation {
	return generation{answers: make(map[uint64]Answer, room), byAgent: map[wire.Agent]int{}}
}

func newReceipts() *receipts { return &receipts{byAge: [generations]generation{newGeneration(0)}} }

// advance ages the receipts by a frame that follows one of that time. Ledger time jumps
// when the wall clock steps forward and stands still when it steps back, so it is the last resort.
func (r *receipts) advance(frame *Frame, previous time.Time) {
	r.filling += min(cmp.Or(frame.Elapsed, frame.At.Sub(previous)), maxFrameAge)
	if r.filling < generationSpan {
		return
	}
	copy(r.byAge[1:], r.byAge[:])
	r.byAge[0], r.filling = newGeneration(0), 0
}

func (r *receipts) apply(seq uint64, e *Entry) {
	if e.Receipt.ID == 0 {
		return
	}
	r.byAge[0].answers[e.Receipt.ID] = Answer{Sum: e.Receipt.Sum, Seq: seq, N: e.N}
	r.byAge[0].byAgent[e.Agent]++
}

func (r *receipts) find(id uint64) (Answer, bool) {
	for _, g := range r.byAge {
		if answer, ok := g.answers[id]; ok {
			return answer, true
		}
	}
	return Answer{}, false
}

func (r *receipts) count() (all int) {
	for _, g := range r.byAge {
		all += len(g.answers)
	}
	return all
}

func (r *receipts) countOf(agent wire.Agent) (own int) {
	for _, g := range r.byAge {
		own += g.byAgent[agent]
	}
	return own
}

func (r *receipts) clone() *receipts {
	c := *r
	c.byAge[0] = generation{answers: maps.Clone(r.byAge[0].answers), byAgent: maps.Clone(r.byAge[0].byAgent)}
	return &c
}

// Answer finds a request that the ledger has already answered. Neither it nor
// [State.Room] may be asked of the state that [Mirror.Subscribe] returns.
func (s *State) Answer(receipt Receipt) (Answer, bool) { return s.receipts.find(receipt.ID) }

// Room refuses an agent's new request if its receipt could not be kept. As in a queue, an agent may
// have only as many as are left free, so that a flood is refused long before anyone else is.
// Operators are never refused. A receipt counts against the agent of its fact, so an order such as a freeze,
// a kill or a revoke counts against its target, and only one that is about no agent counts against nobody.
func (s *State) Room(agent wire.Agent, receipt Receipt) error {
	if agent == "" || receipt.ID == 0 {
		return nil
	}
	kept, settings := s.receipts, As[wire.Settings](s.Get(KeySettings))
	if settings == nil { // The fleet's first frame is still on its way.
		return nil
	}
	if all := int64(kept.count()); all < settings.AgentQuotas.Requests && 2*all < settings.FleetQuotas.Requests {
		return nil // There would be room if all were its own.
	}
	own := int64(kept.countOf(agent))
	free := settings.FleetQuotas.Requests - int64(kept.count()-kept.countOf(""))
	if own < min(settings.AgentQuotas.Requests, free) {
		return nil
	}
	return wire.Errorf(wire.CodeOverloaded, "agent %q has made %d requests lately, and the quotas of requests "+
		"leave no room to remember another; this one was not applied, so try again shortly", agent, own)
}
