package ledger

import "github.com/muster/muster/pkg/wire"

// The kinds with which the ledger looks after itself. A request is never live.
const (
	KindCheckpoint wire.Kind = "checkpoint"
	KindTrim       wire.Kind = "trim"
	KindRestore    wire.Kind = "restore"
	KindRefusal    wire.Kind = "refusal"
	KindRequest    wire.Kind = "request"
)

// The keys that a fleet has at most one of.
const (
	KeySettings wire.Key = "settings/fleet"
	KeyTrim     wire.Key = "trim/ledger"
	KeyRestore  wire.Key = "restore/fleet"
)

// The types of fact about them.
const (
	FactCheckpointTaken   wire.FactType = "checkpoint.taken"
	FactCheckpointDropped wire.FactType = "checkpoint.dropped"
	FactLedgerTrimmed     wire.FactType = "ledger.trimmed"
	FactFleetRestored     wire.FactType = "fleet.restored"
	FactFleetResumed      wire.FactType = "fleet.resumed"
	FactCommitRefused     wire.FactType = "commit.refused"
	// FactRequestAnswered keeps the receipt of a request that succeeded without
	// changing anything, so that a late copy of it changes nothing either.
	FactRequestAnswered wire.FactType = "request.answered"
)

// Checkpoint vouches for an object that holds the state after frame Seq.
type Checkpoint struct {
	Object string `json:"object"`
	Seq    uint64 `json:"seq"`
	Digest string `json:"digest"`
	Bytes  uint64 `json:"bytes"`
}

// RefusedCommit takes the place of a role's commit whose leases could not be granted. The cause may pass, so only a
// fact keeps a late copy of that commit from being applied.
type RefusedCommit struct {
	// Key is that of the item whose attempt could not start.
	Key wire.Key `json:"key"`
	// Awaited is set if the cause is in no fact. It has what sessions wait for in line, as much as fits, and first
	// what is in that item's way.
	Awaited []wire.Resource `json:"awaited,omitempty"`
	// First has the items that are ahead of those sessions in line, and so must not wait for them.
	First []wire.ItemID `json:"first,omitempty"`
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
