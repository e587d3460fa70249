package gateway

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/internal/guard"
	"github.com/muster/muster/services/internal/rpc"
)

const (
	// A token may make perSecond requests a second as each agent, and burst at once.
	perSecond, burst = 5_000, 10_000
	// reviewEvery is how often the tokens in use are looked up again. `creds revoke` waits for twice as long.
	reviewEvery = 250 * time.Millisecond
)

var (
	errNoToken = unauthorized("this needs a token, sent as \"Authorization: Bearer TOKEN\"; " +
		"use the console's, or one from: muster creds issue --http")
	errBadToken = unauthorized("the token is wrong, expired or revoked; get one with: muster creds issue --http")
	errTooFast  = wire.Errorf(wire.CodeOverloaded,
		"over %d requests a second is too many; this one was not applied, so slow down", perSecond)
)

// caller is a token that is in use.
type caller struct {
	// id is empty for the console's token, and where none is needed.
	id   wire.TokenID
	user wire.TokenUser
	// ctx ends when the token stops working.
	ctx context.Context
	end context.CancelCauseFunc

	// The lock of callers guards the rest.
	requests int
	rates    map[wire.Agent]*rate.Limiter
}

// name tells it from every other caller.
func (c *caller) name() string { return cmp.Or(string(c.id), "operator") }

// asker returns whose share a request counts against. Beats have their own, so that no other request keeps them out.
func (c *caller) asker(to route, bytes int) rpc.Asker {
	name := c.name() + "/" + string(to.agent)
	if to.entry.Name == wire.Beat {
		name += "/beat"
	}
	return rpc.Asker{Agent: wire.Agent(name), Bytes: bytes}
}

// callers knows who is calling, how fast, and whether they still may.
type callers struct {
	ctx    context.Context
	rules  guard.Rules
	tokens Tokens
	// catchingUp keeps a flood of wrong tokens to one question at a time.
	catchingUp singleflight.Group
	// arrived wakes the watch, which rests while there is nobody.
	arrived chan struct{}

	mu    sync.Mutex
	known map[wire.TokenID]*caller
}

func newCallers(ctx context.Context, rules guard.Rules, tokens Tokens) *callers {
	return &callers{
		ctx: ctx, rules: rules, tokens: tokens, arrived: make(chan struct{}, 1), known: map[wire.TokenID]*caller{},
	}
}

// identify holds an issued token to its rights even where none is needed, so that a trial there tells the truth.
func (cs *callers) identify(r *http.Request) (wire.Token, error) {
	bearer := guard.Bearer(r)
	if cs.rules.HasToken(r) || !link.IsToken(bearer) && !cs.rules.Locked() {
		return wire.Token{User: wire.TokenUser{Kind: wire.UserOperator}}, nil
	}
	// It asks even with no token, since a copy that is starting does not know yet whether one is needed.
	token, err := cs.find(bearer)
	switch {
	case err != nil:
		return wire.Token{}, err
	case bearer == "":
		return wire.Token{}, errNoToken
	case token == nil || token.Expired(time.Now()):
		return wire.Token{}, errBadToken
	default:
		return *token, nil
	}
}

// find looks again for a token that may be newer than this copy knows, since a caller takes a 401 as final.
func (cs *callers) find(bearer string) (*wire.Token, error) {
	id := link.TokenID(bearer)
	token, err := cs.tokens.Find(id)
	if token != nil || err != nil || bearer == "" || cs.tokens.CatchUp == nil {
		return token, err
	}
	for range 2 { // The first that it joins may have begun before the token was issued.
		_, err, _ = cs.catchingUp.Do("", func() (any, error) { return nil, cs.tokens.CatchUp(cs.ctx) })
		if err != nil {
			return nil, err
		}
	}
	return cs.tokens.Find(id)
}

// enter returns a request's caller. Unless it fails, call leave.
func (cs *callers) enter(r *http.Request) (*caller, error) {
	token, err := cs.identify(r)
	if err != nil {
		return nil, err
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.known[token.ID]
	if c != nil && c.user != token.User { // It was revoked, and its id added again for another.
		c.end(errBadToken)
		c = nil
	}
	if c == nil {
		c = &caller{id: token.ID, user: token.User, rates: map[wire.Agent]*rate.Limiter{}}
		c.ctx, c.end = context.WithCancelCause(cs.ctx)
		cs.known[token.ID] = c
		select {
		case cs.arrived <- struct{}{}:
		default:
		}
	}
	c.requests++
	return c, nil
}

func (cs *callers) leave(c *caller) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c.requests--
}

// count refuses a request that is over the caller's rate. Presence itself sheds beats, and ends nobody for it.
func (cs *callers) count(c *caller, to route) error {
	if to.entry.Name == wire.Beat {
		return nil
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c.rates[to.agent] == nil {
		c.rates[to.agent] = rate.NewLimiter(perSecond, burst)
	}
	if !c.rates[to.agent].Allow() {
		return errTooFast
	}
	return nil
}

// watch reviews the callers until the gateway is closed.
func (cs *callers) watch() {
	for {
		select {
		case <-cs.ctx.Done():
			return
		case <-cs.arrived:
		}
		for some := true; some && link.Tick(cs.ctx, reviewEvery); {
			some = cs.review()
		}
	}
}

// review ends the requests of tokens that have stopped working, forgets the idle, and reports whether any are left.
func (cs *callers) review() bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for id, c := range cs.known {
		for agent, limiter := range c.rates {
			if limiter.Tokens() >= burst {
				delete(c.rates, agent)
			}
		}
		if c.requests == 0 && len(c.rates) == 0 || cs.lapsed(c) {
			c.end(errBadToken)
			delete(cs.known, id)
		}
	}
	return len(cs.known) > 0
}

// lapsed gives a token the benefit of the doubt, so that an outage closes no stream.
func (cs *callers) lapsed(c *caller) bool {
	if c.id == "" {
		return false
	}
	token, err := cs.tokens.Find(c.id)
	return err == nil && (token == nil || token.User != c.user || token.Expired(time.Now()))
}
