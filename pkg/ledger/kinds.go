package ledger

import (
	"encoding/json"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/etag"
)

// The mesh's own kinds of key.
const (
	KindBar        wire.Kind = "bar"        // [Bar]
	KindCheckpoint wire.Kind = "checkpoint" // [Checkpoint]
	KindTrim       wire.Kind = "trim"       // [Trim]
	KindRestore    wire.Kind = "restore"    // [Restore]
	KindIntake     wire.Kind = "intake"     // [Intake]
	KindRequest    wire.Kind = "request"    // Never live, and its state is empty.
)

// The keys that a fleet has at most one of.
const (
	KeySettings wire.Key = "settings/fleet"
	KeyTrim     wire.Key = "trim/ledger"
	KeyRestore  wire.Key = "restore/fleet"
	KeyIntake   wire.Key = "intake/work"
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
	FactIntakeMarked      wire.FactType = "intake.marked"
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

// Intake is what the work service needs to know on taking over.
type Intake struct {
	// Life is the one in which its items were last served. In any other, they have been restored.
	Life wire.Life `json:"life"`
	// From is the first serial of an import that is not yet whole, or 0.
	From uint64 `json:"from,omitzero"`
}

// states makes the state of each kind that this version knows. Those of the others stay raw JSON.
var states = map[wire.Kind]func() any{
	wire.KindSettings: func() any { return new(wire.DefaultSettings()) }, // A setting that is newer than the fact has its default.
	wire.KindSession:  blank[wire.Session],
	wire.KindLease:    blank[wire.Lease],
	wire.KindAgent:    blank[wire.Identity],
	wire.KindClaim:    blank[wire.Claim],
	wire.KindRecord:   blank[wire.Record],
	wire.KindEdge:     blank[wire.Edge],
	wire.KindAlarm:    blank[wire.Alarm],
	wire.KindRole:     blank[wire.Role],
	wire.KindItem:     blank[wire.Item],
	wire.KindBody:     blank[wire.ItemBody],
	wire.KindHandoff:  blank[wire.Handoff],
	wire.KindEffect:   blank[wire.Effect],
	wire.KindMonitor:  blank[wire.Monitor],
	wire.KindBudget:   blank[wire.Budget],
	wire.KindSpend:    blank[wire.Spend],
	wire.KindMessage:  blank[wire.Message],
	wire.KindText:     blank[wire.MessageText],
	wire.KindMute:     blank[wire.Mute],
	KindWebhook:       blank[Outbox],
	KindProbe:         blank[wire.TestReply],
	KindBar:           blank[Bar],
	KindCheckpoint:    blank[Checkpoint],
	KindTrim:          blank[Trim],
	KindRestore:       blank[Restore],
	KindIntake:        blank[Intake],
}

func blank[T any]() any { return new(T) }

func newState(kind wire.Kind) any {
	if state := states[kind]; state != nil {
		return state()
	}
	return new(json.RawMessage)
}

// addETag gives one to a claim or a freeze that was stored without.
func addETag(state any) {
	switch state := state.(type) {
	case *wire.Claim:
		state.ETag = etag.Claim(state)
	case *wire.Identity:
		if state.Frozen != nil {
			state.Frozen.ETag = etag.Freeze(state.Frozen)
		}
	}
}
