package txn

import (
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/quick"
)

var errUnconfirmed = wire.Errorf(wire.CodeUnavailable,
	"the ledger's head cannot be confirmed, so the answer might be out of date; try again")

// Batch is the decisions that share a commit, or a few if they are large. Once it is sealed, its driver must:
//
//  1. Commit each [Batch.NextCommit] and call [Batch.Stored], until there is none, or one is refused as
//     not_live or not stored. After each outcome, Read must show the ledger up to it. Any other ends the term.
//  2. If [Batch.NeedsBarrier], have Read show all that was acknowledged by then, or call [Batch.Unconfirmed].
//  3. Have the core learn all that Read shows. Call [Batch.Finish], complete each [Recall] that it returns, and
//     send each [Answer].
//
// Another goroutine may take the first two steps, while the core decides the next batch.
type Batch struct {
	core     *Core
	units    []unit
	bytes    int
	closed   bool
	receipts map[uint64]bool
	texts    map[wire.Key]ledger.Text
	// upkeep is used again for each key that is tended.
	upkeep Tx
	// stored counts the units that are in the ledger, and sent those that are or are on their way.
	stored, sent int
	refused      *ledger.RefusedCommit

	outcomes []Answer
	// deferred are decided again in the next batch.
	deferred []*Request
	recalls  []Recall
}

// Answer is one that holds if the batch's first so many units are stored.
type Answer struct {
	request *Request
	encode  encoder
	// amend, if there is one, completes the reply once its units are stored.
	amend   func()
	refusal error
	units   int
}

func newBatch(c *Core) *Batch {
	return &Batch{core: c, receipts: map[uint64]bool{}, texts: map[wire.Key]ledger.Text{}}
}

// Seal returns the open batch, to be stored. It returns nil if that is empty, or the last is not finished.
func (c *Core) Seal() *Batch {
	b := c.open
	if c.sealed != nil || len(b.units)+len(b.outcomes)+len(b.deferred) == 0 && !b.closed {
		return nil
	}
	c.sealed, c.open = b, newBatch(c)
	return b
}

// NextCommit returns the first changes that are not stored yet, if there are any.
func (b *Batch) NextCommit() (commit *role.CommitRequest, ok bool) {
	changes, size := 0, 0
	for b.sent = b.stored; b.sent < len(b.units); b.sent++ {
		u := b.units[b.sent]
		if size+u.bytes > b.core.room(changes+len(u.changes)) {
			break
		}
		changes, size = changes+len(u.changes), size+u.bytes
	}
	commit = &role.CommitRequest{Changes: make([]ledger.Change, 0, changes)}
	for _, u := range b.units[b.stored:b.sent] {
		commit.Live = append(commit.Live, u.live...)
		commit.Changes = append(commit.Changes, u.changes...)
		commit.Alarms = append(commit.Alarms, u.alarms...)
	}
	return commit, b.sent > b.stored
}

// Stored is called when leases has taken the last commit. It reports false if what that stored is a refusal.
func (b *Batch) Stored() bool {
	service := b.core.Service
	b.core.Read(func(state *ledger.State) {
		if e := state.Get(ledger.KindRefusal.Key(string(service))); e != nil && e.N == state.LastByRole[service] {
			b.refused = ledger.As[ledger.RefusedCommit](e)
		}
	})
	if b.refused == nil {
		b.stored = b.sent
	}
	return b.refused == nil
}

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

// Finish returns the answers of what was stored. It undoes the rest, and with it the
// open batch, which was decided on top of that. Their requests are decided again.
func (b *Batch) Finish() ([]Answer, []Recall) {
	c := b.core
	for _, r := range b.deferred {
		r.confirmed = true
	}
	held := slices.IndexFunc(b.outcomes, func(a Answer) bool { return a.units > b.stored })
	if held < 0 {
		held = len(b.outcomes)
	}
	again := append(requestsOf(b.outcomes[held:]), b.deferred...)
	if behind := c.open; b.stored < len(b.units) {
		b.undo(slices.Concat(b.units[b.stored:], behind.units))
		again = slices.Concat(again, requestsOf(behind.outcomes), behind.deferred)
		c.open, c.lastFence = newBatch(c), 0
	}
	if b.refused != nil {
		c.Refused(*b.refused)
	}
	for _, answer := range b.outcomes[:held] {
		if answer.amend != nil {
			answer.amend()
		}
	}
	c.sealed, c.pending = nil, append(again, c.pending...)
	return b.outcomes[:held], b.recalls
}

func requestsOf(answers []Answer) (requests []*Request) {
	for _, a := range answers {
		requests = append(requests, a.request)
	}
	return requests
}

// Slow reports whether sending it may take a scan.
func (a Answer) Slow() bool { return a.request.slow && a.refusal == nil }

// Send encodes the answer and sends it. Any goroutine may call it.
func (a Answer) Send() {
	body := quick.Borrow()
	defer quick.Return(body)
	err := a.refusal
	if err == nil {
		err = a.encode(body)
	}
	if err != nil {
		a.request.Reply.Refuse(err)
	} else {
		a.request.Reply.Send(body.Bytes())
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
