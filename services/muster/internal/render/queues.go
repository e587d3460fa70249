package render

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/muster/muster/pkg/wire"
)

// Queues shows a table of queues.
func (s *Screen) Queues(list wire.Queues) {
	if s.isEmpty(len(list.Queues)) {
		s.Line("No queue has an unfinished item, a worker, a pause or a cap.")
		return
	}
	rows := []row{{"QUEUE", "READY", "RUNNING", "WAITING", "OLDEST WAIT", "WORKERS", "POLICY"}}
	for _, q := range list.Queues {
		oldest := blank
		if q.Ready > 0 {
			oldest = roughly(q.OldestWait.Duration())
		}
		rows = append(rows, row{
			string(q.Name), strconv.Itoa(q.Ready), strconv.Itoa(q.Running), strconv.Itoa(q.Waiting), oldest,
			strconv.Itoa(q.Workers), cmp.Or(policy(q.QueuePolicy), blank),
		})
	}
	s.table(rows)
}

// QueueChanged says where an order has left a queue.
func (s *Screen) QueueChanged(reply wire.QueueReply) {
	s.Line("Queue %s is %s.", reply.Queue.Name, cmp.Or(policy(reply.Queue), "neither paused nor capped"))
}

// PauseChanged says where a pause, or its lifting, has left an item or a queue.
func (s *Screen) PauseChanged(reply wire.PauseReply) {
	if reply.Queue != nil {
		s.QueueChanged(wire.QueueReply{Queue: *reply.Queue})
	}
	if reply.Item != nil {
		s.ItemChanged(wire.ItemReply{Item: *reply.Item})
	}
}

func policy(p wire.QueuePolicy) string {
	return join(" and ", when(p.Paused, "paused"), when(p.MaxRunning > 0, fmt.Sprintf("capped at %d", p.MaxRunning)))
}
