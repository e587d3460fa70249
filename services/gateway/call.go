package gateway

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/internal/guard"
)

// patience is how long the mesh has to answer, beyond a request's own wait. It outlasts the election of a leader.
const patience = 10 * time.Second

var (
	errTooLarge = wire.Errorf(wire.CodeTooLarge, "the request is over %s, which is the limit",
		units.Size(wire.MaxBodyBytes))
	errTooMany = wire.Errorf(wire.CodeOverloaded,
		"too many requests are unanswered; this one was not applied, so try again shortly")
)

// call passes one request to the mesh, and its answer back.
func (g *Gateway) call(w http.ResponseWriter, r *http.Request, who *caller, to route) error {
	size := int(r.ContentLength)
	if r.ContentLength > wire.MaxBodyBytes {
		return errTooLarge
	} else if r.ContentLength < 0 {
		size = wire.MaxBodyBytes
	}
	share := who.asker(to, size)
	if !g.open.Take(share) {
		return errTooMany
	}
	defer g.open.Give(share)
	body, err := readBody(w, r, to)
	if err != nil {
		return err
	}
	msg, err := g.askUntilLeft(r.Context(), newRequest(who, to, body))
	if err != nil {
		return err
	}
	status := http.StatusOK
	if code := msg.Header.Get(micro.ErrorCodeHeader); code != "" {
		status, err = strconv.Atoi(code)
		if err != nil || status < 400 || status > 599 {
			return wire.Errorf(wire.CodeUnavailable, "%s was refused with the code %q", to.entry.Name, code)
		}
	}
	reply(w, status, msg.Data)
	return nil
}

func readBody(w http.ResponseWriter, r *http.Request, to route) ([]byte, error) {
	if r.Method == http.MethodGet {
		if r.ContentLength != 0 {
			return nil, wire.Errorf(wire.CodeInvalid, "a GET has its fields in the address; to send a body, use POST")
		}
		return bodyOfQuery(r.URL.RawQuery, to.entry.Request)
	}
	if !guard.IsJSON(r) {
		return nil, statusError{status: http.StatusUnsupportedMediaType, refusal: wire.Errorf(wire.CodeInvalid,
			"send the body as JSON, with the header \"Content-Type: application/json\"")}
	}
	if r.URL.RawQuery != "" {
		return nil, wire.Errorf(wire.CodeInvalid, "a POST has its fields in the body, not in the address")
	}
	if r.ContentLength != 0 { // With no body, the server's next read is its watch for a hang-up.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(transferTimeout))
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, wire.MaxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, errTooLarge
	} else if err != nil {
		return nil, wire.Errorf(wire.CodeUnavailable, "the body did not all arrive, so nothing was done: %v", err)
	}
	return bytes.TrimPrefix(body, []byte("\uFEFF")), nil // A body is often a file, as an editor saved it.
}

// ask sends a request once. Its error is a [*wire.Error], or the cause of ctx's end.
func (g *Gateway) ask(ctx context.Context, r request) (*nats.Msg, error) {
	exchange, err := g.connection.get(g.ctx)
	if err != nil {
		return nil, wire.Errorf(wire.CodeUnavailable, "this copy has no connection to NATS: %v", err)
	}
	msg, err := exchange.Ask(ctx, link.Request{
		Subject: r.endpoint.Subject(g.config.Fleet, r.agent), Body: r.body, Timeout: r.wait + patience,
		OnBehalfOf: r.caller,
	})
	switch {
	case err == nil:
		return msg, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, nats.ErrMaxPayload):
		return nil, wire.Errorf(wire.CodeTooLarge, "%s is over NATS's max_payload", units.Size(len(r.body)))
	case errors.Is(err, nats.ErrNoResponders):
		return nil, wire.Errorf(wire.CodeUnavailable, "no mesh serves %s just now; try again shortly", r.endpoint)
	default:
		return nil, wire.Errorf(wire.CodeUnavailable,
			"the mesh did not answer %s (%v); ask again, with the same request_id", r.endpoint, err)
	}
}
