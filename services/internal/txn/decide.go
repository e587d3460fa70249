package txn

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

const (
	// batchBytes is the size at which a batch takes no more decisions.
	batchBytes = 160 << 10
	// batchRequests is the number of requests at which it does.
	batchRequests = 1024
)

// errLater has a request decided again in a later batch. No asker is given it.
var errLater = errors.New("the request must be decided again")

// Decide adds to the open batch, whether or not the one ahead of it is stored yet. It does the upkeep that is due,
// and decides the pending requests and then those of next, which returns nil when it has none. It stops
// at [Core.Full]. An error is a fault of the rules, and ends the term.
func (c *Core) Decide(now Time, next func() *Request) error {
	var at ledger.Position
	c.Read(func(state *ledger.State) { at = state.Position })
	times := []time.Time{c.now.Wall, at.At, now.Wall.UTC().Truncate(time.Microsecond)}
	c.now = now
	c.now.Wall = slices.MaxFunc(times, time.Time.Compare)
	b := c.open
	c.lastFence = max(c.lastFence, at.N)
	for {
		if err := b.keepUp(); err != nil || c.Full() {
			return err
		}
		r := c.takePending()
		if r == nil {
			r = next()
		}
		if r == nil {
			return nil
		}
		b.decide(r)
	}
}

// Full reports whether nothing more can be decided until a batch is sealed or finished.
func (c *Core) Full() bool {
	b := c.open
	return b.closed || b.bytes >= batchBytes || len(b.outcomes)+len(b.deferred) >= batchRequests ||
		c.sealed != nil && c.sealed.closed
}

func (c *Core) takePending() *Request {
	if len(c.pending) == 0 {
		return nil
	}
	r := c.pending[0]
	c.pending[0], c.pending = nil, c.pending[1:]
	return r
}

// keepUp does upkeep, and then serves the requests that it concerns, until there is no more or the batch is full.
func (b *Batch) keepUp() error {
	for c := b.core; !c.Full(); {
		if key, ok := c.nextToTend(); ok {
			b.upkeep = Tx{Now: c.now.Wall, batch: b}
			if err := c.rules.Tend(&b.upkeep, key); err != nil {
				return err
			}
		} else if len(c.wakes) > 0 {
			c.serveWake(c.Full, b.decide)
		} else if r := c.expired(c.now.Elapsed); r != nil {
			b.decide(r)
		} else {
			break
		}
	}
	return nil
}

// apply counts changes that are now among the batch's units, and shows them to the rules.
func (b *Batch) apply(u unit) {
	b.core.lastFence += wire.Fence(len(u.changes))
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
	answer := Answer{request: r, encode: encode, amend: tx.amend, refusal: err, units: len(b.units)}
	b.outcomes = append(b.outcomes, answer)
}

func (b *Batch) try(tx *Tx, r *Request) (encode encoder, err error) {
	if ahead := b.core.sealed; b.receipts[r.receipt.ID] || ahead != nil && ahead.receipts[r.receipt.ID] {
		return nil, errLater // Another copy of it is on its way to the ledger.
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
