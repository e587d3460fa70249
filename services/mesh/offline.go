package mesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/audit"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/mesh/requirements"
)

// offlineStore is a fleet's store, opened without any service: to back it up, check it or replace it.
type offlineStore struct {
	config Config
	store  ledger.Store
	server *embedded // Nil on an existing NATS.
	head   *headFile
	// headErr is set if the head file cannot be read, which only a backup cannot do without.
	headErr error
}

// purpose is what a store is opened for.
type purpose int

const (
	toRead purpose = iota
	toRepair
	toRestore
)

// openOffline fails at once if NATS is not there. A data directory is opened under
// its lock by a server that does not listen, and is made only for a restore.
func openOffline(config Config, to purpose) (*offlineStore, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	v := &offlineStore{config: config, head: headFileOf(config)}
	if config.Data != "" {
		if _, err := os.Stat(filepath.Join(config.Data, "lock")); err != nil && to != toRestore && !v.hasData() {
			return nil, fmt.Errorf("%s is not a data directory of `muster up`: %w", config.Data, err)
		}
		config.Listen, config.Access = "", muster.Access{}
		v.server, err = startEmbedded(config)
		if err != nil {
			return nil, err
		}
		v.headErr = v.head.load()
	}
	conn, err := v.connect(config, to)
	if errors.Is(err, nats.ErrNoServers) {
		err = wire.Errorf(wire.CodeUnavailable,
			"cannot reach a NATS server (%v); for a stopped `muster up`, give --data", err)
	}
	if err != nil {
		v.close()
		return nil, err
	}
	v.store = ledger.NewStore(conn, config.Fleet, cmp.Or(config.Replicas, 1))
	v.store.Spill = config.spill()
	return v, nil
}

// connect refuses credentials that do not reach far enough, which would otherwise only time out, perhaps halfway.
func (v *offlineStore) connect(config Config, to purpose) (*nats.Conn, error) {
	admitted, err := admission(config, v.server)
	if err != nil {
		return nil, err
	}
	options, needs, whose := append(link.Options("muster-storage"),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})), role.Barrier, "an operator's"
	if to != toRead {
		options, needs, whose = append(options, serviceInbox(config.Fleet)), role.Pulse, "a service's"
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	conn, err := link.Dial(ctx, config.Server, slices.Concat(options, admitted))
	if err != nil {
		return nil, err
	}
	if misses := requirements.OfVersion(conn.ConnectedServerName(), conn.ConnectedServerVersion()); misses != nil {
		conn.Close()
		return nil, misses
	}
	if err := link.Probe(conn, needs.Subject(config.Fleet, "")); err != nil {
		conn.Close()
		return nil, fmt.Errorf("this needs %s credentials: %w", whose, err)
	}
	return conn, nil
}

// hasData recognises a directory that was copied without its lock.
func (v *offlineStore) hasData() bool {
	_, noHead := os.Stat(v.head.path)
	_, noStore := os.Stat(filepath.Join(v.config.Data, "jetstream"))
	return noHead == nil || noStore == nil
}

func (v *offlineStore) close() {
	if v.store.Conn != nil {
		v.store.Conn.Close()
	}
	if v.server != nil {
		v.server.stop()
	}
}

// load reads the fleet through at least frame seq.
func (v *offlineStore) load(ctx context.Context, seq uint64) (state *ledger.State, err error) {
	if v.headErr != nil {
		return nil, v.headErr
	}
	err = v.outlast(ctx, func() error {
		state, err = v.store.Settle(ctx, v.head.saved, v.config.Log)
		if err == nil && state.Seq < seq {
			return fmt.Errorf("JetStream has shown only %d frames of %d", state.Seq, seq)
		}
		return err
	})
	if errors.Is(err, ledger.ErrNoFleet) {
		return nil, fmt.Errorf("fleet %q: %w; check --fleet, and --data or --server", v.config.Fleet, err)
	}
	return state, err
}

// outlast repeats a read of the store through an election or a trim, and no
// longer. In a cluster it also tries the other servers, since ours may be cut off.
func (v *offlineStore) outlast(ctx context.Context, read func() error) error {
	mover, giveUp := link.NewMover(v.store.Conn, 0), time.Now().Add(15*time.Second+v.store.DamageGrace())
	for delays := link.Backoff(500 * time.Millisecond); ; {
		began := time.Now()
		err := read()
		_, damaged := errors.AsType[*ledger.Damage](err)
		if err == nil || damaged || errors.Is(err, ledger.ErrNoFleet) || errors.Is(err, audit.ErrEmpty) {
			return err
		}
		if requirements.LacksJetStream(err) {
			return requirements.Misses{requirements.NoJetStream(v.store.Conn)}
		}
		if time.Now().Before(giveUp) {
			mover.Failed(probeLedger, began)
		}
		if time.Now().After(giveUp) || !link.Sleep(ctx, delays.NextBackOff()) {
			return fmt.Errorf("read the ledger, which needs JetStream to be enabled and have a leader: %w", err)
		}
	}
}

// ask sends an empty request to one of the fleet's endpoints.
func ask[Reply any](ctx context.Context, v *offlineStore, endpoint wire.Endpoint) (Reply, error) {
	return link.Ask[Reply](ctx, v.store.Conn, endpoint.Subject(v.config.Fleet, ""), nil, 2*time.Second)
}
