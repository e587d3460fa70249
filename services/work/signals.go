package work

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/quota"
	"github.com/muster/muster/services/internal/txn"
)

// signals has the last of each target. Upkeep takes one to each monitor that has not had it.
type signals struct {
	lastSignal map[wire.Key]*wire.Signal
	signalled  quota.Load
	// watching has the items whose monitors watch each target.
	watching map[string]map[wire.ItemID]struct{}
}

func signalKey(target string) wire.Key {
	digest := sha256.Sum256([]byte(target))
	return wire.KindSignal.Key(hex.EncodeToString(digest[:16]))
}

func signalBytes(signal *wire.Signal) int { return len(signal.Target) + len(signal.Observation) }

// signalOf returns a target's last signal, or nil.
func (s *signals) signalOf(target string) *wire.Signal {
	if len(s.lastSignal) == 0 {
		return nil
	}
	return s.lastSignal[signalKey(target)]
}

func (b *backlog) applySignal(c ledger.Change) {
	signal := ledger.Is[wire.Signal](c.State)
	if old := b.lastSignal[c.Key]; old != nil {
		b.signalled.Add(old.Agent, -1, -signalBytes(old))
	}
	b.lastSignal = upsert(b.lastSignal, c.Key, signal, !c.Removed)
	if !c.Removed {
		b.signalled.Add(signal.Agent, 1, signalBytes(signal))
		b.touchInOrder(slices.Collect(maps.Keys(b.watching[signal.Target])))
	}
	b.core.Touch(c.Key)
}

func (b *backlog) signal(tx *txn.Tx, spec wire.SignalSpec) (wire.SignalReply, error) {
	key, signal := signalKey(spec.Target), &wire.Signal{SignalSpec: spec, Agent: actor(tx), At: tx.Now}
	more, bytes := 1, signalBytes(signal)
	if old := b.lastSignal[key]; old != nil {
		more, bytes = 0, bytes-signalBytes(old)
		if !signal.At.After(old.At) { // Monitors tell one from the next by its time.
			signal.At = old.At.Add(time.Microsecond)
		}
	}
	err := cmp.Or(b.checkUpgraded(), b.signalled.Room(b.core.Settings(), wire.QuotaRecords, signal.Agent, more, bytes))
	if err != nil {
		return wire.SignalReply{}, err
	}
	reply := wire.SignalReply{Signal: *signal, Monitors: len(b.watching[spec.Target])}
	return reply, tx.Commit(ledger.Change{Type: wire.FactSignalSent, Key: key, State: ledger.Of(signal)})
}

func (b *backlog) tendSignal(tx *txn.Tx, key wire.Key) (next time.Time, _ error) {
	signal := b.lastSignal[key]
	if signal == nil {
		return next, nil
	}
	if until := signal.At.Add(wire.SignalKept); tx.Now.Before(until) {
		return until, nil
	}
	if !b.upgraded() {
		return tx.Now.Add(time.Hour), nil
	}
	return next, tx.Commit(ledger.Change{
		Type: wire.FactSignalForgotten, Key: key, State: ledger.Of(signal), Removed: true,
	})
}
