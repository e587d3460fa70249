package leases

import (
	"context"
	"errors"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
	"github.com/muster/muster/services/leases/rules"
)

const (
	// maxRecalls bounds the repeats whose first result is being read back from the ledger.
	maxRecalls = 1024
	// maxRecalled bounds the facts read back for one.
	maxRecalled = 100_000
)

// mutation is a request that takes effect once, however often it arrives.
type mutation[Reply any] struct {
	asker    rpc.Asker
	endpoint wire.Endpoint
	urgent   bool
	receipt  ledger.Receipt
	// frees is set for a sign-out and a release, which are never refused for want of room for their receipts.
	// A cancel can be, since it needs nothing to give up and so could be sent without end.
	frees bool
	// session is the one that asks, if any does.
	session wire.SessionID
	decide  func(*rules.Decision) (Reply, error)
	// A repeat is answered by again, from live state, or else by recall, from the first one's facts.
	again  func(*rules.Decision, wire.Fence) (Reply, error)
	recall func([]*ledger.Entry) Reply
}

// errInLine is how decide says that the request will be answered later.
var errInLine = errors.New("waiting in line")

// submit digests the arguments, which must leave out whatever a retry may vary, and queues m.
func submit[Reply, Arguments any](t *term, m *mutation[Reply], id wire.RequestID, arguments Arguments) {
	if id != "" {
		encoded, _ := wire.Marshal(arguments) // They were decoded from JSON.
		m.receipt = ledger.NewReceipt(m.asker.Agent, id, m.endpoint, encoded)
	}
	t.admit(m.asker, m.urgent, func() { m.run(t) })
}

func (m *mutation[Reply]) run(t *term) {
	if m.receipt.ID != 0 {
		if t.writer.park(m.receipt, m.asker.Bytes, func() { m.run(t); t.wake() }) {
			return
		}
		if first, ok := t.Mirror.Answer(m.receipt); ok {
			m.repeat(t, first)
			return
		}
		if err := t.Mirror.Room(m.asker.Agent, m.receipt); err != nil && !m.frees {
			answer(t, m.asker, struct{}{}, err)
			return
		}
	}
	d := t.decide(m.receipt)
	reply, err := m.decide(d)
	if errors.Is(err, errInLine) {
		return
	}
	if err == nil {
		err = d.Finish(m.session)
	}
	answer(t, m.asker, reply, err)
}

func (m *mutation[Reply]) repeat(t *term, first ledger.Answer) {
	switch {
	case first.Sum != m.receipt.Sum:
		answer(t, m.asker, struct{}{}, ledger.ErrReused)
	case m.again != nil:
		reply, err := m.again(t.decide(ledger.Receipt{}), first.N)
		answer(t, m.asker, reply, err)
	default:
		select {
		case t.recalls <- struct{}{}:
			t.tasks.Go(func() {
				defer func() { <-t.recalls }()
				reply, err := m.readBack(t, first)
				rpc.Answer(m.asker, reply, err) // What is stored stays true, so this needs no barrier.
			})
		default:
			m.asker.Refuse(wire.Errorf(wire.CodeUnavailable,
				"too many repeated requests are being looked up; try again shortly"))
		}
	}
}

func (m *mutation[Reply]) readBack(t *term, first ledger.Answer) (reply Reply, err error) {
	ctx, cancel := context.WithTimeout(t.ctx, maxQueueTime)
	defer cancel()
	facts, err := t.Mirror.Store.Recall(ctx, first, t.Mirror.Position().Seq, maxRecalled)
	if err != nil {
		return reply, err
	}
	return m.recall(facts), nil
}

// states returns the states of those facts that have that type.
func states[T any](facts []*ledger.Entry) []T {
	var found []T
	for _, e := range facts {
		if state := ledger.As[T](e); state != nil {
			found = append(found, *state)
		}
	}
	return found
}

// first returns the first of states.
func first[T any](facts []*ledger.Entry) (state T) {
	if found := states[T](facts); len(found) > 0 {
		state = found[0]
	}
	return state
}
