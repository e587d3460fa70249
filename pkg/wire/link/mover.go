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
	trouble := m.recordFailure(endpoint, sent)
	if trouble < m.patience || m.conn.ConnectedClusterName() == "" {
		return false
	}
	if stayed := time.Now().Add(-min(max(trouble/stayShare, minStay), maxStay)); stayed.Before(sent) {
		sent = stayed
	}
	return m.Leave(endpoint, sent)
}

// recordFailure returns for how long the endpoint has been out of reach.
func (m *Mover) recordFailure(endpoint wire.Endpoint, sent time.Time) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := m.endpoints[endpoint]
	if c.answered.After(sent) {
		return 0
	}
	if sent.Sub(c.failed) > forgetAfter {
		c.failing = sent
	}
	c.failed = time.Now()
	m.endpoints[endpoint] = c
	return c.failed.Sub(c.failing)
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
