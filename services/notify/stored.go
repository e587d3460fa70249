package notify

import (
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

const (
	// maxOutboxBytes is one commit, less the words of an operator who forgets the webhook and the rest of the change.
	maxOutboxBytes = role.MaxCommitBytes - 6*(wire.MaxNoteBytes+wire.MaxByBytes) - 1<<10
	// maxParcelBytes holds any sample of alarms whole. The parcel that is being sent must not change, so this also
	// leaves room for the rest of an outbox at its shortest.
	maxParcelBytes = 60 << 10
)

// fit shortens what is not being sent until the outbox can be stored.
func (g *gatherer) fit() {
	for encodedBytes(toStored(g.box)) > maxOutboxBytes {
		if !shorten(&g.box.Waiting) && !g.shortenQueued() {
			return
		}
	}
}

// shortenQueued replaces the last queued parcel that can be shortened, and reports whether there was one.
// Another body takes another id.
func (g *gatherer) shortenQueued() bool {
	for i, parcel := range slices.Backward(g.box.Queued) {
		summary := parcel.Data
		if shorten(&summary) {
			shorter := newParcel(parcel.Type, parcel.Timestamp, summary)
			shorter.Refusal = parcel.Refusal
			g.box.Queued = slices.Clone(g.box.Queued) // It may be the ledger's.
			g.box.Queued[i] = shorter
			return true
		}
	}
	return false
}

func encodedBytes[T ledger.Outbox | wire.AlarmSummary](value T) int {
	data, _ := wire.Marshal(value) // What cannot be encoded fails its commit.
	return len(data)
}

// toStored also counts an outbox's queued notifications as waiting. A copy of a version that
// knows of no queue drops it on taking over, and then still tells the webhook of their alarms.
func toStored(box ledger.Outbox) ledger.Outbox {
	if len(box.Queued) == 0 {
		return box
	}
	var all wire.AlarmSummary
	for _, parcel := range box.Queued {
		merge(&all, parcel.Data)
	}
	merge(&all, box.Waiting)
	all.HeldBack = nil // Such a copy would not read it.
	box.Unqueued, box.Waiting = new(box.Waiting), all
	return box
}

// fromStored undoes toStored.
func fromStored(box ledger.Outbox) ledger.Outbox {
	if box.Unqueued != nil {
		box.Waiting, box.Unqueued = *box.Unqueued, nil
	}
	return box
}
