package ledger

import (
	"encoding/json"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// The mesh's own kinds of key.
const (
	KindBar        wire.Kind = "bar"        // [Bar]
	KindCheckpoint wire.Kind = "checkpoint" // [Checkpoint]
	KindTrim       wire.Kind = "trim"       // [Trim]
	KindRestore    wire.Kind = "restore"    // [Restore]
	KindRequest    wire.Kind = "request"    // Never live, and its state is empty.
)

// The keys that a fleet has at most one of.
const (
	KeySettings wire.Key = "settings/fleet"
	KeyTrim     wire.Key = "trim/ledger"
	KeyRestore  wire.Key = "restore/fleet"
)

// The mesh's own types of fact.
const (
	FactTreeBarred        wire.FactType = "tree.barred"
	FactTreeUnbarred      wire.FactType = "tree.unbarred"
	FactCheckpointTaken   wire.FactType = "checkpoint.taken"
	FactCheckpointDropped wire.FactType = "checkpoint.dropped"
	FactLedgerTrimmed     wire.FactType = "ledger.trimmed"
	FactFleetRestored     wire.FactType = "fleet.restored"
	FactFleetResumed      wire.FactType = "fleet.resumed"
	// FactRequestAnswered keeps the receipt of a request that succeeded without
	// changing anything, so that a late copy of it changes nothing either.
	FactRequestAnswered wire.FactType = "request.answered"
)

// Bar stands for a session that was killed with its tree: nothing may descend from it.
type Bar struct {
	wire.Ancestor
	At   time.Time `json:"at"`
	By   string    `json:"by,omitzero"`
	Note string    `json:"note,omitzero"`
}

// Checkpoint vouches for an object that holds the state after frame Seq.
type Checkpoint struct {
	Object string `json:"object"`
	Seq    uint64 `json:"seq"`
	Digest string `json:"digest"`
	Bytes  uint64 `json:"bytes"`
}

// Trim says that frames before Seq may be gone. Any others that are gone were lost.
type Trim struct {
	Seq uint64 `json:"seq"`
}

// Restore says that this life was made from another.
type Restore struct {
	From wire.Life `json:"from"`
	// Hold is how long the mesh must have run before it grants a lease, since
	// holders from the old life may still trust theirs.
	Hold wire.Millis `json:"hold_ms"`
}

func newState(kind wire.Kind) any {
	switch kind {
	case wire.KindSession:
		return new(wire.Session)
	case wire.KindLease:
		return new(wire.Lease)
	case wire.KindAgent:
		return new(wire.Identity)
	case wire.KindClaim:
		return new(wire.Claim)
	case wire.KindRecord:
		return new(wire.Record)
	case wire.KindEdge:
		return new(wire.Edge)
	case wire.KindAlarm:
		return new(wire.Alarm)
	case wire.KindRole:
		return new(wire.Role)
	case wire.KindSettings:
		return new(wire.Settings)
	case KindBar:
		return new(Bar)
	case KindCheckpoint:
		return new(Checkpoint)
	case KindTrim:
		return new(Trim)
	case KindRestore:
		return new(Restore)
	}
	return new(json.RawMessage)
}
