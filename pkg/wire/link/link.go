package link

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/muster/muster/pkg/wire"
)

// Options makes a connection notice a dead server within seconds, never give
// up, and never replay old requests after a reconnect.
func Options(name string) []nats.Option {
	return []nats.Option{
		nats.Name(name),
		nats.PingInterval(time.Second),
		nats.MaxPingsOutstanding(2),
		nats.Timeout(time.Second),
		nats.FlusherTimeout(2 * time.Second),
		// A failed write drops what it carried, and only a reconnect sends subscriptions again.
		nats.ReconnectOnFlusherError(),
		nats.MaxReconnects(-1),
		nats.ReconnectBufSize(-1),
		nats.ReconnectWait(100 * time.Millisecond),
		nats.ReconnectJitter(100*time.Millisecond, 200*time.Millisecond),
	}
}

// Dial connects. While ctx has a deadline that is yet to come, it tries a slow server again.
func Dial(ctx context.Context, servers string, options []nats.Option) (*nats.Conn, error) {
	for {
		conn, err := nats.Connect(servers, options...)
		slow, _ := errors.AsType[net.Error](err)
		if _, bounded := ctx.Deadline(); slow == nil || !slow.Timeout() || !bounded || ctx.Err() != nil {
			return conn, err
		}
	}
}

// Backoff returns delays that grow from 10 ms to at most limit, without end.
func Backoff(limit time.Duration) backoff.BackOff {
	const jitter = 0.25
	return backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(10*time.Millisecond),
		backoff.WithMultiplier(2),
		backoff.WithRandomizationFactor(jitter),
		backoff.WithMaxInterval(time.Duration(float64(limit)/(1+jitter))),
		backoff.WithMaxElapsedTime(0),
	)
}

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return false
	case <-timer.C:
		return true
	}
}

// Ask sends one request, and returns what [Read] makes of its reply.
func Ask[Reply any](
	ctx context.Context, conn *nats.Conn, subject string, body []byte, timeout time.Duration,
) (reply Reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	msg, err := conn.RequestWithContext(ctx, subject, body)
	if err != nil {
		return reply, err
	}
	return Read[Reply](subject, msg)
}

// fromTheMesh spares a reply the search for repeated names, which is slow in the parts that a caller skips.
var fromTheMesh = jsontext.AllowDuplicateNames(true)

// Read decodes the reply to a request on that subject, unless Reply is struct{}. A refusal is a [*wire.Error].
func Read[Reply any](subject string, msg *nats.Msg) (Reply, error) {
	var reply Reply
	if msg.Header.Get(micro.ErrorCodeHeader) != "" {
		var refusal wire.Refusal
		if wire.Unmarshal(msg.Data, &refusal) != nil || refusal.Error == nil {
			return reply, wire.Errorf(wire.CodeUnavailable, "%s was refused with %q", subject,
				msg.Header.Get(micro.ErrorHeader))
		}
		if refusal.Error.Denied {
			return reply, denied{refusal.Error}
		}
		return reply, refusal.Error
	}
	if _, unread := any(&reply).(*struct{}); unread {
		return reply, nil
	}
	if err := json.Unmarshal(msg.Data, &reply, fromTheMesh); err != nil {
		return reply, fmt.Errorf("read the reply to %s: %w", subject, err)
	}
	return reply, nil
}

// denied is the mesh's refusal for want of authority, which also matches the server's.
type denied struct{ refusal *wire.Error }

func (e denied) Error() string   { return e.refusal.Error() }
func (e denied) Unwrap() []error { return []error{e.refusal, nats.ErrPermissionViolation} }

// Final reports whether err is an answer, which asking again would not change.
func Final(err error) bool {
	if code, ok := errors.AsType[wire.Code](err); ok {
		return code != wire.CodeUnavailable && code != wire.CodeOverloaded
	}
	return errors.Is(err, nats.ErrConnectionClosed) || errors.Is(err, nats.ErrMaxPayload) ||
		errors.Is(err, nats.ErrPermissionViolation)
}
