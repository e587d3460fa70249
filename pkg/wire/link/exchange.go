package link

import (
	"context"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"
)

// crowded is how many requests must be unanswered for the next to wait for company.
const crowded = 16

// BehalfMark comes before a [Request.OnBehalfOf], at the end of the reply subject.
const BehalfMark = "~"

// Exchange sends a connection's requests, and passes back their replies. Unlike [nats.Conn.Request], it
// lets requests that are made together share a write, and ends one that the server has denied.
type Exchange struct {
	conn  *nats.Conn
	inbox string
	// listen subscribes to the replies, once.
	listen       func() error
	unsubscribed atomic.Bool
	// publishing keeps requests in the order that they were made.
	publishing sync.Mutex

	mu      sync.Mutex
	serial  uint64
	waiting map[uint64]*exchanged
	unsent  []*exchanged
	// deaf is set once the inbox is refused, which NATS says once for each connection.
	deaf *Denial
}

// Request is one message that wants a reply.
type Request struct {
	Subject string
	Body    []byte
	Timeout time.Duration
	// OnBehalfOf, if a service sets it, names the caller whose share of the mesh the request counts against, in place
	// of the connection's. It must be fit for a token of a subject.
	OnBehalfOf string
	// Slow, if there is one, is called in the background once it has been unanswered for SlowAfter.
	Slow      func()
	SlowAfter time.Duration
	// Each, if there is one, takes every reply but a refusal, so only that or an error ends the request.
	// It must be quick, and is not called once [Exchange.Ask] has returned.
	Each func(body []byte)
}

// takes reports whether a reply goes to Each.
func (r Request) takes(msg *nats.Msg) bool {
	return r.Each != nil && msg.Header.Get(micro.ErrorCodeHeader) == ""
}

type exchanged struct {
	Request
	serial uint64
	// done is closed once there is a reply or an error.
	done  chan struct{}
	reply *nats.Msg
	err   error
}

// NewExchange does no I/O.
func NewExchange(conn *nats.Conn) *Exchange {
	x := &Exchange{conn: conn, inbox: conn.NewInbox() + ".", waiting: map[uint64]*exchanged{}}
	x.listen = sync.OnceValue(func() error {
		replies, err := conn.Subscribe(x.inbox+"*", x.receive)
		if err == nil {
			replies.SetClosedHandler(func(string) {
				x.unsubscribed.Store(true)
				x.Interrupt()
			})
		}
		return err
	})
	return x
}

// OutlastDrain is for a connection that others use too. A drain ends every subscription but that for NATS's own
// requests, so that handlers can finish theirs. This makes that one, with a request that is never sent.
func (x *Exchange) OutlastDrain() { _, _ = x.conn.Request("", nil, 0) }

// askPlainly is for when the exchange has no subscription, as in a drain.
func (x *Exchange) askPlainly(ctx context.Context, request Request) (*nats.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, request.Timeout)
	defer cancel()
	msg, err := x.conn.RequestWithContext(ctx, request.Subject, request.Body)
	if err == nil && request.takes(msg) {
		request.Each(msg.Data)
		return nil, nats.ErrConnectionDraining
	}
	return msg, err
}

// Ask returns the reply, or errors as [nats.Conn.RequestWithContext] does, or a [*Denial].
func (x *Exchange) Ask(ctx context.Context, request Request) (*nats.Msg, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if x.listen() != nil || x.unsubscribed.Load() {
		return x.askPlainly(ctx, request)
	}
	timer := time.NewTimer(request.Timeout)
	defer timer.Stop()
	slow := request.Slow
	if slow != nil {
		timer.Reset(request.SlowAfter)
	}
	e := x.send(request)
	if x.unsubscribed.Load() { // That happened just now, perhaps before the request could be interrupted.
		x.Interrupt()
	}
	for {
		select {
		case <-e.done:
			return e.reply, e.err
		case <-ctx.Done():
			x.settle(e.serial, nil, ctx.Err())
		case <-timer.C:
			if slow == nil {
				x.settle(e.serial, nil, context.DeadlineExceeded)
				continue
			}
			go slow()
			slow = nil
			timer.Reset(request.Timeout - request.SlowAfter)
		}
	}
}

// send leaves a request to whoever is about to publish, or else is that one. NATS writes as soon as a
// publisher waits, so callers that were answered together would otherwise make a system call each.
func (x *Exchange) send(request Request) *exchanged {
	e := &exchanged{Request: request, done: make(chan struct{})}
	x.mu.Lock()
	if x.deaf != nil {
		defer x.mu.Unlock()
		e.finish(nil, x.deaf)
		return e
	}
	x.serial++
	e.serial, x.waiting[x.serial], x.unsent = x.serial, e, append(x.unsent, e)
	first, busy := len(x.unsent) == 1, len(x.waiting) > crowded
	x.mu.Unlock()
	if !first {
		return e
	}
	if busy {
		runtime.Gosched()
	}
	x.publishing.Lock()
	defer x.publishing.Unlock()
	x.mu.Lock()
	unsent := x.unsent
	x.unsent = nil
	x.mu.Unlock()
	for _, u := range unsent {
		reply := x.inbox + strconv.FormatUint(u.serial, 36)
		if u.OnBehalfOf != "" {
			reply += BehalfMark + u.OnBehalfOf
		}
		if err := x.conn.PublishRequest(u.Subject, reply, u.Body); err != nil {
			x.settle(u.serial, nil, err)
		}
	}
	return e
}

func (x *Exchange) receive(msg *nats.Msg) {
	digits, _, _ := strings.Cut(msg.Subject[min(len(x.inbox), len(msg.Subject)):], BehalfMark)
	serial, _ := strconv.ParseUint(digits, 36, 64) // None has 0.
	if len(msg.Data) == 0 && msg.Header.Get("Status") == "503" {
		x.settle(serial, nil, nats.ErrNoResponders)
	} else if !x.pass(serial, msg) {
		x.settle(serial, msg, nil)
	}
}

// pass gives a reply to a request that takes many, and reports whether it is one.
func (x *Exchange) pass(serial uint64, msg *nats.Msg) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	e := x.waiting[serial]
	if e == nil || !e.takes(msg) {
		return false
	}
	e.Each(msg.Data)
	return true
}

// settle ends a request, unless it has ended.
func (x *Exchange) settle(serial uint64, reply *nats.Msg, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if e := x.waiting[serial]; e != nil {
		delete(x.waiting, serial)
		e.finish(reply, err)
	}
}

func (e *exchanged) finish(reply *nats.Msg, err error) {
	e.reply, e.err = reply, err
	close(e.done)
}

func (x *Exchange) fail(err error, concerned func(Request) bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for serial, e := range x.waiting {
		if concerned(e.Request) {
			delete(x.waiting, serial)
			e.finish(nil, err)
		}
	}
}

// Interrupt is for when the connection drops. It ends every request, since a reply that is sent
// meanwhile is lost, and must not be waited for.
func (x *Exchange) Interrupt() {
	err := nats.ErrDisconnected
	if x.conn.IsClosed() {
		err = nats.ErrConnectionClosed
	}
	x.fail(err, func(Request) bool { return true })
}

// Deny ends the requests that a denial is about. NATS reports it apart from any, so they would only time out.
func (x *Exchange) Deny(denial *Denial) {
	if denial.Inbox {
		x.mu.Lock()
		x.deaf = denial
		x.mu.Unlock()
	}
	x.fail(denial, func(r Request) bool { return denial.Inbox || r.Subject == denial.Subject })
}
