package txn

import (
	"cmp"
	"errors"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// Recall asks the driver for a frame, from which a repeat of a request is to be answered.
type Recall struct {
	Seq     uint64
	n       wire.Fence
	request *Request
}

// Complete gives the frame's facts, or why they cannot be read.
func (r Recall) Complete(facts []*ledger.Entry, err error) {
	i := slices.IndexFunc(facts, func(e *ledger.Entry) bool { return e.N == r.n })
	switch {
	case errors.Is(err, ledger.ErrTrimmed):
		r.request.unread = wire.Errorf(wire.CodeConflict,
			"this request was applied, but its result has been trimmed from the ledger")
	case err != nil || i < 0:
		r.request.unread = cmp.Or(err, errors.New("the first result of this request cannot be read"))
	default:
		r.request.first = facts[i]
	}
}

// repeat answers a request that was applied before.
func (b *Batch) repeat(tx *Tx, r *Request, earlier ledger.Answer) (encode encoder, err error) {
	tx.Repeat = true
	switch {
	case earlier.Sum != r.receipt.Sum:
		return nil, cmp.Or[error](tx.ended, ledger.ErrReused)
	case r.unread != nil:
		return nil, r.unread
	case r.first == nil:
		b.recalls = append(b.recalls, Recall{Seq: earlier.Seq, n: earlier.N, request: r})
		return nil, errLater
	case !r.confirmed:
		return nil, errLater
	case tx.ended != nil && r.first.Type == ledger.FactRequestAnswered: // It changed nothing, so the refusal is true.
		return nil, tx.ended
	case tx.ended != nil:
		tx.Actor = &wire.Session{ID: r.session, Agent: r.Agent}
	}
	return b.core.handlers[r.Endpoint](tx, r.Body, r.first)
}
