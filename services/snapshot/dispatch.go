package snapshot

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
)

const (
	// maxOpen bounds the queries that are unanswered, most of them long polls,
	// and maxWorking those whose replies are being built.
	maxOpen      = 1 << 14
	maxOpenBytes = 64 << 20
	maxWorking   = 16
	readTimeout  = 10 * time.Second
)

// dispatch takes each query through a barrier, a wait if it is a long poll, and a worker.
type dispatch struct {
	*snapshot
	server *rpc.Server
	tasks  sync.WaitGroup
	// open has room for every request that is in one of the three stages below.
	open    *rpc.Share
	arrived *rpc.Queue[*request]
	polls   chan []*request
	// ready has groups of requests that get the same reply.
	ready *rpc.Queue[[]*request]
}

// request is a query that is unanswered.
type request struct {
	query
	asker   rpc.Asker
	arrived time.Time
	// Either read makes its reply, or it is for the changes, and has had so many replies.
	read    func(context.Context, query) ([]byte, error)
	changes *wire.ChangesRequest
	replies int

	// The rest is a long poll's. Await gives cursor and wait, once the barrier is passed.
	await  func() (wire.Cursor, wire.Millis)
	cursor wire.Cursor
	wait   time.Duration
	serial uint64
}

func newDispatch(s *snapshot) *dispatch {
	return &dispatch{
		snapshot: s,
		open:     rpc.NewShare(maxOpen, maxOpenBytes),
		arrived:  rpc.NewQueue[*request](math.MaxInt, math.MaxInt),
		polls:    make(chan []*request),
		ready:    rpc.NewQueue[[]*request](math.MaxInt, math.MaxInt),
	}
}

// start runs the stages until ctx ends.
func (d *dispatch) start(ctx context.Context, server *rpc.Server) {
	d.server = server
	d.tasks.Go(func() { d.confirm(ctx) })
	d.tasks.Go(func() { d.holdPolls(ctx) })
	for range maxWorking {
		d.tasks.Go(func() { d.work(ctx) })
	}
}

// handle serves one query. For a long poll, await says what to wait on and for how long.
func handle[R, Reply any, P interface {
	*R
	wire.Request
}](
	d *dispatch, endpoint wire.Endpoint, read func(context.Context, query, P) (Reply, error),
	await func(P) (wire.Cursor, wire.Millis),
) {
	rpc.Handle(d.server, endpoint, func(a rpc.Asker, body P) {
		r := &request{asker: a}
		r.read = func(ctx context.Context, q query) ([]byte, error) {
			reply, err := read(ctx, q, body)
			if err != nil {
				return nil, err
			}
			return wire.Marshal(reply)
		}
		if await != nil {
			r.await = func() (wire.Cursor, wire.Millis) { return await(body) }
		}
		d.admit(r)
	})
}

func (d *dispatch) admit(r *request) {
	if !r.asker.Listening() {
		return
	}
	if !d.open.Take(r.asker) {
		r.asker.Refuse(wire.Errorf(wire.CodeOverloaded, "too many queries are waiting; try again shortly"))
		return
	}
	r.arrived = time.Now()
	d.arrived.Push(r.asker, r)
}

// confirm passes one barrier for all the requests that arrived before it.
func (d *dispatch) confirm(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.arrived.Ready():
		}
		requests := d.arrived.PopAll()
		if len(requests) == 0 {
			continue
		}
		q := d.passBarrier(ctx)
		var polls []*request
		for _, r := range requests {
			r.query = q
			if r.await == nil {
				d.ready.Push(r.asker, []*request{r})
				continue
			}
			cursor, wait := r.await()
			r.cursor, r.wait = cursor, wait.Duration()
			polls = append(polls, r)
		}
		if len(polls) > 0 {
			d.hold(ctx, polls)
		}
	}
}

func (d *dispatch) hold(ctx context.Context, polls []*request) {
	select {
	case <-ctx.Done():
	case d.polls <- polls:
	}
}

func (s *snapshot) passBarrier(ctx context.Context) query {
	_, err := s.term.Barrier(ctx)
	s.follower.Lock()
	defer s.follower.Unlock()
	confirmed := s.follower.CatchUp() == nil && err == nil
	return query{confirmed: confirmed, stale: !confirmed || !s.follower.Listening()}
}

func (d *dispatch) work(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.ready.Ready():
		}
		if group, ok := d.ready.Pop(); ok && ctx.Err() == nil {
			d.answer(ctx, group)
		}
	}
}

// answer builds one reply, and sends it to all of a group.
func (d *dispatch) answer(ctx context.Context, group []*request) {
	reading, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var reply []byte
	var next wire.Cursor
	var err error
	if first := group[0]; first.changes != nil {
		reply, next, err = d.readChanges(reading, first)
	} else {
		reply, err = first.read(reading, first.query)
	}
	for _, r := range group {
		if err != nil {
			r.asker.Refuse(err)
		} else {
			r.asker.Send(reply)
		}
		if next == "" {
			d.open.Give(r.asker)
		} else {
			r.goOn(next)
		}
	}
	if next != "" {
		d.hold(ctx, group)
	}
}
