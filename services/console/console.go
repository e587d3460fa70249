package console

import (
	"context"
	"embed"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/guard"
)

// linger keeps the watch between one request of a page and its next. It is long, because
// a large fleet is slow to read afresh, and most so when the browser is slow as well.
const linger = 15 * time.Second

//go:embed web
var web embed.FS

// Config says which fleet to show, and to whom.
type Config struct {
	// Connect returns a new client with an operator's rights. The console closes it.
	Connect func(context.Context) (*muster.Client, error)
	Guard   guard.Rules
	// Join returns the command that adds an agent, for the page of an empty fleet.
	Join func() string
	// Issue is the command that makes that agent's credential, if this process has the fleet's keys.
	Issue string
	// Operator returns how an operator's command begins, so that it reaches the fleet. It may be nil.
	Operator func() string
	// Loaded reports whether the mesh has reached NATS and read its ledger. If it is nil, it has.
	Loaded func() bool
}

// Console is the handler. It may be mounted at / only.
type Console struct {
	config Config
	routes *http.ServeMux

	mu      sync.Mutex
	watch   *watch // Nil while no page is open.
	users   int
	closed  bool
	watches sync.WaitGroup
}

// New returns a console, which connects when the first page is opened.
func New(config Config) *Console {
	c := &Console{config: config, routes: http.NewServeMux()}
	c.routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, web, "web/index.html")
	})
	c.routes.HandleFunc("GET /web/{file}", serveAsset)

	routeReads(c)
	routeOrders(c)
	return c
}

// ServeHTTP implements [http.Handler].
func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	protect(w.Header())
	check := c.config.Guard.CheckSource
	if followsLink(r) {
		check = c.config.Guard.CheckHost
	}
	if err := check(r); err != nil {
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	c.routes.ServeHTTP(w, r)
}

// followsLink reports whether a browser is opening the page in a tab. Any site may
// cause that: the page holds nothing of the fleet, and no address gives an order.
func followsLink(r *http.Request) bool {
	return r.Method == http.MethodGet && r.URL.Path == "/" &&
		r.Header.Get("Sec-Fetch-Mode") == "navigate" && r.Header.Get("Sec-Fetch-Dest") == "document"
}

// turnAway answers a request that lacks the token. A mesh that is
// not loaded may not know yet whether it needs one, and has printed none.
func (c *Console) turnAway(w http.ResponseWriter) {
	if c.config.Loaded != nil && !c.config.Loaded() {
		http.Error(w, "it is waiting for NATS or reading the ledger", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("WWW-Authenticate", "Bearer")
	http.Error(w, "the console needs its token; open the address that muster printed when it started",
		http.StatusUnauthorized)
}

// Close ends the watch and waits for it.
func (c *Console) Close() {
	c.mu.Lock()
	c.closed = true
	if c.watch != nil {
		c.watch.stop()
	}
	c.mu.Unlock()
	c.watches.Wait()
}

// enter returns the watch, which lasts at least until the caller calls leave.
func (c *Console) enter(ctx context.Context) (*watch, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errors.New("the console is stopping")
	}
	if c.watch == nil {
		client, err := c.config.Connect(ctx)
		if err != nil {
			return nil, err
		}
		c.watch = newWatch(client)
		c.watches.Go(c.watch.run)
	}
	c.users++
	return c.watch, nil
}

func (c *Console) leave() {
	time.AfterFunc(linger, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.users--
		if c.users == 0 {
			c.watch.stop()
			c.watch = nil
		}
	})
}

// route serves what answer returns as JSON, to those who may have it.
func route[Reply any](c *Console, pattern string, answer func(*watch, *http.Request) (Reply, error)) {
	c.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if !c.config.Guard.Admits(r) {
			c.turnAway(w)
			return
		}
		watch, err := c.enter(r.Context())
		if err != nil {
			refuse(w, err)
			return
		}
		defer c.leave()
		reply, err := answer(watch, r)
		var body []byte
		if err == nil {
			body, err = wire.Marshal(reply)
		}
		if err != nil {
			refuse(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body) // A browser that has left needs no answer.
	})
}

func refuse(w http.ResponseWriter, err error) {
	code := wire.CodeUnavailable
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		code = refusal.Code
	}
	http.Error(w, err.Error(), code.Status())
}
