package txn

import (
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
	// maxAside bounds the slow answers that wait, each of which keeps a view of the rules from being
	// freed, and maxReaders those that are being made.
	maxAside   = 1024
	maxReaders = 2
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
	aside          *rpc.Queue[func()]
	// recalled has the facts of frames that repeats were lately answered from.
	recalled map[uint64][]*ledger.Entry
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
		aside:  rpc.NewQueue[func()](maxAside, maxQueuedBytes),
	}
	d.core = New(Config{
		Service: term.Service, Read: term.Mirror.Read, PageBytes: term.Mirror.Store.PageBytes,
		NewID: func() uuid.UUID { return uuid.Must(uuid.NewV7()) }, Aside: d.setAside,
	}, state, open)
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for range maxReaders {
		readers.Go(func() { d.answerAside(ctx) })
	}
	for endpoint := range d.core.handlers {
		server.HandleChecked(endpoint, func(a rpc.Asker, body wire.Request) { d.enqueue(endpoint, a, body) })
	}
	server.Listen()
	return d.loop(ctx)
}

func (d *driver) now() Time { return Time{Wall: d.Now(), Elapsed: time.Since(d.began)} }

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

func (d *driver) setAside(r *Request, answer func()) {
	if !d.aside.Push(r.Reply.(rpc.Asker), answer) {
		r.Reply.Refuse(errShed)
	}
}

func (d *driver) answerAside(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.aside.Ready():
		}
		if answer, ok := d.aside.Pop(); ok {
			answer()
		}
	}
}

func (d *driver) loop(ctx context.Context) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		var r *Request
		select {
		case <-ctx.Done():
			return nil
		case <-d.feed.Ready():
		case <-timer.C:
		case <-d.urgent.Ready():
			r = d.dequeue(d.urgent)
		case <-d.normal.Ready():
			r = d.dequeue(d.normal)
		}
		if r != nil {
			d.core.Submit(r)
		}
		if err := d.runOnce(ctx); err != nil {
			return err
		}
		timer.Reset(d.core.Idle(d.now()))
	}
}

// runOnce decides, commits and answers one batch.
func (d *driver) runOnce(ctx context.Context) error {
	err := d.feed.Drain(d.core.Learn)
	if d.Mirror.Role(d.Service).Fence != d.Fence {
		return role.ErrDeposed
	}
	if err != nil {
		return err
	}
	batch, err := d.core.Decide(d.now(), func() *Request { return d.dequeue(d.urgent, d.normal) })
	if err != nil {
		return err
	}
	for commit, ok := batch.NextCommit(); ok; commit, ok = batch.NextCommit() {
		err := d.CommitShared(ctx, commit)
		if errors.Is(err, wire.CodeNotLive) {
			break // The mirror now shows whose session that was.
		}
		if err != nil {
			return err
		}
		batch.Stored()
	}
	if batch.NeedsBarrier() {
		if _, err := d.Barrier(ctx); err != nil {
			batch.Unconfirmed()
		}
	}
	for _, recall := range batch.Finish() {
		recall.Complete(d.readFrame(ctx, recall.Seq))
	}
	return nil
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
