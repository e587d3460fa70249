package txn

import (
	"context"

	"github.com/muster/muster/services/internal/rpc"
)

const (
	// maxSlow bounds the slow answers that wait, each of which keeps a view of the rules from being
	// freed, and maxSlowSenders those that are being made.
	maxSlow        = 1024
	maxSlowSenders = 2
)

// outgoing encodes and sends answers outside the loop. Those that take a scan hold up no other.
type outgoing struct {
	quick chan []Answer
	slow  *rpc.Queue[Answer]
	aside aside
}

func newOutgoing() *outgoing {
	return &outgoing{
		quick: make(chan []Answer, 1), slow: rpc.NewQueue[Answer](maxSlow, maxQueuedBytes),
		aside: aside{share: rpc.NewShare(maxAside, maxQueuedBytes)},
	}
}

// add waits while the answers of two batches are unsent.
func (o *outgoing) add(ctx context.Context, answers []Answer) {
	if len(answers) == 0 {
		return
	}
	select {
	case o.quick <- answers:
	case <-ctx.Done():
	}
}

func (o *outgoing) sendQuick(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case answers := <-o.quick:
			for _, a := range answers {
				o.route(ctx, a)
			}
		}
	}
}

func (o *outgoing) route(ctx context.Context, a Answer) {
	switch asker := a.request.Reply.(rpc.Asker); {
	case !a.Slow():
		a.Send()
	case a.request.errand != nil:
		o.aside.start(ctx, asker, a.request.errand)
	case !o.slow.Push(asker, a):
		asker.Refuse(errShed)
	}
}

func (o *outgoing) sendSlow(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-o.slow.Ready():
		}
		if a, ok := o.slow.Pop(); ok {
			a.Send()
		}
	}
}
