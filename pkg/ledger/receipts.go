package ledger

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/muster/muster/pkg/wire"
)

const (
	// receiptAge is how long a request id is remembered, at least.
	receiptAge = 2 * time.Minute
	// sessionReceipts is how many of one session's are remembered, at least.
	sessionReceipts = 256
)

// ErrReused is the refusal for a request whose id was already used for another.
var ErrReused = wire.Errorf(wire.CodeConflict, "this request_id was already used with other arguments; send a new one with each new request")

// Receipt identifies a request that had an id. Its zero value is none.
type Receipt struct {
	ID uint64 `json:"id,string"`
	// Sum tells a repeat from another request under the same id.
	Sum uint64 `json:"sum,string"`
	// Own is set if it can be forgotten when the fact's session ends.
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

// receipts keeps two generations, and so ages its entries without looking at them.
type receipts struct {
	since      time.Time
	young, old generation
}

type generation struct {
	answers map[uint64]Answer
	own     map[wire.SessionID][]uint64 // Oldest first.
}

func newGeneration(room int) generation {
	return generation{answers: make(map[uint64]Answer, room), own: map[wire.SessionID][]uint64{}}
}

func (r *receipts) advance(now time.Time) {
	switch age := now.Sub(r.since); {
	case age >= 2*receiptAge:
		r.since, r.young, r.old = now, newGeneration(0), newGeneration(0)
	case age >= receiptAge:
		r.since, r.young, r.old = r.since.Add(receiptAge), newGeneration(0), r.young
	}
}

func (r *receipts) apply(seq uint64, e *Entry) {
	if e.Type == wire.FactSessionEnded {
		r.young.forget(e.Session)
		r.old.forget(e.Session)
	}
	if e.Receipt.ID == 0 {
		return
	}
	r.young.answers[e.Receipt.ID] = Answer{Sum: e.Receipt.Sum, Seq: seq, N: e.N}
	if e.Receipt.Own {
		ids := r.young.own[e.Session]
		if len(ids) == sessionReceipts {
			delete(r.young.answers, ids[0])
			ids = ids[1:]
		}
		r.young.own[e.Session] = append(ids, e.Receipt.ID)
	}
}

func (g generation) forget(session wire.SessionID) {
	for _, id := range g.own[session] {
		delete(g.answers, id)
	}
	delete(g.own, session)
}

func (r *receipts) find(id uint64) (Answer, bool) {
	if answer, ok := r.young.answers[id]; ok {
		return answer, true
	}
	answer, ok := r.old.answers[id]
	return answer, ok
}
