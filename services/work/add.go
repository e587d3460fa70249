package work

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/items"
	"github.com/muster/muster/services/work/uploads"
)

// addition is what adding one spec comes to.
type addition struct {
	// entry is in no index while it is fresh.
	*entry
	// existing is set if another request's item has its key, and fresh if it is yet to be stored.
	existing, fresh bool
	body            string
}

func (b *backlog) addOne(tx *txn.Tx, spec wire.ItemSpec) (wire.AddReply, error) {
	added, err := b.add(tx, []wire.ItemSpec{spec}, false)
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		refusal.Index = nil // It is no import.
	}
	if err != nil {
		return wire.AddReply{}, err
	}
	return wire.AddReply{Item: *b.exact(added[0].entry), Existing: added[0].existing}, nil
}

func (b *backlog) addPart(tx *txn.Tx, part *wire.Import) (reply wire.ImportReply, err error) {
	if part.Batch != "" {
		b.core.Touch(keyUploads)
	}
	at := wire.Upload{Batch: part.Batch, Part: part.Part, More: part.More}
	if answer := b.uploads.Recall(actor(tx), at, tx.Seed()); answer != nil && tx.Repeat {
		return answer.Reply, nil
	}
	specs, err := b.uploads.Put(actor(tx), at, part.Items, tx.Now)
	if err != nil {
		return reply, err
	}
	reply, last, err := b.addAll(tx, specs, part.Goal)
	if last != "" && tx.Seed() != 0 {
		b.uploads.Remember(actor(tx), at, uploads.Answer{Seed: tx.Seed(), Reply: reply, Last: last})
	}
	return reply, err
}

// addAll also returns the last item that it added, if it added any. The goal may be nil.
func (b *backlog) addAll(
	tx *txn.Tx, specs []wire.ItemSpec, goal *wire.ItemSpec,
) (reply wire.ImportReply, last wire.ItemID, _ error) {
	if goal != nil {
		if _, own := b.identify(tx, 0); own == nil && b.byKey[goal.Key] != nil {
			return wire.ImportReply{Goal: b.byKey[goal.Key].item.ID, ExistingGoal: true}, "", nil
		}
		specs = slices.Concat([]wire.ItemSpec{*goal}, specs)
		specs[0].Goal = true
	}
	added, err := b.add(tx, specs, goal != nil)
	if goal != nil {
		err = withinPlan(err)
	}
	if err != nil {
		return reply, "", err
	}
	if goal != nil {
		reply.Goal, added = added[0].item.ID, added[1:]
		last = reply.Goal
	}
	for _, a := range added {
		reply.IDs = append(reply.IDs, a.item.ID)
		if a.existing {
			reply.Existing++
		} else {
			last = a.item.ID
		}
	}
	return reply, last, nil
}

// withinPlan has the Index of a refusal count from the item after the first, which is the goal.
func withinPlan(err error) error {
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Index != nil {
		*refusal.Index--
		if *refusal.Index < 0 {
			refusal.Index = nil
		}
	}
	return err
}

// stored reports whether the ledger has an item, so that its adding will not be undone and decided again.
func (b *backlog) stored(id wire.ItemID) (stored bool) {
	b.core.Read(func(state *ledger.State) { stored = state.Get(itemKey(id)) != nil })
	return stored
}

// actor is empty for an operator.
func actor(tx *txn.Tx) wire.Agent {
	if tx.Actor == nil {
		return ""
	}
	return tx.Actor.Agent
}

// add decides on every spec before it commits any. With goal, the first is the parent of those that name none.
func (b *backlog) add(tx *txn.Tx, specs []wire.ItemSpec, goal bool) ([]addition, error) {
	added, err := b.prepare(tx, specs, goal)
	if err != nil || !slices.ContainsFunc(added, func(a addition) bool { return a.fresh }) {
		return added, err
	}
	return added, b.store(tx, added)
}

