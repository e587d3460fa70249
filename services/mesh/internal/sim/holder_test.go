package sim

import (
	"bytes"
	"errors"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
	"github.com/muster/muster/services/internal/txn"
)

// holder drives one term's core as [txn.Serve] does, but a step at a time.
type holder struct {
	world   *world
	service wire.Service
	fence   wire.Fence
	began   time.Time
	core    *txn.Core
	// mirror may lag the ledger, and the core has learned its frames up to learned.
	mirror  *ledger.State
	learned uint64
	deposed bool
	// batch is sealed, and waits for the result of call. Both are nil between batches.
	batch *txn.Batch
	call  *call
	// finished is set from the end of a batch until it next decides, which seals the one behind.
	finished bool
	// aside is given the answers that take a scan.
	aside func(txn.Answer)
}

func (h *holder) now() txn.Time {
	elapsed := h.world.now.Sub(h.began) - h.world.stepped
	return txn.Time{Wall: h.world.now, Elapsed: elapsed, Listening: role.Listening{Total: elapsed, Unbroken: elapsed}}
}

func (h *holder) read(through uint64) {
	for h.mirror.Seq < min(through, h.world.head.Seq) {
		mustBeNil(h.mirror.Apply(h.world.frames[h.mirror.Seq]))
	}
}

// receive takes a request, or refuses one that is not well formed.
func (h *holder) receive(endpoint wire.Endpoint, agent wire.Agent, body []byte, reply txn.Replier) {
	entry, _ := endpoints.Find(endpoint)
	request := entry.NewRequest()
	if err := wire.ParseRequest(body, request); err != nil {
		reply.Refuse(err)
		return
	}
	h.core.Submit(h.core.NewRequest(txn.Arrival{
		Endpoint: endpoint, Body: request, Bytes: len(body), Agent: agent, At: h.now().Elapsed, Reply: reply,
	}))
}

// due reports whether it has anything to decide or to seal.
func (h *holder) due() bool {
	return !h.deposed && (h.finished || h.learned < h.mirror.Seq || !h.core.Full() && h.core.Idle(h.now()) <= 0)
}

func (h *holder) learn() {
	for ; h.learned < h.mirror.Seq; h.learned++ {
		h.core.Learn(h.world.frames[h.learned])
	}
}

// decide adds to the open batch, and begins to store that unless another is being stored.
func (h *holder) decide() error {
	h.learn()
	h.deposed = h.mirror.Role(h.service).Fence != h.fence
	if h.deposed {
		return nil
	}
	h.finished = false
	if err := h.core.Decide(h.now(), func() *txn.Request { return nil }); err != nil {
		return err
	}
	if batch := h.core.Seal(); batch != nil {
		h.batch = batch
		h.proceed()
	}
	return nil
}

// proceed makes the batch's next call, or finishes it.
func (h *holder) proceed() {
	commit, more := h.batch.NextCommit()
	switch {
	case more:
		commit.Fenced = role.Fenced{Service: h.service, Fence: h.fence, After: h.mirror.LastByRole[h.service]}
		body, err := wire.Marshal(commit)
		mustBeNil(err)
		h.call = &call{from: h, body: body, local: commit}
	case h.batch.NeedsBarrier() && h.world.bug != skippedBarriers:
		h.call = &call{from: h}
	default:
		h.finish()
	}
}

// hear takes a result, unless it has stopped waiting for that.
func (h *holder) hear(r result) error {
	if r.call != h.call {
		return nil
	}
	h.read(r.seq)
	switch {
	case r.body == nil, errors.Is(r.err, wire.CodeNotLive) && h.world.bug != refusedCommitsAnswered:
		h.finish()
	case errors.Is(r.err, wire.CodeStaleFence):
		h.deposed, h.call = true, nil
	case r.err == nil, errors.Is(r.err, wire.CodeConflict), errors.Is(r.err, wire.CodeNotLive):
		if h.batch.Stored() { // A conflict means that another copy of it was.
			h.proceed()
		} else {
			h.finish()
		}
	default:
		return r.err
	}
	return nil
}

// giveUp ends the wait for a barrier.
func (h *holder) giveUp() {
	h.batch.Unconfirmed()
	h.finish()
}

func (h *holder) finish() {
	h.learn()
	answers, recalls := h.batch.Finish()
	for _, answer := range answers {
		if answer.Slow() {
			h.aside(answer)
		} else {
			answer.Send()
		}
	}
	for _, recall := range recalls {
		recall.Complete(h.world.frames[recall.Seq-1].Entries, nil)
	}
	h.batch, h.call, h.finished = nil, nil, true
}

// settle runs holders with no fault until none has anything to do.
func (w *world) settle(holders ...*holder) error {
	for busy := true; busy; {
		busy = false
		for _, h := range holders {
			var err error
			switch {
			case h.call != nil:
				err = h.hear(w.serve(h.call))
			case h.due():
				err = h.decide()
			case !h.deposed && h.mirror.Seq < w.head.Seq:
				h.read(w.head.Seq)
			default:
				continue
			}
			if err != nil {
				return err
			}
			busy = true
		}
	}
	return nil
}

func (w *world) current() (holders []*holder) {
	for _, service := range services {
		holders = append(holders, w.holders[service])
	}
	return holders
}

// replier passes each answer to a function.
type replier func(body []byte, refusal error)

func (r replier) Send(body []byte) { r(bytes.Clone(body), nil) }
func (r replier) Refuse(err error) { r(nil, err) }
