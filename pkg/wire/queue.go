package wire

import "cmp"

// What is asked about whole queues.
const (
	// QueryQueues lists the queues that have an unfinished item, a worker or a policy, in the order of their names.
	QueryQueues Endpoint = "query.queues"
	// QueueSet caps how many of a queue's items run at once. It stops none that run.
	QueueSet Endpoint = "admin.queue.set"
)

// KindQueue is the kind of key that holds a queue's policy.
const KindQueue Kind = "queue" // queue/<name>

// The types of fact about queues.
const (
	FactQueueSet FactType = "queue.set"
	// FactQueueReset leaves a queue with neither a pause nor a cap.
	FactQueueReset FactType = "queue.reset" //schema:fact removes
)

// QueuePolicy is what an operator has set for a queue.
type QueuePolicy struct {
	Name   Queue `json:"name"`
	Paused bool  `json:"paused,omitzero"`
	// MaxRunning is how many of its items may run at once, across all workers.
	MaxRunning int   `json:"max_running,omitzero" schema:"max=maxRunning"`
	Owner      Owner `json:"owner,omitzero"`
}

// QueueRequest is sent to [QueueSet], and answered with a [QueueReply].
type QueueRequest struct {
	Order
	Queue Queue `json:"queue"`
	// MaxRunning is 0 for no cap.
	MaxRunning int `json:"max_running" schema:"max=maxRunning"`
}

// Check implements [Request].
func (r *QueueRequest) Check() error {
	return cmp.Or(r.Order.Check(), checkName("queue", string(r.Queue)),
		checkRange("max_running", &r.MaxRunning, 0, maxRunning))
}

// QueueReply carries a queue's policy.
type QueueReply struct {
	Queue QueuePolicy `json:"queue"`
}

// QueuesRequest is sent to [QueryQueues], and answered with [Queues].
type QueuesRequest struct {
	Page Page `json:"page,omitzero"`
}

// Check implements [Request].
func (*QueuesRequest) Check() error { return nil }

// Queues carries queues in the order of their names.
type Queues struct {
	Queues   []QueueStatus `json:"queues" schema:"max=MaxListLimit"`
	NextPage Page          `json:"next_page,omitzero"`
}

// QueueStatus is how a queue is doing. It counts no goal, since no worker takes one.
type QueueStatus struct {
	QueuePolicy
	Ready   int `json:"ready"`
	Running int `json:"running"`
	Waiting int `json:"waiting"`
	// OldestWait is for how long one of its ready items has been so, at the most.
	OldestWait Millis `json:"oldest_wait_ms,omitzero"`
	// Oldest is that item or, while none is ready, the first that was added of those that wait.
	Oldest ItemID `json:"oldest,omitzero"`
	// Workers counts the live sessions that have one of its items, or have lately asked for one.
	Workers int `json:"workers"`
}
