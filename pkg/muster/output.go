package muster

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// followRound is how long one request for more output waits. Each costs the ledger an empty frame.
const followRound = 10 * time.Second

var errNoOutput = wire.Errorf(ErrNotFound, "this mesh keeps no output, since it runs an older Muster; upgrade it")

// Output returns a part of what an attempt has printed: the latest attempt, unless the request
// names one. To have all that is kept, ask again from the part's End until that reaches its Size.
func (c *Client) Output(ctx context.Context, request wire.OutputRequest) (wire.Output, error) {
	return readOutput(ctx, c, route{endpoint: wire.AdminOutputRead}, &request, &request)
}

// Output is [Client.Output] as this session. It fails with [ErrDenied] unless the agent added
// the item or made the attempt, or the item is beneath the one that the session is working on.
func (a *Actor) Output(ctx context.Context, request wire.OutputRequest) (wire.Output, error) {
	own := wire.AgentOutputRequest{InSession: a.inSession(), OutputRequest: request}
	return readOutput(ctx, a.client, a.to(wire.OutputRead), &request, &own)
}

// FollowOutput yields what an attempt has printed and then what it prints, until a part that is Ended. It waits for
// a first attempt, and through outages. An error, such as that of ctx, is the last thing yielded.
func (c *Client) FollowOutput(ctx context.Context, request wire.OutputRequest) iter.Seq2[wire.Output, error] {
	return followOutput(ctx, request, c.Output)
}

// FollowOutput is [Client.FollowOutput] as this session.
func (a *Actor) FollowOutput(ctx context.Context, request wire.OutputRequest) iter.Seq2[wire.Output, error] {
	return followOutput(ctx, request, a.Output)
}

func followOutput(
	ctx context.Context, first wire.OutputRequest, read func(context.Context, wire.OutputRequest) (wire.Output, error),
) iter.Seq2[wire.Output, error] {
	return func(yield func(wire.Output, error) bool) {
		request := first
		request.Wait = wire.ToMillis(followRound)
		next := func(ctx context.Context) (wire.Output, error) { return read(ctx, request) }
		for {
			part, err := link.RetryFor(ctx, next)
			if err == nil && len(part.Data) == 0 && !part.Ended {
				request.Attempt = part.Attempt
				continue
			}
			if !yield(part, err) || err != nil || part.Ended {
				return
			}
			request.Item, request.Attempt, request.Offset = wire.ItemRef(part.Item), part.Attempt, part.End()
		}
	}
}

func readOutput(
	ctx context.Context, c *Client, to route, request *wire.OutputRequest, whole wire.Request,
) (wire.Output, error) {
	to.wait = request.Wait.Duration()
	part, err := askAboutOutput[wire.Output](ctx, c, to, request.Item, whole)
	if err != nil && !link.Final(err) {
		return call[wire.Output](ctx, c, to, whole)
	}
	return part, err
}

// askAboutOutput asks once. If that goes unanswered, it waits until the work service is there, and asks once more.
// So an outage is not taken for a mesh that has no such endpoint, nor that for a reason to try another server.
func askAboutOutput[Reply any](
	ctx context.Context, c *Client, to route, item wire.ItemRef, request wire.Request,
) (reply Reply, err error) {
	body, err := encode(request)
	if err != nil {
		return reply, err
	}
	subject := to.endpoint.Subject(c.fleet, to.agent)
	ask := func() (Reply, error) {
		msg, err := c.exchange.Ask(ctx, link.Request{Subject: subject, Body: body, Timeout: to.wait + attemptTimeout})
		if err != nil {
			return reply, err
		}
		return link.Read[Reply](subject, msg)
	}
	if answer, err := ask(); err == nil || link.Final(err) {
		return answer, err
	}
	if _, err := c.Item(ctx, item); err != nil {
		return reply, err
	}
	reply, err = ask()
	if errors.Is(err, nats.ErrNoResponders) {
		return reply, errNoOutput
	}
	return reply, err
}
