package mesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/account"
	"github.com/muster/muster/pkg/ledger/restore"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/mesh/requirements"
)

// limitsPatience is how long JetStream has to tell an account's limits.
const limitsPatience = 2 * time.Second

// checkNATS believes a want of room only if it lasts. A stream that another
// copy is creating is counted by the account before it can be seen to be the fleet's.
func checkNATS(ctx context.Context, store ledger.Store) (requirements.Misses, error) {
	grace := time.Second / 2
	if store.Conn.ConnectedClusterName() != "" {
		grace = 5 * time.Second
	}
	for believeAt := time.Now().Add(grace); ; {
		wait, cancel := context.WithTimeout(ctx, limitsPatience)
		misses, err := requirements.Check(wait, store)
		cancel()
		crowded := misses.Has(requirements.Disk) || misses.Has(requirements.StreamBytes) ||
			misses.Has(requirements.Streams)
		if !crowded || time.Now().After(believeAt) || !link.Sleep(ctx, 250*time.Millisecond) {
			return misses, err
		}
	}
}

// waitingToConnect says what a copy waits for, given why it is not connected.
func waitingToConnect(cause error) string {
	if miss, full := requirements.OfRefusal(cause); full {
		return fmt.Sprintf("a free connection (%s)", miss)
	}
	return "a NATS server"
}

// createFleet makes the ledger, unless NATS lacks anything that a fleet needs.
func (m *Mesh) createFleet(store ledger.Store) error {
	misses, err := checkNATS(m.ctx, store)
	if misses != nil {
		return misses
	}
	if err != nil {
		return err
	}
	return store.Create(m.ctx, wire.Life(uuid.NewString()), false)
}

// refusedByNATS returns err, explained, if it is a limit that waiting will not mend, and otherwise nil.
func refusedByNATS(err error) error {
	if _, missed := errors.AsType[requirements.Misses](err); missed {
		return err
	}
	if account.Refused(err) {
		return fmt.Errorf("JetStream has no place for the ledger; check its limits and its other streams: %w", err)
	}
	return nil
}

// blameVersion returns damage, unless the server is too old to be believed about that.
func (m *Mesh) blameVersion(damage error) error {
	misses := requirements.OfVersion(m.conn.ConnectedServerName(), m.conn.ConnectedServerVersion())
	if misses != nil && m.conn.IsConnected() {
		return misses
	}
	return damage
}

// warnOfMisses logs what NATS lacks, given how an attempt to load the fleet ended. It
// reports false if that attempt did not reach JetStream, so that there is nothing to say yet.
func (m *Mesh) warnOfMisses(store ledger.Store, loading error) bool {
	if m.server != nil || refusedByNATS(loading) != nil {
		return true
	}
	_, answered := errors.AsType[*jetstream.APIError](loading)
	_, damaged := errors.AsType[*ledger.Damage](loading)
	old := account.Older(m.conn.ConnectedServerVersion(), requirements.OldestServer)
	reached := loading == nil || answered || damaged || old || errors.Is(loading, nats.ErrNoResponders)
	if !reached || m.unconnected() != nil {
		return false
	}
	misses, _ := checkNATS(m.ctx, store) // A fleet that exists does not wait for this.
	for _, miss := range misses {
		m.config.Log.Warn("NATS lacks what a fleet needs",
			"requirement", miss.Name, "found", miss.Detail, "mend", miss.Mend)
	}
	return true
}

// makeRoom chooses the size of the life's ledger, which is that of the one that it replaces if there is one.
// It refuses a life that NATS could not hold, before anything is removed to make way for it.
func (v *offlineStore) makeRoom(ctx context.Context, life *restore.Life, replacing bool) error {
	old, err := v.store.Info(ctx)
	if err == nil {
		replacing, v.store.MaxBytes = true, old.Config.MaxBytes
	} else if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	misses, err := checkNATS(ctx, v.store)
	// A fleet that is there already may be replaced wherever it may be served.
	if misses != nil && (!replacing || misses.Has(requirements.Tier)) {
		return misses
	}
	if err != nil {
		return err
	}
	limits, err := v.store.Account().Limits(ctx)
	if err != nil {
		return err
	}
	if v.store.MaxBytes < 0 && limits.MaxBytesRequired {
		v.store.MaxBytes = 0
	}
	var size int64
	for _, frame := range life.Frames {
		bytes := ledger.Size(frame.Entries)
		if bytes > v.store.FrameBytes() {
			return fmt.Errorf("a fact of %s does not fit in a message; raise NATS's max_payload", units.Size(bytes))
		}
		size += int64(bytes)
	}
	room := limits.Disk.Total
	if maxBytes := cmp.Or(v.store.MaxBytes, limits.NewLedgerBytes()); maxBytes > 0 {
		room = ledger.HistoryIn(maxBytes)
	}
	if size > room {
		return fmt.Errorf("the fleet takes %s, and a ledger here holds %s, so nothing was changed; "+
			"raise the account's max_file, or the max_bytes of the ledger that it has",
			requirements.Size(size), requirements.Size(room))
	}
	return nil
}
