package txn

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
)

const (
	// maxQueued and maxQueuedBytes bound the requests that wait to be decided.
	maxQueued      = 1 << 14
	maxQueuedBytes = 64 << 20
	// maxQueueTime is far less than a request id is remembered, so no late copy outlives its receipt.
	maxQueueTime = 30 * time.Second
	// keptFrames bounds the frames that are at hand for repeats.
	keptFrames = 16
)

var errShed = wire.Errorf(wire.CodeOverloaded,
	"too many requests are waiting; this one was not applied, so try again shortly")

// driver does the I/O of one term.
type driver struct {
	*role.Term
	core  *Core
	feed  *ledger.Feed
	began time.Time
	// urgent is the operators', and goes first.
	urgent, normal *rpc.Queue[*Request]
	// sealed and stored take one batch to be stored and back, and so never block.
	sealed  chan *Batch
	stored  chan storing
	answers *outgoing
	// recalled has the facts of frames that repeats were lately answered from.
	recalled map[uint64][]*ledger.Entry
}

// storing is how the storing of a batch ended. An error ends the term.
type storing struct {
	batch *Batch
	err   error
}

// Serve contends for a service's role until ctx ends, and serves each term that it wins.
func Serve(ctx context.Context, env role.Env, open Open) error {
	return role.Hold(ctx, env, func(ctx context.Context, term *role.Term) error { return ServeTerm(ctx, term, open) })
}

// ServeTerm is [Serve] for a service that does more in a term than answer requests.
func ServeTerm(ctx context.Context, term *role.Term, open Open) error {
	ctx, server, err := rpc.Start(ctx, term.Env)
	defer server.Close()
	if err != nil {
		return err
	}
	state, feed := term.Mirror.Subscribe()
	defer feed.Close()
	d := &driver{
		Term: term, feed: feed, began: time.Now(), recalled: map[uint64][]*ledger.Entry{},
		urgent: rpc.NewQueue[*Request](maxQueued, maxQueuedBytes),
		normal: rpc.NewQueue[*Request](maxQueued, maxQueuedBytes),
		sealed: make(chan *Batch, 1), stored: make(chan storing, 1), answers: newOutgoing(),
	}
	d.core = New(Config{
		Service: term.Service, Read: term.Mirror.Read, PageBytes: term.Mirror.Store.PageBytes,
		FrameBytes: term.Mirror.Store.FrameBytes(), NewID: func() uuid.UUID { return uuid.Must(uuid.NewV7()) },
	}, state, open)
	feed.Heed(func(e *ledger.Entry) bool { return d.core.follows(e) || e.Key.Kind() == wire.KindRole })
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer d.answers.aside.wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	tasks.Go(func() { d.storeBatches(ctx) })
	tasks.Go(func() { d.answers.sendQuick(ctx) })
	for range maxSlowSenders {
		tasks.Go(func() { d.answers.sendSlow(ctx) })
	}
	for endpoint := range d.core.handlers {
		server.HandleChecked(endpoint, func(a rpc.Asker, body wire.Request) { d.enqueue(endpoint, a, body) })
	}
	for endpoint, errandFor := range d.core.outside {
		server.HandleChecked(endpoint, func(a rpc.Asker, body wire.Request) {
			d.answers.aside.start(ctx, a, errandFor(body))
		})
	}
	server.Listen()
	return d.loop(ctx)
}

func (d *driver) now() Time {
	return Time{Wall: d.Now(), Elapsed: time.Since(d.began), Listening: d.Listening()}
}

func (d *driver) enqueue(endpoint wire.Endpoint, a rpc.Asker, body wire.Request) {
	queue := d.normal
	if a.Trusted {
		queue = d.urgent
	}
	arrival := Arrival{
		Endpoint: endpoint, Body: body, Bytes: a.Bytes, Agent: a.Agent, At: time.Since(d.began), Reply: a,
	}
	if !queue.Push(a, d.core.NewRequest(arrival)) {
		a.Refuse(errShed)
	}
}

// dequeue returns the next request of the first queue that has one, or nil. It sheds those that waited too long.
func (d *driver) dequeue(queues ...*rpc.Queue[*Request]) *Request {
	for _, queue := range queues {
		for r, ok := queue.Pop(); ok; r, ok = queue.Pop() {
			if time.Since(d.began)-r.At <= maxQueueTime {
				return r
			}
			r.Reply.Refuse(errShed)
		}
	}
	return nil
}

func (d *driver) loop(ctx context.Context) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		due, urgent, normal := timer.C, d.urgent.Ready(), d.normal.Ready()
		if d.core.Full() { // Frames are still read, or those of a large import would overrun the feed.
			due, urgent, normal = nil, nil, nil
		}
		var r *Request
		select {
		case <-ctx.Done():
			return nil
		case result := <-d.stored:
			if err := cmp.Or(result.err, d.feed.Drain(d.core.Learn)); err != nil {
				return err
			}
			d.finish(ctx, result.batch)
		case <-d.feed.Ready():
		case <-due:
		case <-urgent:
			r = d.dequeue(d.urgent)
		case <-normal:
			r = d.dequeue(d.normal)
		}
		if r != nil {
			d.core.Submit(r)
		}
		if err := d.decide(); err != nil {
			return err
		}
		timer.Reset(d.core.Idle(d.now()))
	}
}

// decide adds to the open batch, and sends that to be stored unless another is being.
func (d *driver) decide() error {
	err := d.feed.Drain(d.core.Learn)
	if d.Mirror.Role(d.Service).Fence != d.Fence {
		return role.ErrDeposed
	}
	if err == nil {
		err = d.core.Decide(d.now(), func() *Request { return d.dequeue(d.urgent, d.normal) })
	}
	if err != nil {
		return err
	}
	if batch := d.core.Seal(); batch != nil {
		d.sealed <- batch
	}
	return nil
}

func (d *driver) storeBatches(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case batch := <-d.sealed:
			d.stored <- storing{batch: batch, err: d.store(ctx, batch)}
		}
	}
}

func (d *driver) store(ctx context.Context, batch *Batch) error {
	for commit, ok := batch.NextCommit(); ok; commit, ok = batch.NextCommit() {
		err := d.CommitShared(ctx, commit)
		if errors.Is(err, wire.CodeNotLive) {
			break // The mirror now shows whose session that was.
		}
		if err != nil {
			return err
		}
		if !batch.Stored() {
			break
		}
	}
	if batch.NeedsBarrier() {
		if _, err := d.Barrier(ctx); err != nil {
			batch.Unconfirmed()
		}
	}
	return nil
}

func (d *driver) finish(ctx context.Context, batch *Batch) {
	answers, recalls := batch.Finish()
	d.answers.add(ctx, answers)
	for _, recall := range recalls {
		recall.Complete(d.readFrame(ctx, recall.Seq))
	}
}

// readFrame keeps a few. When a commit is slow, all who shared it ask again, so
// reading its frame for each would slow the next commit too, and so on without end.
func (d *driver) readFrame(ctx context.Context, seq uint64) ([]*ledger.Entry, error) {
	if facts := d.recalled[seq]; facts != nil {
		return facts, nil
	}
	if len(d.recalled) == keptFrames {
		clear(d.recalled)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for frame, err := range d.Mirror.Store.Frames(ctx, seq, seq) {
		if err != nil {
			return nil, err
		}
		d.recalled[seq] = frame.Entries
	}
	return d.recalled[seq], nil
}
