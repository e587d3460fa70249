package leases

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
)

// stuckAfter is how long an append may take, beyond any election, before requests are refused.
const stuckAfter = 2 * time.Second

// outage measures how long an append has been failing.
type outage struct {
	tried  time.Time
	lasted time.Duration
}

// fail counts a try that has just failed, but no longer than one takes. The rest was a pause of this
// process, after which it is likelier to be deposed than stuck.
func (o *outage) fail(now time.Time) time.Duration {
	const longestTry = 1250 * time.Millisecond
	o.tried, o.lasted = now, o.lasted+min(now.Sub(o.tried), longestTry)
	return o.lasted
}

// maxAnswers is how many may wait for one frame. More would only make a flood slow everyone's turn.
// While answering is slower than storing, a large frame gains nothing, and fewAnswers is the bound.
const maxAnswers, fewAnswers = 2048, 128

// batch is a frame, and what waits for it to be stored.
type batch struct {
	frame  ledger.Frame
	bytes  int
	askers []rpc.Asker
	then   []func()
	// parked are repeats of requests in this frame, to be decided once it is stored.
	parked      []func()
	parkedBytes int
}

// writer gathers facts into frames, and appends them one at a time. The term's
// loop calls every method but run.
type writer struct {
	env  role.Env
	term string
	life wire.Life
	seq  uint64 // Of the last batch made.
	next wire.Fence
	// frameBytes is what the server took as the term began.
	frameBytes int

	queue    []*batch // Oldest first. The first is in flight if flying is set.
	flying   bool
	flushed  time.Time // When the last batch was sent.
	receipts map[uint64]*batch

	send   chan *batch
	stored chan struct{}
	// answersLag is set if the last frame was stored before the answers to the one before had begun.
	answersLag atomic.Bool
	// blocked is set while appends fail for a reason that waiting will not soon mend.
	blocked atomic.Pointer[wire.Error]
	// written counts stored bytes, and lastWork is the last frame with more than housekeeping.
	written, lastWork atomic.Uint64
}

func newWriter(env role.Env, from ledger.Position, term string) *writer {
	return &writer{
		env: env, term: term, life: from.Life, seq: from.Seq, next: from.N + 1, flushed: time.Now(),
		frameBytes: env.Mirror.Store.FrameBytes(),
		receipts:   map[uint64]*batch{}, send: make(chan *batch, 1), stored: make(chan struct{}, 1),
	}
}

// open returns the batch that is being filled, with room for that many bytes.
func (w *writer) open(bytes int) *batch {
	if last := len(w.queue) - 1; last > 0 || last == 0 && !w.flying {
		if b := w.queue[last]; b.bytes+bytes <= w.frameBytes {
			return b
		}
	}
	w.seq++
	b := &batch{frame: ledger.Frame{Seq: w.seq, Life: w.life, Term: w.term, First: w.next}}
	w.queue = append(w.queue, b)
	return b
}

// add puts facts into one frame, and returns its sequence.
func (w *writer) add(entries []*ledger.Entry, now time.Time) uint64 {
	size := ledger.Size(entries)
	if len(w.queue) > 1 || len(w.queue) == 1 && !w.flying {
		w.queue[len(w.queue)-1].frame.At = now // In case these do not fit, and it is closed.
	}
	b := w.open(size)
	b.frame.Entries, b.bytes = append(b.frame.Entries, entries...), b.bytes+size
	w.next += wire.Fence(len(entries))
	for _, e := range entries {
		if e.Receipt.ID != 0 {
			w.receipts[e.Receipt.ID] = b
		}
	}
	return b.frame.Seq
}

// after runs then, outside the loop, once a frame not yet sent is stored. With no
// facts that frame is a barrier: proof that we were the writer after the request came.
func (w *writer) after(asker rpc.Asker, then func()) uint64 {
	b := w.open(0)
	b.askers, b.then = append(b.askers, asker), append(b.then, then)
	return b.frame.Seq
}

// park holds job back if a request with that receipt is not yet stored. One that does not fit is
// dropped, and asked again.
func (w *writer) park(receipt ledger.Receipt, bytes int, job func()) bool {
	b := w.receipts[receipt.ID]
	if b != nil && len(b.parked) < maxQueued && b.parkedBytes+bytes <= maxQueuedBytes {
		b.parked, b.parkedBytes = append(b.parked, job), b.parkedBytes+bytes
	}
	return b != nil
}