// prepare is the deciding of [backlog.add]. It changes nothing.
func (b *backlog) prepare(tx *txn.Tx, specs []wire.ItemSpec, goal bool) ([]addition, error) {
	indexes := map[string]int{}
	for i, spec := range specs {
		if _, twice := indexes[spec.Key]; twice {
			return nil, wire.AtIndex(i, wire.Errorf(wire.CodeInvalid, "key %q is given twice", spec.Key))
		}
		if spec.Key != "" {
			indexes[spec.Key] = i
		}
	}
	added := make([]addition, len(specs))
	last, _, _ := b.byID.Last()
	serial, bytes := last, 0
	for i := range specs {
		id, e := b.identify(tx, i)
		if keyed := b.byKey[specs[i].Key]; e == nil && keyed != nil {
			added[i] = addition{entry: keyed, existing: true}
			continue
		}
		if e != nil {
			added[i] = addition{entry: e}
			continue
		}
		serial, bytes = serial+1, bytes+len(specs[i].Title)+len(specs[i].Body)
		item := items.New(&specs[i], actor(tx), tx.Now)
		item.ID, item.Serial = id, serial
		added[i] = addition{entry: &entry{item: item}, fresh: true, body: specs[i].Body}
	}
	p := plan{backlog: b, tx: tx, specs: specs, added: added, indexes: indexes, goal: goal}
	if err := p.link(); err != nil || serial == last {
		return added, err
	}
	for _, a := range added {
		if !a.fresh {
			continue
		}
		b.place(a.entry, a.item, tx.Now)
		if err := b.checkFormat(a.item); err != nil {
			return nil, err
		}
	}
	return added, b.unfinished.Room(b.core.Settings(), wire.QuotaItems, actor(tx), int(serial-last), bytes)
}

// identify returns the id for a request's ith item. It follows from the request's
// id, so that a repeat finds the items that it made, which is the entry returned.
func (b *backlog) identify(tx *txn.Tx, i int) (wire.ItemID, *entry) {
	if seed := tx.Seed(); seed != 0 {
		name := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, seed), uint64(i))
		id := wire.ItemID(uuid.NewSHA1(uuid.NameSpaceOID, name).String())
		switch e := b.entries[id]; {
		case e == nil:
			return id, nil
		case tx.Repeat && e.item != nil:
			return id, e
		}
	}
	return wire.ItemID(b.core.NewID().String()), nil
}

// store commits the fresh items, with any other changes first in the last commit. If they take several, the first
// marks the intake with their first serial and the last clears it, so that upkeep can undo half an import.
func (b *backlog) store(tx *txn.Tx, added []addition, with ...ledger.Change) error {
	// Less an operator's words, a mark and a schedule.
	const room = role.MaxCommitBytes - 6*(wire.MaxNoteBytes+wire.MaxByBytes+wire.MaxCronBytes) - 2<<10
	before, _, _ := b.byID.Last()
	var parts [][]ledger.Change
	bytes := room
	put := func(change ledger.Change, size int) {
		bytes += size
		if bytes > room {
			parts, bytes = append(parts, nil), size
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], change)
	}
	for _, a := range added {
		if !a.fresh {
			continue
		}
		const framing = 1300 // More than a change takes without its texts and its lists.
		item := a.item
		size := framing + wire.TextSize(item.Title) + wire.TextSize(item.Key) + 2*wire.TextSize(item.Revision) +
			80*(len(item.After)+len(item.AfterAny))
		for _, lease := range item.Leases {
			size += len(`{"resource":""},`) + wire.TextSize(lease.Resource)
			if !lease.Plain() {
				size += len(`,"shared":true`) // No number of slots is longer.
			}
		}
		put(itemChange(wire.FactWorkAdded, item), size)
		if a.body != "" {
			put(bodyChange(&wire.ItemBody{Item: item.ID, Body: a.body}), framing/2+wire.TextSize(a.body))
		}
	}
	last := len(parts) - 1
	if last > 0 {
		parts[0] = append(parts[0], b.markIntake(before+1))
	}
	parts[last] = slices.Insert(parts[last], 0, with...)
	if last > 0 || b.intake.Life != b.life {
		parts[last] = append(parts[last], b.markIntake(0))
	}
	for _, part := range parts[:last] {
		if err := tx.CommitPart(part...); err != nil {
			return err
		}
	}
	return tx.Commit(parts[last]...)
}

func (b *backlog) markIntake(from uint64) ledger.Change {
	return ledger.Change{Type: factIntakeMarked, Key: keyIntake, State: ledger.Of(&intake{Life: b.life, From: from})}
}
