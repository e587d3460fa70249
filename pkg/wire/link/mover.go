package link

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
)

const (
	// A connection gives each server at least minStay. That grows with the
	// trouble, so that an outage of the whole mesh is no storm of reconnects.
	minStay, maxStay = 500 * time.Millisecond, 4 * time.Second
	stayShare        = 16
	// A server that answers beats is on the majority's side, and a move from it puts them at
	// risk. Only a cut between it and one other server would make that worth while.
	vouchedStay = 10 * time.Second
	// forgetAfter separates two spells of trouble, if nothing was asked between them.
	forgetAfter = 10 * time.Second
)

// Mover takes a connection from one server of a cluster to the next, for as long as
// some endpoint cannot be reached. A server that is cut off from the others still answers
// pings, and looks like one that is waiting for an election, so only trying another can tell.
type Mover struct {
	conn     *nats.Conn
	patience time.Duration

	mu        sync.Mutex
	moved     time.Time
	endpoints map[wire.Endpoint]contact
}

// contact is when an endpoint last answered, and the first and last failures since.
type contact struct{ answered, failing, failed time.Time }

// NewMover returns a mover that stays until an endpoint has been out of reach for as long as patience.
func NewMover(conn *nats.Conn, patience time.Duration) *Mover {
	return &Mover{conn: conn, patience: patience, endpoints: map[wire.Endpoint]contact{}}
}

// Unserved reports whether a request's error may mean that the connection is on the wrong side of a partition.
func Unserved(err error) bool {
	return errors.Is(err, nats.ErrNoResponders) || errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, wire.CodeUnavailable)
}

// Answered records that an endpoint has just been reached.
func (m *Mover) Answered(endpoint wire.Endpoint) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.endpoints[endpoint] = contact{answered: time.Now()}
}

// Failed records that a request sent at that time did not reach its endpoint, and reports whether that caused a move.
func (m *Mover) Failed(endpoint wire.Endpoint, sent time.Time) bool {
	stay, due := m.recordFailure(endpoint, sent)
	if !due || m.conn.ConnectedClusterName() == "" {
		return false
	}
	if stayed := time.Now().Add(-stay); stayed.Before(sent) {
		sent = stayed
	}
	return m.Leave(endpoint, sent)
}

// recordFailure reports whether the trouble has lasted long enough for a move, and how long each server is then given.
func (m *Mover) recordFailure(endpoint wire.Endpoint, sent time.Time) (stay time.Duration, due bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := m.endpoints[endpoint]
	if c.answered.After(sent) {
		return 0, false
	}
	if sent.Sub(c.failed) > forgetAfter {
		c.failing = sent
	}
	c.failed = time.Now()
	m.endpoints[endpoint] = c
	trouble := c.failed.Sub(c.failing)
	// A beat speaks only for the server that answered it.
	if beat := m.endpoints[wire.Beat].answered; beat.After(c.failing) && beat.After(m.moved) {
		return vouchedStay, trouble >= vouchedStay
	}
	return min(max(trouble/stayShare, minStay), maxStay), trouble >= m.patience
}

// Leave reconnects, to another server if there is one, unless the endpoint has
// answered or the connection has moved since that time. It reports whether it did.
func (m *Mover) Leave(endpoint wire.Endpoint, since time.Time) bool {
	m.mu.Lock()
	quiet := m.moved.Before(since) && m.endpoints[endpoint].answered.Before(since)
	if quiet {
		m.moved = time.Now()
	}
	m.mu.Unlock()
	return quiet && m.conn.IsConnected() && m.conn.ForceReconnect() == nil
}

// Lost reports whether an endpoint has been out of reach for longer than the mover's patience.
func (m *Mover) Lost(endpoint wire.Endpoint) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := m.endpoints[endpoint]
	return c.failed.Sub(c.failing) >= m.patience
}
