package muster

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire/link"
)

// Access is what a secured NATS server may need besides a credentials file. Each field may be empty.
type Access struct {
	// CA is a file with the authority that signed the server's certificate, in place of the system's.
	CA string
	// Cert and Key are the files of the client's certificate.
	Cert, Key string
	// InboxPrefix starts the subjects of replies. It defaults to the one that a credentials
	// file allows, so it is needed only where a server's own configuration confines a user.
	InboxPrefix string
	// TLSFirst starts TLS before the server's greeting, for a server with handshake_first.
	TLSFirst bool
	// User and Password, Token, or NKey, which is the file of a seed, say who the client is,
	// unless a credentials file or the server's URL does.
	User, Password, Token, NKey string
}

// OrEnvironment fills in what is empty from $NATS_CA, $NATS_CERT, $NATS_KEY and
// $MUSTER_INBOX_PREFIX, as [Connect] does.
func (a Access) OrEnvironment() Access {
	a.CA = cmp.Or(a.CA, os.Getenv("NATS_CA"))
	a.Cert, a.Key = cmp.Or(a.Cert, os.Getenv("NATS_CERT")), cmp.Or(a.Key, os.Getenv("NATS_KEY"))
	a.InboxPrefix = cmp.Or(a.InboxPrefix, os.Getenv("MUSTER_INBOX_PREFIX"))
	return a
}

// refusedEntry is [ErrDenied] for the credentials themselves.
type refusedEntry struct{ cause error }

func (e refusedEntry) Error() string {
	return fmt.Sprintf(
		"permission denied: the credentials are missing, wrong, expired or revoked (%v); "+
			"check any context, user, token or NKey, or set --creds or NATS_CREDS to a file from: muster creds issue",
		e.cause)
}

func (e refusedEntry) Unwrap() []error { return []error{ErrDenied, e.cause} }

func dial(ctx context.Context, config Config) (*nats.Conn, error) {
	if config.Conn != nil {
		return config.Conn, nil
	}
	target, err := link.Resolve(
		link.Target{Server: config.Server, Creds: config.Creds, Access: link.Access(config.Access)}, config.Context)
	if err != nil {
		return nil, err
	}
	if without := target.WithoutLogin(); without != target.Access && link.Identifies(config.Options) {
		target.Access = without
	}
	admitted, err := target.Options(target.Server, target.Creds)
	if err != nil {
		return nil, err
	}
	quiet := nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}) // By default they are printed.
	conn, err := link.Dial(ctx, target.Server,
		slices.Concat(link.Options("muster-client"), admitted, []nats.Option{quiet}, config.Options))
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, fmt.Errorf(
			"the server's certificate is not trusted; name its authority with --tls-ca or NATS_CA: %w", err)
	}
	switch {
	case link.Refused(err):
		return nil, refusedEntry{err}
	case err != nil:
		return nil, unanswered{what: "cannot reach a NATS server", cause: err}
	}
	return conn, nil
}

// shutOut ends the client if its connection closed because the server no longer accepts it.
func (c *Client) shutOut() {
	if err := c.conn.LastError(); link.Refused(err) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.stop(refusedEntry{err})
	}
}

// heedDenials passes the server's refusals to the requests that they are about.
func (c *Client) heedDenials() {
	if !c.conn.AuthRequired() {
		return
	}
	theirs := c.conn.ErrorHandler()
	c.conn.SetErrorHandler(func(conn *nats.Conn, subscription *nats.Subscription, err error) {
		if denial := link.Denied(err); denial != nil {
			c.exchange.Deny(denial)
		}
		if theirs != nil {
			theirs(conn, subscription, err)
		}
	})
}
