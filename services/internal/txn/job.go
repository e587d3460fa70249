package txn

import (
	"container/list"
	"regexp"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
)

const (
	// maxQueued and maxQueuedBytes bound the requests that wait to be decided.
	maxQueued      = 1 << 14
	maxQueuedBytes = 64 << 20
	// maxQueueTime is far less than a request id is remembered, so no late copy outlives its receipt.
	maxQueueTime = 30 * time.Second
)

var errShed = wire.Errorf(wire.CodeOverloaded, "too many requests are waiting; this one was not applied, so try again shortly")

// waitField is no part of what a request asks, so a repeat may vary it. It cannot match inside a string, whose quotes are escaped.
var waitField = regexp.MustCompile(`,"wait_ms":\d+`)

// job is one request, from its arrival to its answer.
type job struct {
	asker   rpc.Asker
	arrived time.Time
	receipt ledger.Receipt
	session wire.SessionID
	order   wire.Order
	// decide returns what sends the answer. First is the fact that the request made, if this is a repeat.
	decide func(tx *Tx, first *ledger.Entry) (answer func(), err error)
	// confirmed is set once a commit or a barrier has passed since it arrived, or was woken.
	confirmed bool

	// While it is parked, it has a ticket, and a place in line for each topic.
	ticket uint64
	expiry int64
	places map[Topic]*list.Element
}

// Handle serves an endpoint. A new request that names an acting session reaches decide only if that is live.
//
// Decide may be called more than once, so it must change nothing but through its
// [Tx], and it must commit nothing if it refuses. Its reply is encoded later, so
// it must share nothing that changes.
//
// A repeat of a request is answered by again, from the first change that it
// committed. Without again it is decided afresh, and refused if it would commit.
// That holds after its session has ended too, since a refusal would say that it was not applied.
func Handle[R, Reply any, P interface {
	*R
	wire.Request
}](c *Clerk, endpoint wire.Endpoint, decide func(*Tx, P) (Reply, error), again func(*Tx, P, *ledger.Entry) (Reply, error)) {
	rpc.Handle(c.server, endpoint, func(a rpc.Asker, r P) {
		j := &job{asker: a, arrived: time.Now()}
		j.describe(endpoint, r)
		j.decide = func(tx *Tx, first *ledger.Entry) (answer func(), err error) {
			var reply Reply
			if again != nil && first != nil && first.Type != ledger.FactRequestAnswered {
				reply, err = again(tx, r, first)
			} else {
				reply, err = decide(tx, r)
			}
			return func() { rpc.Answer(a, reply, nil) }, err
		}
		queue := c.normal
		if a.Trusted {
			queue = c.urgent
		}
		if !queue.Push(a, j) {
			a.Refuse(errShed)
		}
	})
}

// WhileLive is for the again of a request that grants something. It refuses a session that has ended.
func WhileLive[P, Reply any](
	again func(*Tx, P, *ledger.Entry) (Reply, error),
) func(*Tx, P, *ledger.Entry) (Reply, error) {
	return func(tx *Tx, request P, first *ledger.Entry) (reply Reply, err error) {
		if tx.ended != nil {
			return reply, tx.ended
		}
		return again(tx, request, first)
	}
}

// describe takes from a request whichever of the common parts it has.
func (j *job) describe(endpoint wire.Endpoint, request wire.Request) {
	if r, ok := request.(interface{ Actor() wire.SessionID }); ok {
		j.session = r.Actor()
	}
	if r, ok := request.(interface{ Operator() wire.Order }); ok {
		j.order = r.Operator()
	}
	if r, ok := request.(interface{ ID() wire.RequestID }); ok && r.ID() != "" {
		arguments, _ := wire.Marshal(request) // It was decoded from JSON.
		j.receipt = ledger.NewReceipt(j.asker.Agent, r.ID(), endpoint, waitField.ReplaceAll(arguments, nil))
	}
}

func newQueue() *rpc.Queue[*job] { return rpc.NewQueue[*job](maxQueued, maxQueuedBytes) }

// dequeue moves a queue's next job to the end of again, and reports false if there is none. It sheds those that waited too long.
func (c *Clerk) dequeue(queue *rpc.Queue[*job]) bool {
	for {
		j, ok := queue.Pop()
		if !ok {
			return false
		}
		if time.Since(j.arrived) <= maxQueueTime {
			c.again = append(c.again, j)
			return true
		}
		j.asker.Refuse(errShed)
	}
}
