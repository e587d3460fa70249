package work

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

// workerLapse is how long a session with no attempt counts as a queue's worker after it last asked.
const workerLapse = wire.MaxWait + 5*time.Second

// queue is kept for as long as it has a policy, a worker, or an item that is ready or running.
type queue struct {
	policy         wire.QueuePolicy
	ready, running int
	workers        map[wire.SessionID]worker
	// paused is what its items were last tended for.
	paused bool
	// watched is set while it is due to be tended. Unserved is since when it has been seen to be so.
	watched  bool
	unserved time.Time
}

type worker struct {
	agent wire.Agent
	seen  time.Time
}

func queueKey(name wire.Queue) wire.Key { return wire.KindQueue.Key(string(name)) }

// queue returns one that is about to be changed.
func (b *backlog) queue(name wire.Queue) *queue {
	q := b.queues[name]
	if q == nil {
		q = &queue{policy: wire.QueuePolicy{Name: name}, workers: map[wire.SessionID]worker{}}
		b.queues[name] = q
	}
	if !q.watched {
		q.watched = true
		b.core.Touch(queueKey(name))
	}
	return q
}

func (b *backlog) policy(name wire.Queue) wire.QueuePolicy {
	if q := b.queues[name]; q != nil {
		return q.policy
	}
	return wire.QueuePolicy{Name: name}
}

// full reports whether as many of a queue's items run as may.
func (q *queue) full() bool {
	return q != nil && q.policy.MaxRunning > 0 && q.running >= q.policy.MaxRunning
}

// countInQueue adds an item, or with a step of -1 takes it away.
func (b *backlog) countInQueue(item *wire.Item, step int) {
	switch item.State {
	case wire.ItemReady:
		q := b.queue(item.Queue)
		q.ready += step
		if q.ready == 0 && !q.unserved.IsZero() {
			b.core.Touch(queueKey(item.Queue))
		}
	case wire.ItemRunning:
		q := b.queue(item.Queue)
		if step < 0 && q.full() {
			b.wakeWorkers(q)
		}
		q.running += step
		b.enrol(item.Queue, item.Current().Agent, item.Current().Session)
	default:
	}
}

func (b *backlog) wakeWorkers(q *queue) {
	b.core.Wake(queueTopic(q.policy.Name, ""), func() bool { return q.ready > 0 && !q.full() })
}

// enrol notes that a session works for a queue.
func (b *backlog) enrol(name wire.Queue, agent wire.Agent, session wire.SessionID) {
	q := b.queue(name)
	known := len(q.workers)
	q.workers[session] = worker{agent, b.core.Now()}
	if len(q.workers) > known && !q.unserved.IsZero() {
		b.core.Touch(queueKey(name))
	}
}

func (b *backlog) applyPolicy(c ledger.Change) {
	policy := ledger.Is[wire.QueuePolicy](c.State)
	q := b.queue(policy.Name)
	q.policy = *policy
	if c.Removed {
		q.policy = wire.QueuePolicy{Name: policy.Name}
	}
	b.wakeWorkers(q)
	b.core.Touch(c.Key)
}

// dismissWorkers forgets those that have ended or stopped asking.
func (b *backlog) dismissWorkers(q *queue, now time.Time) {
	maps.DeleteFunc(q.workers, func(session wire.SessionID, w worker) bool {
		if e := b.running[session]; e != nil && e.item.Queue == q.policy.Name {
			return false
		}
		live, _ := b.session(session)
		return !live || now.Sub(w.seen) > workerLapse
	})
}

// tendQueue looks at a queue every so often, so that its items and its workers need not have it tended.
func (b *backlog) tendQueue(tx *txn.Tx, name wire.Queue) (next time.Time, err error) {
	q := b.queues[name]
	if q == nil {
		return b.stand(tx, queueKey(name))
	}
	if q.paused != q.policy.Paused {
		q.paused = q.policy.Paused
		b.byID.Ascend(0, func(_ uint64, item *wire.Item) bool {
			if item.Queue == name && !item.State.Finished() {
				b.core.Touch(itemKey(item.ID))
			}
			return true
		})
	}
	b.dismissWorkers(q, tx.Now)
	next, err = b.stand(tx, queueKey(name), b.neglect(q, tx.Now)...)
	q.watched = q.ready+q.running+len(q.workers) > 0
	if q.watched {
		return sooner(next, tx.Now.Add(min(b.patience/2, workerLapse))), err
	}
	if q.policy == (wire.QueuePolicy{Name: name}) {
		delete(b.queues, name)
	}
	return next, err
}

// neglect returns a cause if the queue has a ready item that none of its workers may take.
func (b *backlog) neglect(q *queue, now time.Time) []cause {
	name, agents := q.policy.Name, map[wire.Agent]bool{"": len(q.workers) > 0}
	for _, w := range q.workers {
		agents[w.agent] = true
	}
	for assignee := range b.ready.assignees(name) {
		if agents[assignee] {
			continue
		}
		if q.unserved.IsZero() {
			q.unserved = now
		}
		detail := fmt.Sprintf("queue %s has ready items and no worker; start one with: "+
			"muster work serve --queue %[1]s --agent NAME -- COMMAND", name)
		if assignee != "" {
			detail = fmt.Sprintf("queue %s has ready items that only agent %s may take, and that is no worker of it",
				name, assignee)
		}
		alarm := role.Alarm{Kind: wire.AlarmQueueUnserved, Agent: cmp.Or(assignee, wire.MeshAgent), Detail: detail}
		return []cause{{alarm, q.unserved}}
	}
	q.unserved = time.Time{}
	return nil
}

func (b *backlog) touchQueues() {
	for _, name := range slices.Sorted(maps.Keys(b.queues)) {
		b.core.Touch(queueKey(name))
	}
}

func (b *backlog) setQueue(tx *txn.Tx, r *wire.QueueRequest) (wire.QueueReply, error) {
	policy := b.policy(r.Queue)
	policy.MaxRunning = r.MaxRunning
	return wire.QueueReply{Queue: policy}, b.commitPolicy(tx, &policy)
}

func (b *backlog) pauseQueue(tx *txn.Tx, name wire.Queue, paused bool) (wire.PauseReply, error) {
	if tx.Actor != nil {
		return wire.PauseReply{}, wire.Deniedf("only an operator pauses or resumes a queue")
	}
	policy := b.policy(name)
	policy.Paused = paused
	return wire.PauseReply{Queue: &policy}, b.commitPolicy(tx, &policy)
}

func (b *backlog) commitPolicy(tx *txn.Tx, policy *wire.QueuePolicy) error {
	if *policy == b.policy(policy.Name) {
		return nil
	}
	if err := b.checkUpgraded(); err != nil {
		return err
	}
	return tx.Commit(policyChange(policy))
}

func policyChange(policy *wire.QueuePolicy) ledger.Change {
	change := ledger.Change{Type: wire.FactQueueSet, Key: queueKey(policy.Name), State: ledger.Of(policy)}
	if *policy == (wire.QueuePolicy{Name: policy.Name}) {
		change.Type, change.Removed = wire.FactQueueReset, true
	}
	return change
}
