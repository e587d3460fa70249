package mesh

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh/access"
)

// secure gives an embedded server its certificate, if there is one.
func secure(options *server.Options, files muster.Access) (err error) {
	if files.TLSFirst {
		return wire.Errorf(wire.CodeInvalid, "TLS first is for reaching another NATS; the embedded one greets first")
	}
	if files.Cert == "" && files.Key == "" && files.CA == "" {
		return nil
	}
	if files.Cert == "" || files.Key == "" {
		return wire.Errorf(wire.CodeInvalid, "TLS needs both the server's certificate and its key")
	}
	options.TLS, options.TLSVerify, options.TLSTimeout = true, files.CA != "", 5
	options.TLSConfig, err = server.GenTLSConfig(&server.TLSConfigOpts{
		CertFile: files.Cert, KeyFile: files.Key, CaFile: files.CA, Verify: options.TLSVerify,
	})
	if err != nil {
		return wire.Errorf(wire.CodeInvalid, "read the TLS files: %v", err)
	}
	return nil
}

// guard turns authentication on if that is asked for, or ever was. The resolver is nil if it is off.
func (e *embedded) guard(options *server.Options, config Config) (*access.Resolver, error) {
	open := access.Open
	if config.Auth {
		open = access.Create
	}
	keys, err := open(config.Data)
	if errors.Is(err, access.ErrNoKeys) {
		return nil, access.Unguard(config.Data)
	}
	if err != nil {
		return nil, err
	}
	token, seed, err := keys.Lend(access.User{Fleet: config.Fleet, Kind: access.Service})
	if err != nil {
		return nil, err
	}
	e.keys, e.admission = keys, []nats.Option{nats.UserJWTAndSeed(token, string(seed))}
	return keys.Guard(options)
}

// admit finishes the admission of this process, and of whoever the resolver lets in, to a server that has started.
func (e *embedded) admit(resolver *access.Resolver, config Config) error {
	// It cannot freeze without us, so it need not be pinged often.
	e.admission = append(e.admission, nats.InProcessServer(e), nats.PingInterval(nats.DefaultPingInterval),
		serviceInbox(config.Fleet))
	if resolver == nil {
		return nil
	}
	account, err := resolver.Account(config.Fleet)
	if err == nil {
		_, err = e.LookupAccount(account) // This recovers its streams, which a connection could not wait for.
	}
	if err != nil {
		return fmt.Errorf("open the fleet's account: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() { resolver.Watch(ctx, e, config.Log) })
	e.unwatch = func() { cancel(); watching.Wait() }
	return nil
}
