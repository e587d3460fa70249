package txn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

const (
	// roundBytes is the size at which a round takes no more decisions.
	roundBytes = 96 << 10
	// roundJobs is the number of requests at which it does.
	roundJobs = 1024
)

// round is the decisions that share a commit, or a few if they are large.
type round struct {
	*Clerk
	ctx context.Context
	// after is the last fact that was stored when it began.
	after          wire.Fence
	units          []unit
	changes, bytes int
	closed         bool
	receipts       map[uint64]bool
	verdicts       []verdict
	// doubts are decided again in the next round.
	doubts []*job
}

// verdict is an answer that holds if the round's first so many units are stored.
type verdict struct {
	job    *job
	answer func()
	units  int
}

func (c *Clerk) round(ctx context.Context) error {
	if err := c.catchUp(); err != nil {
		return err
	}
	at := c.term.Mirror.Position()
	c.now = slices.MaxFunc([]time.Time{c.now, at.At, c.term.Now().UTC().Truncate(time.Microsecond)}, time.Time.Compare)
	r := &round{Clerk: c, ctx: ctx, after: at.N, receipts: map[uint64]bool{}}
	for {
		if err := r.keepUp(); err != nil {
			return err
		}
		if r.full() || !r.refill() {
			return r.finish()
		}
		j := c.again[0]
		c.again[0], c.again = nil, c.again[1:]
		r.decide(j)
	}
}

func (r *round) full() bool {
	return r.closed || r.bytes >= roundBytes || len(r.verdicts)+len(r.doubts) >= roundJobs
}

// refill reports whether there is a request to decide, and puts it first in again.
func (r *round) refill() bool { return len(r.again) > 0 || r.dequeue(r.urgent) || r.dequeue(r.normal) }

// keepUp does upkeep, and then serves the requests that it concerns, until there is no more or the round is full.
func (r *round) keepUp() error {
	for !r.full() {
		if key, ok := r.nextToTend(); ok {
			if err := r.book.Tend(&Tx{Now: r.now, round: r}, key); err != nil {
				return err
			}
		} else if len(r.wakes) > 0 {
			r.serveWake(func(j *job) bool {
				if r.full() {
					return false
				}
				r.decide(j)
				return true
			})
		} else if j := r.expired(); j != nil {
			r.decide(j)
		} else {
			break
		}
	}
	return nil
}

func (r *round) add(u unit) {
	r.units, r.changes, r.bytes = append(r.units, u), r.changes+len(u.changes), r.bytes+u.bytes
	if id := u.changes[0].Receipt.ID; id != 0 {
		r.receipts[id] = true
	}
	for _, change := range u.changes {
		r.book.Apply(change)
	}
}

func (r *round) decide(j *job) {
	if r.receipts[j.receipt.ID] { // Another copy of it is in this round.
		r.unpark(j)
		r.doubts = append(r.doubts, j)
		return
	}
	tx := &Tx{Now: r.now, Order: j.order, round: r, job: j, receipt: j.receipt}
	answer, err := r.try(tx, j)
	if err == nil && tx.parked {
		if err = r.park(j, tx.until, tx.topics, r.Settings()); err == nil {
			return
		}
	}
	r.unpark(j)
	settled := tx.committed || err == nil && tx.outwaited
	if !settled && !j.confirmed {
		r.doubts = append(r.doubts, j)
		return
	}
	if !settled && err == nil && j.receipt.ID != 0 && !tx.Repeat { // A late copy must change nothing either.
		key := ledger.KindRequest.Key(strconv.FormatUint(j.receipt.ID, 10))
		err = tx.Commit(ledger.Change{Type: ledger.FactRequestAnswered, Key: key, State: ledger.Of(&struct{}{}), Removed: true})
	}
	if err != nil {
		answer = func() { j.asker.Refuse(err) }
	}
	r.verdicts = append(r.verdicts, verdict{job: j, answer: answer, units: len(r.units)})
}

func (r *round) try(tx *Tx, j *job) (answer func(), err error) {
	if j.session != "" {
		r.Read(func(state *ledger.State) { tx.Actor, tx.ended = state.Actor(j.asker.Agent, j.session) })
	}
	if earlier, repeated := r.term.Mirror.Answer(j.receipt); repeated {
		return r.repeat(tx, j, earlier)
	}
	if err := cmp.Or(tx.ended, r.term.Mirror.Room(j.asker.Agent, j.receipt)); err != nil {
		return nil, err
	}
	return j.decide(tx, nil)
}

// finish stores the round, and answers what that settles.
func (r *round) finish() error {
	stored, err := r.store()
	if err != nil {
		return err
	}
	if len(r.units) == 0 && len(r.doubts) > 0 {
		if _, err := r.term.Barrier(r.ctx); err != nil {
			for _, j := range r.doubts {
				j.asker.Refuse(wire.Errorf(wire.CodeUnavailable, "the ledger's head cannot be confirmed, so the answer might be out of date; try again"))
			}
			r.doubts = nil
		}
	}
	for _, j := range r.doubts {
		j.confirmed = true
	}
	r.undo(r.units[stored:])
	var redo []*job
	for _, v := range r.verdicts {
		if v.units <= stored {
			v.answer()
		} else {
			redo = append(redo, v.job)
		}
	}
	r.again = slices.Concat(redo, r.doubts, r.again)
	return nil
}

// store returns how many units it stored: all, unless a session has ended.
func (r *round) store() (stored int, err error) {
	for stored < len(r.units) {
		var commit role.Encoded
		end := stored
		for bytes := 0; end < len(r.units) && bytes+r.units[end].bytes <= role.MaxCommitBytes; end++ {
			u := r.units[end]
			commit.Live, commit.Changes, commit.Alarms = append(commit.Live, u.Live...), append(commit.Changes, u.Changes...), append(commit.Alarms, u.Alarms...)
			bytes += u.bytes
		}
		if err := r.term.CommitEncoded(r.ctx, commit); errors.Is(err, wire.CodeNotLive) {
			break // The mirror now shows whose session that was.
		} else if err != nil {
			return stored, err
		}
		stored = end
	}
	return stored, nil
}

// undo puts each key back as the ledger has it, the last changed first.
func (r *round) undo(units []unit) {
	for _, u := range slices.Backward(units) {
		for _, change := range slices.Backward(u.changes) {
			change.Removed = true
			r.Read(func(state *ledger.State) {
				if e := state.Get(change.Key); e != nil {
					change = e.Gist()
				}
			})
			r.book.Apply(change)
		}
	}
}
