package gateway

import (
	"cmp"
	"context"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire/link"
)

// connection is opened for the first request, since a NATS may limit connections,
// and many a copy has an HTTP address only for its probes.
type connection struct {
	open func() (conn *nats.Conn, stop func(), err error)

	mu       sync.Mutex
	conn     *nats.Conn
	exchange *link.Exchange
	tasks    sync.WaitGroup
}

// get returns what sends requests, or why nothing can be sent just now.
// The connection lasts as long as ctx, which must be the same each time.
func (c *connection) get(ctx context.Context) (*link.Exchange, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := context.Cause(ctx)
	if err == nil && c.conn == nil {
		err = c.start(ctx)
	}
	if err == nil && !c.conn.IsConnected() {
		err = cmp.Or(c.conn.LastError(), nats.ErrNoServers)
	}
	return c.exchange, err
}

func (c *connection) start(ctx context.Context) error {
	conn, stop, err := c.open()
	if err != nil {
		return err
	}
	exchange, drops := link.NewExchange(conn), conn.StatusChanged(nats.RECONNECTING, nats.CLOSED)
	c.conn, c.exchange = conn, exchange
	c.tasks.Go(func() {
		defer stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-drops:
				exchange.Interrupt()
			}
		}
	})
	return nil
}

// awaitClose is for once the context of get has ended.
func (c *connection) awaitClose() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tasks.Wait()
}
