package mesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// vault is a fleet's store, opened without any service: to back it up, check it or replace it.
type vault struct {
	config Config
	store  ledger.Store
	server *embedded // Nil on an existing NATS.
	anchor *anchor
	// anchorErr is set if the head file cannot be read, which only a backup cannot do without.
	anchorErr error
}

// openVault fails at once if NATS is not there. A data directory is opened under
// its lock by a server that does not listen, and is made only if create is set.
func openVault(config Config, create bool) (*vault, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	v, options := &vault{config: config, anchor: anchorOf(config)}, link.Options("muster-storage")
	if config.Data != "" {
		if _, err := os.Stat(filepath.Join(config.Data, "lock")); err != nil && !create && !v.hasData() {
			return nil, fmt.Errorf("%s is not a data directory of `muster up`: %w", config.Data, err)
		}
		config.Listen = ""
		if v.server, err = startEmbedded(config); err != nil {
			return nil, err
		}
		v.anchorErr, options = v.anchor.load(), append(options, nats.InProcessServer(v.server))
	} else if config.Creds != "" {
		options = append(options, nats.UserCredentials(config.Creds))
	}
	conn, err := nats.Connect(config.Server, options...)
	if errors.Is(err, nats.ErrNoServers) {
		err = wire.Errorf(wire.CodeUnavailable, "cannot reach a NATS server (%v); for a stopped `muster up`, give --data", err)
	}
	if err != nil {
		v.close()
		return nil, err
	}
	v.store = ledger.NewStore(conn, config.Fleet, cmp.Or(config.Replicas, 1))
	return v, nil
}

// hasData recognises a directory that was copied without its lock.
func (v *vault) hasData() bool {
	_, noHead := os.Stat(v.anchor.path)
	_, noStore := os.Stat(filepath.Join(v.config.Data, "jetstream"))
	return noHead == nil || noStore == nil
}

func (v *vault) close() {
	if v.store.Conn != nil {
		v.store.Conn.Close()
	}
	if v.server != nil {
		v.server.stop()
	}
}

// load reads the fleet through at least frame seq. It outlasts an election or a trim, and no more.
func (v *vault) load(ctx context.Context, seq uint64) (*ledger.State, error) {
	if v.anchorErr != nil {
		return nil, v.anchorErr
	}
	for delays, giveUp := link.Backoff(500*time.Millisecond), time.Now().Add(15*time.Second); ; {
		state, err := v.store.Settle(ctx, v.anchor.saved, v.config.Log)
		if err == nil && state.Seq < seq {
			err = fmt.Errorf("JetStream has shown only %d frames of %d", state.Seq, seq)
		}
		if errors.Is(err, ledger.ErrNoFleet) {
			return nil, fmt.Errorf("fleet %q: %w; check --fleet, and --data or --server", v.config.Fleet, err)
		}
		_, damaged := errors.AsType[*ledger.Damage](err)
		if err == nil || damaged {
			return state, err
		}
		if errors.Is(err, jetstream.ErrJetStreamNotEnabled) || time.Now().After(giveUp) || !link.Sleep(ctx, delays.NextBackOff()) {
			return nil, fmt.Errorf("read the ledger, which needs JetStream to be enabled and have a leader: %w", err)
		}
	}
}

// ask sends an empty request to one of the fleet's endpoints.
func ask[Reply any](ctx context.Context, v *vault, endpoint wire.Endpoint) (Reply, error) {
	return link.Ask[Reply](ctx, v.store.Conn, endpoint.Subject(v.config.Fleet, ""), nil, 2*time.Second)
}
