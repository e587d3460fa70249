package work

import (
	"cmp"
	"maps"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/gates"
	"github.com/muster/muster/services/work/items"
	"github.com/muster/muster/services/work/monitors"
)

func (b *backlog) take(tx *txn.Tx, r *wire.TakeRequest) (wire.TakeReply, error) {
	if e := b.running[tx.Actor.ID]; e != nil {
		return b.reassign(tx, e)
	}
	agent, queue := tx.Actor.Agent, cmp.Or(r.Queue, wire.DefaultQueue)
	next, verdict := b.judge(agent, queue, tx.Now)
	if !verdict.Run || tx.Repeat {
		b.enrol(queue, agent, tx.Actor.ID)
		if tx.Park(r.Wait, awaited(verdict, queue, agent)...) {
			b.reviewPlaces()
		}
		return wire.TakeReply{Idle: &verdict, Budget: verdict.Budget}, nil
	}
	return b.start(tx, b.entries[next.ID], tx.Commit)
}

// awaited returns only what could end a take's wait, or each item and each charge would have them all decided again.
func awaited(verdict wire.Verdict, queue wire.Queue, agent wire.Agent) []txn.Topic {
	if verdict.Reason == wire.GroundsExhausted {
		return []txn.Topic{txn.Topic(budgetKey(agent))}
	}
	return []txn.Topic{queueTopic(queue, ""), queueTopic(queue, agent)}
}

// start begins the asker's attempt at a ready item.
func (b *backlog) start(tx *txn.Tx, e *entry, commit func(...ledger.Change) error) (wire.TakeReply, error) {
	body, err := e.body(tx)
	if err != nil {
		return wire.TakeReply{}, err
	}
	item := *b.exact(e)
	items.Start(&item, tx.Actor, tx.Fence(), tx.Now)
	if err := commit(b.becomes(tx, e, &item)); err != nil {
		return wire.TakeReply{}, err
	}
	return b.assignment(tx, e, body), nil
}

func (b *backlog) retake(tx *txn.Tx, _ *wire.TakeRequest, first *ledger.Entry) (wire.TakeReply, error) {
	taken := ledger.As[wire.Item](first)
	e, err := b.attempted(tx, &wire.AttemptRequest{Item: taken.ID, Fence: taken.Current().Fence})
	if err != nil {
		return wire.TakeReply{}, err
	}
	return b.reassign(tx, e)
}

// reassign tells a session again of the attempt that it has.
func (b *backlog) reassign(tx *txn.Tx, e *entry) (wire.TakeReply, error) {
	body, err := e.body(tx)
	return b.assignment(tx, e, body), err
}

func (b *backlog) assignment(tx *txn.Tx, e *entry, body string) wire.TakeReply {
	item := *e.item
	item.Body = body
	reply := wire.TakeReply{
		Item: &item, Attempt: item.Current(), Handoff: e.handoff, Effects: e.effects.List(), Monitor: e.monitor,
		Budget: b.budget(tx.Actor.Agent, tx.Now),
	}
	reply.Inputs, reply.InputsOmitted = b.inputs(e)
	if deadline := reply.Attempt.Deadline; !deadline.IsZero() {
		reply.Left = max(1, wire.ToMillis(deadline.Sub(tx.Now)))
	}
	return reply
}

// attempted returns the entry whose current attempt is the one named, and the asker's.
func (b *backlog) attempted(tx *txn.Tx, r *wire.AttemptRequest) (*entry, error) {
	if e := b.running[tx.Actor.ID]; e != nil && e.item.ID == r.Item && e.item.Current().Fence == r.Fence {
		return e, nil
	}
	if e := b.entries[r.Item]; e != nil && e.item != nil {
		for _, attempt := range e.item.Attempts {
			if attempt.Fence == r.Fence && attempt.Session == tx.Actor.ID {
				return nil, wire.Errorf(wire.CodeStaleFence, "attempt %d at item %s is over (%s); stop working on it",
					attempt.Number, r.Item.Short(), attempt.Outcome)
			}
		}
	}
	return nil, wire.Errorf(wire.CodeStaleFence,
		"this session has no attempt with fence %d at item %s; stop working on it", r.Fence, r.Item.Short())
}

func (b *backlog) watch(tx *txn.Tx, r *wire.WatchRequest) (wire.EmptyReply, error) {
	_, err := b.attempted(tx, &r.AttemptRequest)
	if err == nil {
		tx.Park(r.Wait)
	}
	return wire.EmptyReply{}, err
}

func (b *backlog) note(tx *txn.Tx, r *wire.NoteRequest) (wire.NoteReply, error) {
	e, err := b.attempted(tx, &r.AttemptRequest)
	if err == nil {
		err = b.mayGrow(e)
	}
	if err != nil {
		return wire.NoteReply{}, err
	}
	item := *b.exact(e)
	gates.Revise(&item, r.Revision)
	handoff := items.Note(&item, e.handoff, &r.Note, tx.Now)
	changes := []ledger.Change{handoffChange(handoff)}
	if item.Revision != e.item.Revision {
		changes = append(changes, b.becomes(tx, e, &item))
	}
	return wire.NoteReply{Handoff: *handoff}, tx.Commit(changes...)
}

