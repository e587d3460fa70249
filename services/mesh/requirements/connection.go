package requirements

import (
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// OfConnection judges what any credentials can see: the version, and the limits of one connection.
// The connection must be able to hear replies, and nothing else may be subscribing on it meanwhile.
func OfConnection(conn *nats.Conn) Misses {
	if !conn.IsConnected() {
		return nil
	}
	misses := OfVersion(conn.ConnectedServerName(), conn.ConnectedServerVersion())
	if !allowsSubscriptions(conn, LeastSubscriptions) {
		misses = append(misses, Miss{
			Name:   Subscriptions,
			Detail: fmt.Sprintf("a connection may not have %d subscriptions, as a copy needs", LeastSubscriptions),
			Mend:   "raise that limit of the server, the account or the user",
		})
	}
	// An account's limit is sent after the greeting, so it is read after a round trip.
	if payload := conn.MaxPayload(); payload < LeastPayload {
		misses = append(misses, Miss{
			Name:   Payload,
			Detail: fmt.Sprintf("a message may have %s, and a fleet needs %s", Size(payload), Size(LeastPayload)),
			Mend:   "raise that limit of the server, the account or the user",
		})
	}
	return misses
}

// allowsSubscriptions finds out by trying, since NATS tells no client that limit.
func allowsSubscriptions(conn *nats.Conn, wanted int) bool {
	defer conn.SetErrorHandler(conn.ErrorHandler())
	conn.SetErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}) // Each refusal would be logged.
	unread := make(chan *nats.Msg)
	for range wanted - conn.NumSubscriptions() {
		subscription, err := conn.ChanSubscribe(conn.NewInbox(), unread)
		if err != nil {
			break
		}
		defer subscription.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	}
	_ = conn.FlushTimeout(2 * time.Second) // A server that does not answer has refused nothing.
	return !errors.Is(conn.LastError(), nats.ErrMaxSubscriptionsExceeded)
}

// LacksJetStream reports whether err says that JetStream is not enabled, rather than away.
func LacksJetStream(err error) bool {
	return errors.Is(err, jetstream.ErrJetStreamNotEnabled) ||
		errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)
}

// NoJetStream says whether it is the server or the account that lacks it.
func NoJetStream(conn *nats.Conn) Miss {
	if enabled, _ := conn.ConnectedServerJetStream(); !enabled {
		return Miss{
			Name: JetStream, Detail: "the server has no JetStream",
			Mend: "give it a jetstream block, as deploy/nats/nats.conf does",
		}
	}
	return Miss{
		Name: JetStream, Detail: "this user's account has no JetStream",
		Mend: "set `jetstream: enabled` in the account, or use a user of another",
	}
}

// OfRefusal returns the limit for which a connection was refused, if it was for one.
func OfRefusal(err error) (miss Miss, found bool) {
	var whose string
	switch {
	case errors.Is(err, nats.ErrMaxAccountConnectionsExceeded):
		whose = "account"
	case errors.Is(err, nats.ErrMaxConnectionsExceeded), errors.Is(err, errServerFull):
		whose = "server"
	default:
		return Miss{}, false
	}
	return Miss{
		Name:   Connections,
		Detail: fmt.Sprintf("the %s's connections are used up", whose),
		Mend: fmt.Sprintf("close some or raise that limit; a copy takes %d, and a console, agent or command 1",
			CopyConnections),
	}, true
}

// errServerFull matches that refusal when it comes during the handshake, which nats.go compares by its text.
var errServerFull = errors.New("nats: " + nats.MAX_CONNECTIONS_ERR)
