package rpc

import (
	"errors"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/quick"
	"github.com/muster/muster/pkg/wire/units"
)

// Asker is whoever sent a request.
type Asker struct {
	// Agent is set for a request on an agent's own subjects.
	Agent wire.Agent
	// Bytes is the size of the request.
	Bytes int
	// Trusted is set if only an operator or a service can call the endpoint. Its requests go ahead of agents'.
	Trusted bool
	conn    *nats.Conn
	inbox   string
}

// NewAsker reads a request's subjects. It refuses a bad agent name.
func NewAsker(conn *nats.Conn, subject, reply string) (Asker, error) {
	asker := Asker{conn: conn}
	// A reply is published with our permissions, so it must go nowhere but an inbox.
	if strings.HasPrefix(reply, "_INBOX") {
		asker.inbox = reply
	}
	_, rest, _ := strings.Cut(strings.TrimPrefix(subject, "muster."), ".")
	rest, ok := strings.CutPrefix(rest, "agent.")
	if !ok {
		return asker, nil
	}
	name, _, _ := strings.Cut(rest, ".")
	asker.Agent = wire.Agent(name)
	return asker, asker.Agent.Check()
}

func (a Asker) checkAgent() error {
	if a.Agent == "" {
		return nil
	}
	return a.Agent.Check()
}

// Who tells askers apart, so that each gets a fair turn.
type Who string

// Who returns the agent, or for a query the start of its inbox, which a credential or a connection has to itself.
// A service may ask on behalf of others, and each of those is then an asker.
func (a Asker) Who() Who {
	if a.Agent != "" {
		return Who(a.Agent)
	}
	first, rest, _ := strings.Cut(a.inbox, ".")
	second, _, _ := strings.Cut(rest, ".")
	if mark := strings.Index(rest, link.BehalfMark); mark >= 0 && second == "_"+string(wire.UserService) {
		return Who(rest[mark:])
	}
	return Who(a.inbox[:min(len(a.inbox), len(first)+1+len(second))])
}

// size is what a waiting request holds that its sender can make large.
func (a Asker) size() int { return a.Bytes + len(a.inbox) }

// Listening reports whether a reply would go anywhere.
func (a Asker) Listening() bool { return a.inbox != "" }

// Send replies with an encoded body. A reply that is lost is asked for again.
func (a Asker) Send(body []byte) {
	if a.inbox == "" {
		return
	}
	err := a.conn.Publish(a.inbox, body)
	if errors.Is(err, nats.ErrMaxPayload) { // Not too_large, which would say that nothing was changed.
		a.Refuse(wire.Errorf(wire.CodeUnavailable,
			"the reply is %s, and NATS's max_payload is %s; raise that",
			units.Size(len(body)), units.Size(a.conn.MaxPayload())))
	}
}

// Refuse replies with a refusal. An error that is not one is unavailable.
func (a Asker) Refuse(err error) {
	if a.inbox == "" {
		return
	}
	refusal, ok := errors.AsType[*wire.Error](err)
	if !ok {
		refusal = wire.Errorf(wire.CodeUnavailable, "%v", err)
	}
	body, _ := wire.Marshal(wire.Refusal{Error: refusal})
	// A header is one line, and the body has the whole message.
	summary := strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, refusal.Message[:min(len(refusal.Message), 300)])
	_ = a.conn.PublishMsg(&nats.Msg{Subject: a.inbox, Data: body, Header: nats.Header{
		micro.ErrorHeader:     {summary},
		micro.ErrorCodeHeader: {strconv.Itoa(refusal.Code.Status())},
	}})
}

// Answer replies with a result, or refuses if there is an error.
func Answer[Reply any](a Asker, reply Reply, err error) {
	if !a.Listening() {
		return
	}
	body := quick.Borrow()
	defer quick.Return(body)
	if err == nil {
		err = quick.Write(body, &reply)
	}
	if err != nil {
		a.Refuse(err)
		return
	}
	a.Send(body.Bytes())
}
