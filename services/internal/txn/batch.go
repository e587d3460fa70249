package txn

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

const (
	// batchBytes is the size at which a batch takes no more decisions.
	batchBytes = 96 << 10
	// batchRequests is the number of requests at which it does.
	batchRequests = 1024
)

var (
	// errLater has a request decided again in the next batch. No asker is given it.
	errLater       = errors.New("the request must be decided again")
	errUnconfirmed = wire.Errorf(wire.CodeUnavailable,
		"the ledger's head cannot be confirmed, so the answer might be out of date; try again")
)

// Batch is the decisions that share a commit, or a few if they are large. Its driver must, in this order:
//
//  1. Commit each [Batch.NextCommit] and call [Batch.Stored], until there is none or one is refused as
//     not_live. After each outcome, Read must show the ledger up to it. Any other ends the term.
//  2. If [Batch.NeedsBarrier], have Read show all that was acknowledged by then, or call [Batch.Unconfirmed].
//  3. Call [Batch.Finish], and complete each [Recall] that it returns.
type Batch struct {
	core *Core
	// after is the last fact that was stored when it began.
	after          wire.Fence
	units          []unit
	changes, bytes int
	closed         bool
	receipts       map[uint64]bool
	texts          map[wire.Key]ledger.Text
	// stored counts the units that are in the ledger, and sent those that are or are on their way.
	stored, sent int

	outcomes []outcome
	// deferred are decided again in the next batch.
	deferred []*Request
	recalls  []Recall
}

// outcome is an answer that holds if the batch's first so many units are stored.
type outcome struct {
	request *Request
	encode  func() ([]byte, error)
	refusal error
	units   int
}

// Decide does the upkeep that is due, and decides the pending requests and then those of next, which returns
// nil when it has none. It stops when the batch is full. An error is a fault of the rules, and ends the term.
func (c *Core) Decide(now Time, next func() *Request) (*Batch, error) {
	var at ledger.Position
	c.Read(func(state *ledger.State) { at = state.Position })
	times := []time.Time{c.now.Wall, at.At, now.Wall.UTC().Truncate(time.Microsecond)}
	c.now = Time{Wall: slices.MaxFunc(times, time.Time.Compare), Elapsed: now.Elapsed}
	b := &Batch{core: c, after: at.N, receipts: map[uint64]bool{}, texts: map[wire.Key]ledger.Text{}}
	for {
		if err := b.keepUp(); err != nil || b.full() {
			return b, err
		}
		r := c.takePending()
		if r == nil {
			r = next()
		}
		if r == nil {
			return b, nil
		}
		b.decide(r)
	}
}

func (c *Core) takePending() *Request {
	if len(c.pending) == 0 {
		return nil
	}
	r := c.pending[0]
	c.pending[0], c.pending = nil, c.pending[1:]
	return r
}

func (b *Batch) full() bool {
	return b.closed || b.bytes >= batchBytes || len(b.outcomes)+len(b.deferred) >= batchRequests
}

// keepUp does upkeep, and then serves the requests that it concerns, until there is no more or the batch is full.
func (b *Batch) keepUp() error {
	for c := b.core; !b.full(); {
		if key, ok := c.nextToTend(); ok {
			if err := c.rules.Tend(&Tx{Now: c.now.Wall, batch: b}, key); err != nil {
				return err
			}
		} else if len(c.wakes) > 0 {
			c.serveWake(b.full, b.decide)
		} else if r := c.expired(c.now.Elapsed); r != nil {
			b.decide(r)
		} else {
			break
		}
	}
	return nil
}

func (b *Batch) add(u unit) {
	b.units = append(b.units, u)
	b.changes += len(u.changes)
	b.bytes += u.bytes
	if id := u.changes[0].Receipt.ID; id != 0 {
		b.receipts[id] = true
	}
	for _, change := range u.changes {
		if text := change.Text(); text.Size > 0 && !change.Removed {
			b.texts[change.Key] = text
		}
		b.core.rules.Apply(change)
	}
}

