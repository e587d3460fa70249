package protocol

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// call is a request that can be sent any number of times.
type call[Reply any] struct {
	f        *fleet
	endpoint wire.Endpoint
	agent    wire.Agent
	body     string
}

func newCall[Reply any](f *fleet, endpoint wire.Endpoint, agent wire.Agent, request wire.Request) call[Reply] {
	return call[Reply]{f, endpoint, agent, string(rig.Encode(f.T, request))}
}

// with adds fields, written as JSON, to the request.
func (c call[Reply]) with(fields string) call[Reply] {
	c.body = strings.TrimSuffix(c.body, "}")
	if c.body != "{" {
		c.body += ","
	}
	c.body += fields + "}"
	return c
}

func (c call[Reply]) id(id wire.RequestID) call[Reply] {
	return c.with(fmt.Sprintf(`"request_id":%q`, id))
}

func (c call[Reply]) wait(d time.Duration) call[Reply] {
	return c.with(fmt.Sprintf(`"wait_ms":%d`, d.Milliseconds()))
}

// page asks for the given page, or for the first if it is empty.
func (c call[Reply]) page(page wire.Page) call[Reply] {
	if page == "" {
		return c
	}
	return c.with(fmt.Sprintf(`"page":%q`, page))
}

func (c call[Reply]) subject() string { return c.endpoint.Subject(wire.DefaultFleet, c.agent) }

func (c call[Reply]) String() string { return fmt.Sprintf("%s %.200s", c.subject(), c.body) }

// try sends the request until some service answers it one way or the other.
func (c call[Reply]) try() (reply Reply, refusal *wire.Error) {
	c.f.T.Helper()
	rig.Until(c.f.T, c.String()+" is answered", func() bool {
		c.f.T.Helper()
		msg, err := c.f.Conn.Request(c.subject(), []byte(c.body), rig.Patience)
		if errors.Is(err, nats.ErrNoResponders) {
			return false
		}
		reply, refusal = c.read(msg, err)
		return refusal == nil || refusal.Code != wire.CodeUnavailable
	})
	return reply, refusal
}

func (c call[Reply]) ok() Reply {
	c.f.T.Helper()
	return c.wantReply(c.try())
}

func (c call[Reply]) refused(code wire.Code) wire.Error {
	c.f.T.Helper()
	reply, refusal := c.try()
	return c.wantRefusal(code, reply, refusal)
}

func (c call[Reply]) wantReply(reply Reply, refusal *wire.Error) Reply {
	c.f.T.Helper()
	if refusal != nil {
		c.f.T.Fatalf("%s: refused with %s: %s", c, refusal.Code, refusal.Message)
	}
	return reply
}

func (c call[Reply]) wantRefusal(code wire.Code, reply Reply, refusal *wire.Error) wire.Error {
	c.f.T.Helper()
	if refusal == nil {
		c.f.T.Fatalf("%s: want %s, got %.500s", c, code, rig.Encode(c.f.T, reply))
	} else if refusal.Code != code {
		c.f.T.Fatalf("%s: want %s, got %s: %s", c, code, refusal.Code, refusal.Message)
	}
	return *refusal
}

// read shows an exchange to the tap, and decodes its reply.
func (c call[Reply]) read(msg *nats.Msg, err error) (Reply, *wire.Error) {
	t := c.f.T
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", c, err)
	}
	status := msg.Header.Get("Nats-Service-Error-Code")
	if status == "" {
		c.f.tap.accepted(c.endpoint, []byte(c.body), msg.Data)
		return rig.Decode[Reply](t, msg.Data), nil
	}
	c.f.tap.refused([]byte(c.body), msg.Data)
	refusal := rig.Decode[wire.Refusal](t, msg.Data).Error
	if refusal == nil || status != strconv.Itoa(refusal.Code.Status()) || msg.Header.Get("Nats-Service-Error") == "" {
		t.Fatalf("%s: the headers %v do not fit the refusal %s", c, msg.Header, msg.Data)
	}
	var none Reply
	return none, refusal
}

// pending is a request that the mesh may be keeping.
type pending[Reply any] struct {
	call  call[Reply]
	inbox *nats.Subscription
}

// send does not wait for the reply.
func (c call[Reply]) send() pending[Reply] {
	c.f.T.Helper()
	inbox := rig.Must(c.f.Conn.SubscribeSync(c.f.Conn.NewInbox()))(c.f.T)
	rig.Check(c.f.T, c.f.Conn.PublishRequest(c.subject(), inbox.Subject, []byte(c.body)))
	return pending[Reply]{c, inbox}
}

func (p pending[Reply]) answer() (Reply, *wire.Error) {
	p.call.f.T.Helper()
	return p.call.read(p.inbox.NextMsg(rig.Patience))
}

func (p pending[Reply]) ok() Reply {
	p.call.f.T.Helper()
	return p.call.wantReply(p.answer())
}

func (p pending[Reply]) refused(code wire.Code) wire.Error {
	p.call.f.T.Helper()
	reply, refusal := p.answer()
	return p.call.wantRefusal(code, reply, refusal)
}
