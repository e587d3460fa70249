package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// queue is how a queue is doing.
type queue struct {
	wire.QueueStatus
	// ReadySince is when its oldest wait began, which stays true while the answer is kept.
	ReadySince time.Time `json:"ready_since,omitzero"`
}

func (q *queue) unserved() bool { return q.Ready > 0 && q.Workers == 0 }

var queueList = listKind[queue]{
	text: func(q *queue) []string { return []string{string(q.Name)} },
	filters: filters[queue]{
		"unserved": (*queue).unserved,
		"paused":   func(q *queue) bool { return q.Paused },
		"capped":   func(q *queue) bool { return q.MaxRunning > 0 },
	},
}

// queueKinds are the kinds of key on which a queue's counts depend. An alarm says that it has no worker.
var queueKinds = []wire.Kind{
	wire.KindItem, wire.KindQueue, wire.KindLease, wire.KindClaim, wire.KindBudget, wire.KindAlarm,
}

// queues is also read again at a change of a key of one of the other kinds.
func (w *watch) queues(others ...wire.Kind) (*listing[queue], error) {
	kinds := slices.Concat(queueKinds, others)
	return recallAll(w, fmt.Sprint("queues ", kinds), kinds, queueList,
		func(ctx context.Context, page wire.Page) (queues []queue, _ wire.Page, _ error) {
			reply, err := w.client.Queues(ctx, wire.QueuesRequest{Page: page})
			for _, status := range reply.Queues {
				q := queue{QueueStatus: status}
				if q.Ready > 0 {
					q.ReadySince = time.Now().Add(-q.OldestWait.Duration())
				}
				queues = append(queues, q)
			}
			return queues, reply.NextPage, err
		})
}

func readQueues(w *watch, r *http.Request) (filtered[queue], error) {
	// No fact says that a worker has begun or ceased to ask, so this is also read whenever the status is.
	queues, err := w.queues(wire.KindSession, wire.KindRole)
	return queues.page(r), err
}