func (b *backlog) wait(tx *txn.Tx, r *wire.WaitRequest) (wire.ItemReply, error) {
	e, err := b.attempted(tx, &r.AttemptRequest)
	if err != nil {
		return wire.ItemReply{}, err
	}
	item := *b.exact(e)
	gates.Revise(&item, r.Revision)
	var with []ledger.Change
	switch {
	case r.Gate != "" && gates.Passes(&item, r.Gate), r.Effect && e.effects.Settled() == nil:
		return b.commitItem(tx, e, &item)
	case r.Gate != "":
		gates.Ask(&item, wire.StageMidway, r.Gate, tx.Now)
	case r.Effect:
		item.Awaits = wire.ForEffect
	case r.Children:
		if err := b.checkUpgraded(); err != nil {
			return wire.ItemReply{}, err
		}
		item.AwaitsChildren = true
	case r.Monitor != nil:
		item.Awaits = wire.ForMonitor
		monitor := monitors.Start(&item, r.Monitor, e.monitor, tx.Now)
		if b.upgraded() {
			monitors.Catch(monitor, b.signalOf(monitor.Target), e.monitor, item.Current().StartedAt)
		}
		with = append(with, monitorChange(wire.FactMonitorStarted, monitor))
	default:
		item.NotBefore = tx.Now.Add(r.Delay.Duration())
	}
	items.Stop(&item, wire.OutcomeWaited, "", tx.Now)
	return b.commitItem(tx, e, &item, with...)
}

func (b *backlog) complete(tx *txn.Tx, r *wire.CompleteRequest) (wire.CompleteReply, error) {
	e, err := b.attempted(tx, &r.AttemptRequest)
	if err == nil {
		err = e.effects.Settled()
	}
	if err != nil {
		return wire.CompleteReply{}, err
	}
	item := *b.exact(e)
	gates.Revise(&item, r.Revision)
	cost := item.Cost
	if e.mustWaitForChildren() {
		item.AwaitsChildren, cost = true, 0
		items.Stop(&item, wire.OutcomeWaited, "", tx.Now)
	} else {
		items.Complete(&item, r.Result, tx.Now)
	}
	_, err = b.conclude(tx, e, &item, cost, nil)
	reply := wire.CompleteReply{Item: item}
	if err == nil && r.Take != "" && b.letGo(tx, e) {
		reply.Next = b.takeNext(tx, r.Take)
	}
	return reply, err
}

// letGo follows an item's completion. It makes ready the few items that only waited for that, since one of them may
// come first in a queue. It reports false if there may be more, which upkeep has to find.
func (b *backlog) letGo(tx *txn.Tx, e *entry) bool {
	const few = 4
	id := e.item.ID
	if e.item.AwaitsChildren || len(b.dependants[id]) > few || b.anyFollowers[id] != nil ||
		e.parent() != nil && e.up.family.finished == e.up.family.children.Len() {
		return false
	}
	if b.dependants[id] == nil {
		return true
	}
	for _, next := range slices.SortedFunc(maps.Keys(b.dependants[id]), bySerial) {
		if next.family != nil || b.needsAreDue(next) && tx.CommitAlso(b.becomes(tx, next, b.exact(next))) != nil {
			return false
		}
	}
	return true
}

func bySerial(a, b *entry) int { return cmp.Compare(a.item.Serial, b.item.Serial) }

// takeNext follows a decision that has committed, so it cannot refuse. It returns nil instead.
func (b *backlog) takeNext(tx *txn.Tx, queue wire.Queue) *wire.TakeReply {
	next, verdict := b.judge(tx.Actor.Agent, queue, tx.Now)
	if !verdict.Run {
		return nil
	}
	taken, err := b.start(tx, b.entries[next.ID], tx.CommitAlso)
	if err != nil {
		return nil
	}
	return &taken
}

func (b *backlog) recomplete(tx *txn.Tx, r *wire.CompleteRequest, first *ledger.Entry) (wire.CompleteReply, error) {
	reply := wire.CompleteReply{Item: *ledger.As[wire.Item](first)}
	e := b.running[tx.Actor.ID]
	if r.Take == "" || e == nil || !tx.ActorLives() {
		return reply, nil
	}
	taken, err := b.reassign(tx, e)
	reply.Next = &taken
	return reply, err
}

func (b *backlog) fail(tx *txn.Tx, r *wire.FailRequest) (wire.ItemReply, error) {
	e, err := b.attempted(tx, &r.AttemptRequest)
	if err != nil {
		return wire.ItemReply{}, err
	}
	item := *b.exact(e)
	items.Fail(&item, wire.OutcomeFailed, r.Note, r.Final, tx.Now)
	return b.conclude(tx, e, &item, item.Cost, r.ExitCode)
}

func (b *backlog) release(tx *txn.Tx, r *wire.ReleaseItemRequest) (wire.ItemReply, error) {
	e, err := b.attempted(tx, &r.AttemptRequest)
	if err != nil {
		return wire.ItemReply{}, err
	}
	item := *b.exact(e)
	items.Stop(&item, wire.OutcomeReleased, r.Note, tx.Now)
	return b.commitItem(tx, e, &item)
}
