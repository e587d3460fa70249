package link

import (
	"context"

	"github.com/nats-io/nats.go"
)

// Listen is ChanSubscribe with a bound in bytes too, which NATS gives no channel. What
// does not fit is dropped. The subscription ends when ctx does, and the channel is never closed.
func Listen(ctx context.Context, conn *nats.Conn, subject string, count, bytes int) (<-chan *nats.Msg, error) {
	messages := make(chan *nats.Msg)
	subscription, err := conn.Subscribe(subject, func(msg *nats.Msg) {
		select {
		case messages <- msg:
		case <-ctx.Done():
		}
	})
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() }) // It fails only on a closed connection.
	return messages, subscription.SetPendingLimits(count, bytes)
}
