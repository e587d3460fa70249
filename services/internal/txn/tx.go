package txn

import (
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// Tx is one decision: a request's, or a piece of upkeep.
type Tx struct {
	// Now never runs backwards.
	Now time.Time
	// Actor is the live session that asks. It is nil for an operator, a query and upkeep.
	// In a repeat it may have ended, and then has only its id and its agent.
	Actor *wire.Session
	// Order is what an operator said, or an agent that gave an order.
	Order wire.Order
	// Repeat is set if this request has been applied before.
	Repeat bool

	batch   *Batch
	request *Request // Nil for upkeep.
	receipt ledger.Receipt
	alarms  []role.Alarm
	// reserved is what leases will add to the next commit.
	reserved  int
	amend     func()
	committed bool
	forgotten bool
	// ended is the refusal that the actor of a repeat would get for anything new.
	ended error
	// parked, until and topics are set by a request that waits, and outwaited by one that has.
	parked    bool
	until     time.Duration
	topics    []Topic
	outwaited bool
}

// unit is changes that must share a commit.
type unit struct {
	changes []ledger.Change
	live    []wire.SessionID
	alarms  []role.Alarm
	bytes   int
}

// room returns how many bytes one commit of so many changes holds. A small max_payload makes that less.
func (c *Core) room(changes int) int {
	const numbering = 80 // What leases adds to each.
	return min(role.MaxCommitBytes, c.FrameBytes-numbering*changes)
}

// Fence returns a number for a grant that the next commit makes. It is above all
// that were returned for earlier commits, in any term and any life.
func (tx *Tx) Fence() wire.Fence { return tx.batch.core.lastFence + 1 }

// ActorLives is false only in a repeat whose session may no longer act.
func (tx *Tx) ActorLives() bool { return tx.ended == nil }

// Forget is for a decision that commits nothing. Its request's id may then be used again, as after a refusal.
func (tx *Tx) Forget() { tx.forgotten = true }

// Seed returns a number that is the same for every copy of a request with an id, or else 0.
func (tx *Tx) Seed() uint64 { return tx.receipt.ID ^ tx.receipt.Sum }

// Confirm is for a decision that commits, but whose answer also rests on other roles' facts. If it
// returns an error, return that: the request is decided again once the rules have all that came before it.
func (tx *Tx) Confirm() error {
	if !tx.request.confirmed {
		return errLater
	}
	return nil
}

// Text returns the text that a key has, by the batches under way or else by the ledger. Rules keep only its size.
func (tx *Tx) Text(key wire.Key) (text ledger.Text) {
	for _, b := range []*Batch{tx.batch, tx.batch.core.sealed} {
		if b != nil && b.texts[key].Size > 0 {
			return b.texts[key]
		}
	}
	tx.batch.core.Read(func(state *ledger.State) {
		if e := state.Get(key); e != nil {
			gist := e.Gist()
			text = gist.Text()
		}
	})
	return text
}

// Raise adds an alarm to the next commit.
func (tx *Tx) Raise(alarm role.Alarm) {
	alarm.Detail = wire.CutText(alarm.Detail, role.MaxDetailBytes)
	tx.alarms = append(tx.alarms, alarm)
}

// Reserve keeps room in the next commit for facts that leases adds to it.
func (tx *Tx) Reserve(bytes int) { tx.reserved += bytes }

// Commit makes changes, all or none, provided that the actor is still live. Their
// states must not be touched afterwards. A change that names no agent is the actor's.
// The first is what a repeat of the request is answered from.
func (tx *Tx) Commit(changes ...ledger.Change) error {
	changes[0].Receipt = tx.receipt
	return tx.stage(changes)
}

// CommitAlso follows [Tx.Commit], with changes that were decided on top of those. All are stored, or none.
func (tx *Tx) CommitAlso(changes ...ledger.Change) error {
	first := &tx.batch.units[len(tx.batch.units)-1]
	more, err := tx.prepare(changes, *first)
	if err != nil {
		return err
	}
	first.changes, first.alarms = append(first.changes, more.changes...), append(first.alarms, more.alarms...)
	first.bytes += more.bytes
	tx.batch.apply(more)
	return nil
}

// CommitFor is for upkeep on behalf of a session, which must still be live.
func (tx *Tx) CommitFor(session wire.SessionID, changes ...ledger.Change) error {
	return tx.stage(changes, session)
}

// CommitPart is for a decision too large for one commit, which must end with
// [Tx.Commit]. No other decision comes between its parts, but a crash can, so the
// first must leave a mark from which upkeep can undo them.
func (tx *Tx) CommitPart(changes ...ledger.Change) error {
	tx.batch.closed = true // Another's dead session must not have a later part refused.
	return tx.stage(changes)
}

func (tx *Tx) stage(changes []ledger.Change, live ...wire.SessionID) error {
	if tx.Repeat {
		return wire.Errorf(wire.CodeStaleFence, "this request was applied before, and what it made has since ended")
	}
	u, err := tx.prepare(changes, unit{})
	if err != nil {
		return err
	}
	u.live = live
	if tx.Actor != nil && !tx.committed {
		u.live = []wire.SessionID{tx.Actor.ID}
	}
	tx.committed, tx.batch.units = true, append(tx.batch.units, u)
	tx.batch.apply(u)
	return nil
}

// prepare completes and encodes changes that must share a commit with those beside, and takes the alarms for them.
func (tx *Tx) prepare(changes []ledger.Change, beside unit) (unit, error) {
	u := unit{changes: changes, alarms: tx.alarms, bytes: 40 + tx.reserved + role.AlarmBytes*len(tx.alarms)}
	changes[0].By, changes[0].Note = tx.Order.By, tx.Order.Note
	if tx.Actor != nil && tx.request.ordered {
		changes[0].Actor = tx.Actor.Agent
	}
	for i := range changes {
		change := &changes[i]
		if tx.Actor != nil && change.Agent == "" {
			change.Agent, change.AgentID, change.Session = tx.Actor.Agent, tx.Actor.AgentID, tx.Actor.ID
		}
		size, err := change.Encode()
		if err != nil {
			return u, wire.Errorf(wire.CodeInvalid, "%v", err)
		}
		u.bytes += size + 1
	}
	if bytes, room := beside.bytes+u.bytes, tx.batch.core.room(len(beside.changes)+len(changes)); bytes > room {
		return u, wire.Errorf(wire.CodeTooLarge, "the change would take %s, and one commit holds %s",
			units.Size(bytes), units.Size(room))
	}
	tx.alarms, tx.reserved = nil, 0
	return u, nil
}

// Park reports whether the request, which asked to wait so long, will be decided
// again when a topic is woken or its session ends. Its reply is then ignored.
// If not, the wait is over, and the reply must be one that it is harmless to give late.
func (tx *Tx) Park(wait wire.Millis, topics ...Topic) bool {
	until := tx.request.At + wait.Duration()
	if wait == 0 || tx.batch.core.now.Elapsed >= until {
		tx.outwaited = wait > 0
		return false
	}
	tx.parked, tx.until, tx.topics = true, until, topics
	if tx.Actor != nil {
		tx.topics = append(tx.topics, SessionTopic(tx.Actor.ID))
	}
	return true
}
