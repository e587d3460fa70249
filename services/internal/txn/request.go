package txn

import (
	"bytes"
	"container/list"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
	"github.com/muster/muster/pkg/wire/quick"
)

// Replier takes the one answer to a request. It must not block, or keep the body.
type Replier interface {
	Send(body []byte)
	Refuse(error)
}

// Arrival is a request as it was received.
type Arrival struct {
	Endpoint wire.Endpoint
	// Body is of the endpoint's type, and has been checked. Bytes is its size.
	Body  wire.Request
	Bytes int
	// Agent is set for a request on an agent's own subjects.
	Agent wire.Agent
	// At is when it came, as [Time.Elapsed].
	At    time.Duration
	Reply Replier
}

// Request is one request, from its arrival to its answer.
type Request struct {
	Arrival
	receipt ledger.Receipt
	session wire.SessionID
	order   wire.Order
	// ordered is set if it is an order, query if it can neither commit nor wait,
	// and slow if it is one of [HandleSlow]'s.
	ordered, query, slow bool
	// errand makes its answer, if it is one of [HandleAside]'s.
	errand errand
	// confirmed is set once a commit or a barrier has passed since it arrived, or was woken.
	confirmed bool
	// first is the fact that it made, if it is a repeat and that has been read, and unread is why that could not be.
	first  *ledger.Entry
	unread error

	// While it is parked, it has a ticket, and a position in line for each topic.
	ticket    uint64
	expiry    int64
	positions map[Topic]*list.Element
}

// NewRequest takes from an arrival whichever of the common parts it has. Any goroutine may call it.
func (c *Core) NewRequest(arrival Arrival) *Request {
	r := &Request{Arrival: arrival, slow: c.slow[arrival.Endpoint]}
	r.query = r.slow || strings.HasPrefix(string(r.Endpoint), "query.") && !slices.Contains(c.Waiting, r.Endpoint)
	if body, ok := r.Body.(interface{ Actor() wire.SessionID }); ok {
		r.session = body.Actor()
	}
	if body, ok := r.Body.(interface{ Operator() wire.Order }); ok {
		r.order, r.ordered = body.Operator(), true
	}
	if body, ok := r.Body.(interface{ ID() wire.RequestID }); ok && body.ID() != "" {
		r.receipt = ledger.NewReceipt(r.Agent, body.ID(), r.Endpoint, c.digest(arrival))
	}
	return r
}

// waitField is no part of what a request asks, so a repeat may vary it.
// It cannot match inside a string, whose quotes are escaped.
var waitField = []byte(`,"wait_ms":`)

func (c *Core) digest(arrival Arrival) []byte {
	if own := c.Digests[arrival.Endpoint]; own != nil {
		return own(arrival.Body)
	}
	arguments, _ := wire.Marshal(arrival.Body) // It was decoded from JSON.
	before, after, _ := bytes.Cut(arguments, waitField)
	return append(before, bytes.TrimLeft(after, "0123456789")...)
}

// encoder writes a reply.
type encoder func(*bytes.Buffer) error

// handler decides a request, and returns what encodes its reply. First is the fact that it made, if it is a repeat.
type handler func(tx *Tx, body wire.Request, first *ledger.Entry) (encode encoder, err error)

// Handle serves an endpoint. A new request that names an acting session reaches decide only if that is live.
// It panics unless the table of endpoints gives the service that endpoint, with that request and reply.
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
}](
	c *Core, endpoint wire.Endpoint,
	decide func(*Tx, P) (Reply, error), again func(*Tx, P, *ledger.Entry) (Reply, error),
) {
	HandleThen(c, endpoint, decide, again, nil)
}

// HandleThen is [Handle] for a reply that needs what leases adds to a commit. Then completes it in the
// loop, once the rules have learned that.
func HandleThen[R, Reply any, P interface {
	*R
	wire.Request
}](
	c *Core, endpoint wire.Endpoint,
	decide func(*Tx, P) (Reply, error), again func(*Tx, P, *ledger.Entry) (Reply, error), then func(*Reply),
) {
	mustServe[R, Reply](c, endpoint)
	c.handlers[endpoint] = func(tx *Tx, body wire.Request, first *ledger.Entry) (_ encoder, err error) {
		var reply Reply
		if again != nil && first != nil && first.Type != ledger.FactRequestAnswered {
			reply, err = again(tx, body.(P), first)
		} else {
			reply, err = decide(tx, body.(P))
		}
		if then != nil {
			tx.amend = func() { then(&reply) }
		}
		return func(body *bytes.Buffer) error { return quick.Write(body, &reply) }, err
	}
}

func mustServe[R, Reply any](c *Core, endpoint wire.Endpoint) {
	if entry := endpoints.Served[R](c.Service, endpoint); entry.Reply != reflect.TypeFor[Reply]() {
		panic(fmt.Sprintf("%s is answered with a %v, but the table of endpoints says %v",
			endpoint, reflect.TypeFor[Reply](), entry.Reply))
	}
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
