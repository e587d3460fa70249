package rig

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// AskOnce sends one raw request, with no retry and no beat. The agent is empty for a query or an order.
func AskOnce[Reply, Request any](f *Fleet, agent wire.Agent, to wire.Endpoint, request Request) (Reply, error) {
	f.T.Helper()
	return link.Ask[Reply](f.T.Context(), f.Conn, to.Subject(f.Fleet(), agent), Encode(f.T, request), Patience)
}

// Ask is [AskOnce], repeated for as long as no service is there to answer or refuse it.
func Ask[Reply, Request any](f *Fleet, agent wire.Agent, to wire.Endpoint, request Request) (Reply, error) {
	f.T.Helper()
	return Resend[Reply](f.T, f.Conn, to.Subject(f.Fleet(), agent), Encode(f.T, request), Patience)
}

// Resend sends the same bytes until they are answered or refused, and gives each try that long.
func Resend[Reply any](
	t testing.TB, conn *nats.Conn, subject string, body []byte, timeout time.Duration,
) (reply Reply, err error) {
	t.Helper()
	Eventually(t, subject+" is answered", func() error {
		reply, err = link.Ask[Reply](t.Context(), conn, subject, body, timeout)
		if link.Final(err) {
			return nil
		}
		return err
	})
	return reply, err
}

// Post sends a request without waiting, and collects every reply to it.
func Post(t testing.TB, conn *nats.Conn, subject string, body []byte) *nats.Subscription {
	t.Helper()
	replies := Must(conn.SubscribeSync(conn.NewInbox()))(t)
	Check(t, conn.PublishRequest(subject, replies.Subject, body))
	Check(t, conn.FlushTimeout(Patience))
	return replies
}

// Overhear collects what is published on a subject from now on.
func Overhear(t testing.TB, conn *nats.Conn, subject string) *nats.Subscription {
	t.Helper()
	subscription := Must(conn.SubscribeSync(subject))(t)
	Check(t, conn.FlushTimeout(Patience))
	return subscription
}

// Next waits for the next message that [Post] or [Overhear] collects.
func Next(t testing.TB, subscription *nats.Subscription) *nats.Msg {
	t.Helper()
	return Must(subscription.NextMsg(Patience))(t)
}
