package rpc

import (
	"runtime"
	"slices"
	"sync"
)

// An asker has a backlog if more than so many of its requests wait.
const backlog, yieldEvery = 256, 8

// Queue holds requests until they are decided. Each asker's keep their order, and
// askers take turns, so one who floods it delays another by a single request. It
// has room as a [Share] has, and is safe for concurrent use.
type Queue[T any] struct {
	ready chan struct{}

	mu    sync.Mutex
	free  portion
	lanes map[Who]*lane[T]
	// turns has the lanes, none of them empty, the next to be served first.
	turns []*lane[T]
	// behind counts the requests that were taken from a backlog.
	behind int
}

type lane[T any] struct {
	who     Who
	waiting []queued[T]
	bytes   int
	// only is where waiting starts, since most lanes never have two.
	only [1]queued[T]
}

type queued[T any] struct {
	size    int
	request T
}

// NewQueue returns a queue for so many requests, and so many bytes of them.
func NewQueue[T any](count, bytes int) *Queue[T] {
	return &Queue[T]{free: portion{count, bytes}, ready: make(chan struct{}, 1), lanes: map[Who]*lane[T]{}}
}

// Push adds a request, or reports false if its asker has had its share.
func (q *Queue[T]) Push(a Asker, request T) bool {
	who, size := a.Who(), a.size()
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lanes[who]
	if l == nil {
		l = &lane[T]{who: who}
		l.waiting = l.only[:0]
	}
	if !q.free.admits(portion{len(l.waiting), l.bytes}, size) {
		return false
	}
	if len(l.waiting) == 0 {
		q.lanes[who], q.turns = l, append(q.turns, l)
	}
	l.waiting, l.bytes = append(l.waiting, queued[T]{size, request}), l.bytes+size
	q.free = portion{q.free.count - 1, q.free.bytes - size}
	q.signal()
	return true
}

// Pop takes the next request, if there is one. While it serves a backlog it lets other goroutines go first, since
// those that empty NATS's buffer for our connection bring everyone else's requests.
func (q *Queue[T]) Pop() (request T, ok bool) {
	q.mu.Lock()
	yield := false
	if len(q.turns) > 0 && len(q.turns[0].waiting) > backlog {
		q.behind++
		yield = q.behind%yieldEvery == 0
	}
	request, ok = q.pop()
	q.mu.Unlock()
	if yield {
		runtime.Gosched()
	}
	return request, ok
}

// PopAll takes every request, in turn.
func (q *Queue[T]) PopAll() (requests []T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for request, ok := q.pop(); ok; request, ok = q.pop() {
		requests = append(requests, request)
	}
	return requests
}

func (q *Queue[T]) pop() (request T, ok bool) {
	if len(q.turns) == 0 {
		return request, false
	}
	l := q.turns[0]
	next := l.waiting[0]
	q.turns[0], l.waiting[0], l.only[0] = nil, queued[T]{}, queued[T]{}
	q.turns, l.waiting = q.turns[1:], l.waiting[1:]
	if len(l.waiting) > 0 {
		q.turns = append(q.turns, l)
	} else {
		delete(q.lanes, l.who)
	}
	l.bytes -= next.size
	q.free = portion{q.free.count + 1, q.free.bytes + next.size}
	if len(q.turns) > 0 {
		q.signal()
	}
	return next.request, true
}

// Waiting returns how many of an asker's requests are in the queue.
func (q *Queue[T]) Waiting(who Who) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	if l := q.lanes[who]; l != nil {
		return len(l.waiting)
	}
	return 0
}

// Drop forgets an asker's requests.
func (q *Queue[T]) Drop(who Who) {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lanes[who]
	if l == nil {
		return
	}
	q.free = portion{q.free.count + len(l.waiting), q.free.bytes + l.bytes}
	delete(q.lanes, who)
	q.turns = slices.DeleteFunc(q.turns, func(other *lane[T]) bool { return other == l })
}

// Ready receives when there may be a request. Whoever receives from it must then call Pop or PopAll.
func (q *Queue[T]) Ready() <-chan struct{} { return q.ready }

func (q *Queue[T]) signal() {
	select {
	case q.ready <- struct{}{}:
	default:
	}
}
