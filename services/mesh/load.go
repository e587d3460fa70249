package mesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/mesh/requirements"
)

// load waits for NATS and for the fleet, which it creates if it hosts leases, and reads the ledger.
func (m *Mesh) load(known ledger.Position) (*ledger.Mirror, error) {
	store := ledger.NewStore(m.conn, m.config.Fleet, cmp.Or(m.config.Replicas, 1))
	store.Spill = m.config.spill()
	var said string
	var warned bool
	sound := time.Now() // When the ledger last did not look damaged.
	for delays := link.Backoff(500 * time.Millisecond); ; {
		state, waiting, err := m.tryLoad(&store, known)
		warned = warned || m.warnOfMisses(store, err)
		if err == nil {
			if m.server == nil { // Only now is the connection sure to stay where it is for long enough to tell.
				m.fewSubscriptions.Store(requirements.OfConnection(m.conn).Has(requirements.Subscriptions))
			}
			m.config.Log.Debug("read the ledger", "life", state.Life, "facts", state.N)
			return ledger.NewMirror(store, state, m.config.Log), m.head.save(state.Position)
		}
		if _, bad := errors.AsType[*ledger.Damage](err); !bad {
			sound = time.Now()
		} else if time.Since(sound) < store.DamageGrace() {
			waiting = "the cluster to agree on the ledger"
		}
		if waiting == "" {
			return nil, err
		}
		if waiting != said && m.ctx.Err() == nil {
			said = waiting
			m.config.Log.Info("waiting for "+waiting, "cause", err)
		}
		if !link.Sleep(m.ctx, delays.NextBackOff()) {
			return nil, context.Cause(m.ctx)
		}
	}
}

// tryLoad says what it is waiting for if a failure may pass.
func (m *Mesh) tryLoad(store *ledger.Store, known ledger.Position) (state *ledger.State, waiting string, err error) {
	if err := m.unconnected(); err != nil {
		return nil, waitingToConnect(err), err
	}
	if err := link.Probe(m.conn, role.Pulse.Subject(m.config.Fleet, "")); errors.Is(err, nats.ErrPermissionViolation) {
		return nil, "", fmt.Errorf("this needs a service's credentials: %w", err)
	}
	m.mu.Lock()
	writes := m.wanted[wire.ServiceLeases]
	m.mu.Unlock()
	state, err = store.Load(m.ctx, known, m.config.Log)
	if errors.Is(err, ledger.ErrNoFleet) && !writes {
		return nil, "leases to create the fleet", err
	}
	if errors.Is(err, ledger.ErrNoFleet) {
		// If another copy is first, we load its life, whatever we were told: an older server says that it is full.
		creating := m.createFleet(*store)
		state, err = store.Load(m.ctx, known, m.config.Log)
		if creating != nil && errors.Is(err, ledger.ErrNoFleet) {
			err = creating
		}
	}
	if err == nil {
		err = store.Replicate(m.ctx, m.config.Replicas, writes)
	}
	if err == nil {
		err = m.giveLifeSubject(store)
	}
	const notClustered = 10074
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == notClustered {
		return nil, "", fmt.Errorf("%d replicas need a NATS cluster of as many servers: %w", m.config.Replicas, err)
	}
	if refusal := refusedByNATS(err); refusal != nil {
		return nil, "", refusal
	}
	if _, bad := errors.AsType[*ledger.Damage](err); bad || errors.Is(err, ledger.ErrElsewhere) {
		return nil, "", m.blameVersion(err)
	}
	return state, "JetStream, which must be enabled and have a leader", err
}

func (m *Mesh) giveLifeSubject(store *ledger.Store) error {
	refused, err := store.TakeLifeSubject(m.ctx)
	if refused != nil {
		m.config.Log.Warn("cannot give the ledger a subject of its own; the next start tries again", "cause", refused)
	}
	return err
}

// checkSettings warns if the fleet has other settings than were asked for. It
// reports false if the fleet has none yet.
func (m *Mesh) checkSettings(mirror *ledger.Mirror) bool {
	var settings wire.Settings
	mirror.Read(func(s *ledger.State) { settings = s.Settings() })
	if settings == (wire.Settings{}) {
		return false
	}
	if settings.With(m.config.Settings) != settings {
		m.config.Log.Warn(
			"the fleet keeps the settings that it already had, not those given; change them with: muster settings",
			"interval", settings.Interval.Duration(), "missed-beats", settings.MissedBeats, "alarm-dedupe",
			settings.AlarmDedupe.Duration())
	}
	return true
}
