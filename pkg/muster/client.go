package muster

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// Config says which fleet to connect to. Its zero value uses the environment,
// and then a mesh on this machine.
type Config struct {
	// Server is a NATS URL, or several with commas. It defaults to $NATS_URL.
	Server string
	// Creds is the path of a NATS credentials file. It defaults to $NATS_CREDS.
	Creds string
	// Access is for TLS, for other credentials, and for a server whose permissions confine replies. If nothing
	// else gives a credential, $NATS_USER and $NATS_PASSWORD, $NATS_TOKEN or $NATS_NKEY does.
	Access Access
	// Fleet defaults to $MUSTER_FLEET, then "default".
	Fleet wire.Fleet
	// Options are applied to the NATS connection after the SDK's own.
	Options []nats.Option
	// Conn is a connection to use in place of all the others but Fleet. The client takes it over, and closes it.
	Conn *nats.Conn
	// Context names a context of the nats command, which fills in Server, Creds and Access before the environment
	// does. Without it, the one that $MUSTER_CONTEXT names fills in what the environment leaves.
	Context string
}

// Client is a connection to one fleet.
type Client struct {
	conn  *nats.Conn
	fleet wire.Fleet
	ctx   context.Context
	stop  context.CancelCauseFunc
	tasks sync.WaitGroup

	exchange *link.Exchange
	mover    *link.Mover
	polls    polls

	mu       sync.Mutex
	sessions map[*Session]struct{}
}

// Connect reaches a NATS server, or fails at once with [ErrUnavailable] or [ErrDenied].
// A server that is only slow is given until the deadline of ctx, or with none a second.
// After that the client reconnects by itself, for as long as its credentials are accepted.
// In a cluster it also leaves a server through which the mesh does not answer.
func Connect(ctx context.Context, config Config) (*Client, error) {
	fleet, err := wire.ParseFleet(cmp.Or(string(config.Fleet), os.Getenv("MUSTER_FLEET"), string(wire.DefaultFleet)))
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	conn, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}
	c := &Client{
		conn: conn, fleet: fleet, mover: link.NewMover(conn, moveAfter),
		sessions: map[*Session]struct{}{}, exchange: link.NewExchange(conn),
	}
	c.ctx, c.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	c.heedDenials()
	if config.Conn != nil {
		c.exchange.OutlastDrain()
	}
	changes := conn.StatusChanged(nats.RECONNECTING, nats.CONNECTED, nats.CLOSED)
	c.tasks.Go(func() { c.observe(changes) })
	return c, nil
}

// Fleet returns the fleet's name.
func (c *Client) Fleet() wire.Fleet { return c.fleet }

// Close disconnects, and ends every context that the client gave out. It signs
// nothing out: a session that was not closed first is abandoned after its grace.
func (c *Client) Close() {
	c.mu.Lock()
	c.stop(ErrClosed)
	c.mu.Unlock()
	c.conn.Close()
	c.tasks.Wait()
}

// spawn runs task in the background, unless the client is closed. The task must
// return once the client's context ends.
func (c *Client) spawn(task func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() == nil {
		c.tasks.Go(task)
	}
}

// observe reacts to what no request would reveal in time: a connection that drops
// or is back, and a suspend, during which timers stand still while the wall clock runs on.
func (c *Client) observe(changes <-chan nats.Status) {
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	for last := time.Now(); ; {
		select {
		case <-c.ctx.Done():
			return
		case status := <-changes:
			if status == nats.CONNECTED {
				c.retryBeats()
				continue
			}
			if status == nats.CLOSED {
				c.shutOut()
			}
			c.exchange.Interrupt()
		case <-ticker.C:
			now := time.Now()
			c.noticeJump(now.Sub(last), now.Round(0).Sub(last.Round(0)))
			last = now
		}
	}
}

// noticeJump makes every session beat at once if the two clocks disagree on how long a tick took.
func (c *Client) noticeJump(monotonic, wall time.Duration) {
	if (wall - monotonic).Abs() < 100*time.Millisecond {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for session := range c.sessions {
		session.beatNow()
	}
}

// retryBeats cuts short the wait of each session whose last beat went unanswered, since it may have little trust left.
func (c *Client) retryBeats() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for session := range c.sessions {
		if session.unanswered.Load() {
			session.beatNow()
		}
	}
}

const (
	// moveAfter is how long an endpoint may go unserved before another server of a cluster is tried.
	moveAfter = 500 * time.Millisecond
	// A probe ends before the attempt that it began in.
	probeAfter   = time.Second
	probeTimeout = 750 * time.Millisecond
)

// probe drops the connection unless the server answers a ping, so that the retry
// of a request that is going unanswered is not sent to a frozen server as well.
func (c *Client) probe() {
	if sent := time.Now(); errors.Is(c.conn.FlushTimeout(probeTimeout), nats.ErrTimeout) {
		c.mover.Leave(wire.Beat, sent)
	}
}