func (w *writer) backedUp() bool {
	most := maxAnswers
	if w.answersLag.Load() {
		most = fewAnswers
	}
	return len(w.queue) > 2 || len(w.queue) == 2 && len(w.queue[1].then) >= most
}

func (w *writer) lastSent() uint64 {
	if w.flying {
		return w.queue[0].frame.Seq
	}
	return w.seq - uint64(len(w.queue))
}

func (w *writer) flush(now time.Time) {
	if w.flying || len(w.queue) == 0 {
		return
	}
	if len(w.queue) == 1 {
		w.queue[0].frame.At = now
	}
	sent := time.Now()
	w.queue[0].frame.Elapsed = max(1, sent.Sub(w.flushed))
	w.flying, w.flushed = true, sent
	w.send <- w.queue[0]
}

// advance moves on from the batch that has just been stored.
func (w *writer) advance() {
	b := w.queue[0]
	w.queue[0], w.queue, w.flying = nil, w.queue[1:], false
	for _, e := range b.frame.Entries {
		if e.Receipt.ID != 0 {
			delete(w.receipts, e.Receipt.ID)
		}
	}
	for _, job := range b.parked {
		job()
	}
}

// run stores frames. Another goroutine answers for each, so that the next is on its way to the disk meanwhile.
func (w *writer) run(ctx context.Context) error {
	settled := make(chan *batch, 1)
	var answering sync.WaitGroup
	defer answering.Wait()
	defer close(settled)
	answering.Go(func() {
		for b := range settled {
			for _, then := range b.then {
				then()
			}
			w.announce(b)
		}
	})
	for {
		select {
		case <-ctx.Done():
			return nil
		case b := <-w.send:
			if err := w.store(ctx, b); err != nil {
				return err
			}
			w.answersLag.Store(len(settled) > 0)
			w.stored <- struct{}{}
			settled <- b
		}
	}
}

func (w *writer) store(ctx context.Context, b *batch) error {
	failing := outage{tried: time.Now()}
	err := w.env.Mirror.Append(ctx, &b.frame, func(cause error) error {
		if errors.Is(cause, nats.ErrMaxPayload) { // It was lowered, and the next term goes by that.
			return cause
		}
		if w.blocked.Load() == nil &&
			(full(cause) || failing.fail(time.Now()) > w.env.Mirror.Store.DamageGrace()+stuckAfter) {
			refusal := wire.Errorf(wire.CodeUnavailable,
				"the ledger cannot be written (%v); "+
					"check that JetStream has a quorum and that its disk and storage limit are not full", cause)
			w.env.Log.Error(refusal.Message)
			w.blocked.Store(refusal)
			for _, asker := range b.askers {
				asker.Refuse(refusal)
			}
		}
		return nil
	})
	if err == nil && w.blocked.Swap(nil) != nil {
		w.env.Log.Info("the ledger can be written again")
	}
	return err
}

func full(err error) bool {
	const insufficientResources, accountLimit, storageLimit, storeFailed = 10023, 10002, 10047, 10077
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (refusal.ErrorCode == insufficientResources || refusal.ErrorCode == accountLimit ||
		refusal.ErrorCode == storageLimit || refusal.ErrorCode == storeFailed)
}

// announce publishes a stored frame's events, at best effort.
func (w *writer) announce(b *batch) {
	w.written.Add(uint64(b.bytes))
	for _, e := range b.frame.Entries {
		if kind := e.Key.Kind(); kind != ledger.KindCheckpoint && kind != ledger.KindTrim {
			w.lastWork.Store(b.frame.Seq)
		}
		if fact, err := e.Public(); err == nil {
			_ = w.env.Conn.Publish(w.env.Fleet().EventSubject(e.Agent, e.Type), fact)
		}
		if e.Type == wire.FactSessionRetiring {
			body, _ := wire.Marshal(ledger.As[wire.Session](e).Retiring) // It was encoded once already.
			_ = w.env.Conn.Publish(w.env.Fleet().RetiringSubject(e.Agent, e.Session), body)
		}
	}
}
