package txn

import (
	"context"
	"sync"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
)

// maxAside bounds the answers that are being made aside.
const maxAside = 4096

// Job makes an answer that waits on I/O. It runs on a goroutine of its own, so it must
// touch nothing that decisions change. It must return once ctx ends.
type Job[Reply any] func(ctx context.Context) (Reply, error)

// errand is a [Job] that sends its own answer.
type errand func(context.Context, rpc.Asker)

func (job Job[Reply]) answer(ctx context.Context, asker rpc.Asker) {
	reply, err := job(ctx)
	rpc.Answer(asker, reply, err)
}

// HandleAside is [HandleSlow] for an answer that waits on I/O, and so must hold up no scan.
func HandleAside[R, Reply any, P interface {
	*R
	wire.Request
}](c *Core, endpoint wire.Endpoint, prepare func(*Tx, P) (Job[Reply], error)) {
	mustServe[R, Reply](c, endpoint)
	c.slow[endpoint] = true
	c.handlers[endpoint] = func(tx *Tx, body wire.Request, _ *ledger.Entry) (encoder, error) {
		job, err := prepare(tx, body.(P))
		tx.request.errand = job.answer
		return nil, err
	}
}

// HandleOutside serves an endpoint that needs neither the rules nor a barrier. Answer is run as a [Job] is.
func HandleOutside[R, Reply any, P interface {
	*R
	wire.Request
}](c *Core, endpoint wire.Endpoint, answer func(context.Context, wire.Agent, P) (Reply, error)) {
	mustServe[R, Reply](c, endpoint)
	c.outside[endpoint] = func(body wire.Request) errand {
		return func(ctx context.Context, asker rpc.Asker) {
			reply, err := answer(ctx, asker.Agent, body.(P))
			rpc.Answer(asker, reply, err)
		}
	}
}

// aside runs a term's errands. It is safe for concurrent use.
type aside struct {
	share *rpc.Share

	mu      sync.Mutex
	running sync.WaitGroup
}

// start drops the errand if ctx has ended, and then its asker tries the next holder.
func (a *aside) start(ctx context.Context, asker rpc.Asker, do errand) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case ctx.Err() != nil:
	case a.share.Take(asker):
		a.running.Go(func() {
			defer a.share.Give(asker)
			do(ctx, asker)
		})
	default:
		asker.Refuse(errShed)
	}
}

// wait must follow the end of the context that start is given.
func (a *aside) wait() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.running.Wait()
}
