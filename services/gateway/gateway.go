package gateway

import (
	"context"
	_ "embed" // For the OpenAPI document.
	"net/http"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/singleflight"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/guard"
	"github.com/muster/muster/services/internal/rpc"
)

const (
	// maxOpen and maxOpenBytes bound the requests that are unanswered, and maxStreams the streams of events.
	// No caller has more than half of what the others leave free.
	maxOpen, maxOpenBytes = 1 << 14, 256 << 20
	maxStreams            = 1024
	// transferTimeout is how long a caller has to send a body, and to take a reply or a batch of events.
	transferTimeout = 30 * time.Second
)

//go:embed openapi/openapi.json
var openAPI []byte

// Config says which fleet to serve, and to whom.
type Config struct {
	Fleet wire.Fleet
	// Connect returns a connection that may do all that an operator may, and keeps it in reach of the mesh until stop.
	Connect func() (conn *nats.Conn, stop func(), err error)
	Guard   guard.Rules
	Tokens  Tokens
}

// Tokens are those that were issued.
type Tokens struct {
	// Find returns nil for a token that was never issued or is revoked, and an error while it cannot tell.
	// It must be quick.
	Find func(wire.TokenID) (*wire.Token, error)
	// CatchUp returns once Find knows of all that were issued before the call. It is nil if Find is never behind.
	CatchUp func(context.Context) error
}

// Gateway is the handler. It is mounted at /v1/.
type Gateway struct {
	config        Config
	connection    connection
	callers       *callers
	open, streams *rpc.Share
	waits         waits
	// reads has those that streams wait for, by their cursors.
	reads singleflight.Group

	// ctx ends when the gateway is closed.
	ctx   context.Context
	stop  context.CancelCauseFunc
	tasks sync.WaitGroup
}

// New returns a gateway. Close it.
func New(config Config) *Gateway {
	g := &Gateway{
		config: config, connection: connection{open: config.Connect},
		open: rpc.NewShare(maxOpen, maxOpenBytes), streams: rpc.NewShare(maxStreams, maxOpenBytes),
	}
	g.ctx, g.stop = context.WithCancelCause(context.Background())
	g.callers = newCallers(g.ctx, config.Guard, config.Tokens)
	g.tasks.Go(g.callers.watch)
	return g
}

// Close ends every wait and stream.
func (g *Gateway) Close() {
	g.stop(wire.Errorf(wire.CodeUnavailable, "this copy of the mesh is stopping; ask again"))
	g.tasks.Wait()
	g.connection.awaitClose()
}

// ServeHTTP implements [http.Handler].
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	if err := g.serve(w, r); err != nil {
		refuse(w, err)
	}
}

// serve returns an error only if it has written nothing.
func (g *Gateway) serve(w http.ResponseWriter, r *http.Request) error {
	if err := g.config.Guard.CheckSource(r); err != nil {
		return forbidden("%v", err)
	}
	who, err := g.callers.enter(r)
	if err != nil {
		return err
	}
	defer g.callers.leave(who)
	to, err := findRoute(r)
	if err == nil {
		err = to.permit(who.user)
	}
	if err == nil {
		err = g.callers.count(who, to)
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	defer context.AfterFunc(who.ctx, func() { cancel(context.Cause(who.ctx)) })()
	switch r = r.WithContext(ctx); to.path {
	case pathOpenAPI:
		reply(w, http.StatusOK, openAPI)
		return nil
	case pathEvents:
		return g.stream(w, r, who)
	default:
		return g.call(w, r, who, to)
	}
}

// reply writes JSON. A caller that has left needs no answer, so it heeds no error.
func reply(w http.ResponseWriter, status int, body []byte) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTimeout))
	w.Header().Set("Content-Type", "application/json")
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(status)
	_, _ = w.Write(body)
	_, _ = w.Write([]byte("\n"))
}