func (b *Batch) decide(r *Request) {
	c := b.core
	tx := &Tx{Now: c.now.Wall, Order: r.order, batch: b, request: r, receipt: r.receipt}
	encode, err := b.try(tx, r)
	if err == nil && tx.parked {
		err = c.park(r, tx.until, tx.topics, c.Settings())
		if err == nil {
			return
		}
	}
	c.unpark(r)
	settled := tx.committed || err == nil && tx.outwaited
	if !settled && !r.confirmed || errors.Is(err, errLater) {
		b.deferred = append(b.deferred, r)
		return
	}
	// A late copy must change nothing either.
	if !settled && err == nil && r.receipt.ID != 0 && !tx.Repeat && !tx.forgotten {
		err = tx.Commit(ledger.Change{
			Type: ledger.FactRequestAnswered, Key: ledger.KindRequest.Key(strconv.FormatUint(r.receipt.ID, 10)),
			State: ledger.Of(&struct{}{}), Removed: true,
		})
	}
	b.outcomes = append(b.outcomes, outcome{request: r, encode: encode, refusal: err, units: len(b.units)})
}

func (b *Batch) try(tx *Tx, r *Request) (encode func() ([]byte, error), err error) {
	if b.receipts[r.receipt.ID] { // Another copy of it is in this batch.
		return nil, errLater
	}
	if r.query && !r.confirmed { // It could not be answered yet, whatever was decided.
		return nil, errLater
	}
	var earlier ledger.Answer
	var repeated bool
	b.core.Read(func(state *ledger.State) {
		if r.session != "" {
			tx.Actor, tx.ended = state.Actor(r.Agent, r.session)
		}
		earlier, repeated = state.Answer(r.receipt)
		err = cmp.Or(tx.ended, state.Room(r.Agent, r.receipt))
	})
	if repeated {
		return b.repeat(tx, r, earlier)
	}
	if err != nil {
		return nil, err
	}
	return b.core.handlers[r.Endpoint](tx, r.Body, nil)
}

// NextCommit returns the first changes that are not stored yet, if there are any.
func (b *Batch) NextCommit() (commit *role.CommitRequest, ok bool) {
	commit = &role.CommitRequest{}
	bytes := 0
	for b.sent = b.stored; b.sent < len(b.units); b.sent++ {
		u := b.units[b.sent]
		bytes += u.bytes
		if bytes > role.MaxCommitBytes {
			break
		}
		commit.Live = append(commit.Live, u.live...)
		commit.Changes = append(commit.Changes, u.changes...)
		commit.Alarms = append(commit.Alarms, u.alarms...)
	}
	return commit, b.sent > b.stored
}

// Stored says that the last commit is in the ledger.
func (b *Batch) Stored() { b.stored = b.sent }

// NeedsBarrier reports whether requests wait for proof that the ledger has been read, which no commit has given.
func (b *Batch) NeedsBarrier() bool {
	return len(b.units) == 0 && slices.ContainsFunc(b.deferred, func(r *Request) bool { return !r.confirmed })
}

// Unconfirmed says that the barrier failed, and refuses the requests that waited for it.
func (b *Batch) Unconfirmed() {
	for _, r := range b.deferred {
		r.Reply.Refuse(errUnconfirmed)
	}
	b.deferred, b.recalls = nil, nil
}

// Finish undoes what was not stored, and answers what was.
func (b *Batch) Finish() []Recall {
	for _, r := range b.deferred {
		r.confirmed = true
	}
	b.undo(b.units[b.stored:])
	var redo []*Request
	for _, o := range b.outcomes {
		switch {
		case o.units > b.stored:
			redo = append(redo, o.request)
		case o.refusal == nil && b.core.slow[o.request.Endpoint]:
			b.core.Aside(o.request, o.send)
		default:
			o.send()
		}
	}
	b.core.pending = slices.Concat(redo, b.deferred, b.core.pending)
	return b.recalls
}

func (o outcome) send() {
	body, err := []byte(nil), o.refusal
	if err == nil {
		body, err = o.encode()
	}
	if err != nil {
		o.request.Reply.Refuse(err)
	} else {
		o.request.Reply.Send(body)
	}
}

// undo puts each key back as the ledger has it, the last changed first.
func (b *Batch) undo(units []unit) {
	for _, u := range slices.Backward(units) {
		for _, change := range slices.Backward(u.changes) {
			change.Removed = true
			b.core.Read(func(state *ledger.State) {
				if e := state.Get(change.Key); e != nil {
					change = e.Gist()
				}
			})
			b.core.rules.Apply(change)
		}
	}
}
