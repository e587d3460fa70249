package notify

import (
	"slices"
	"time"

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
func (g *gatherer) fit(now time.Time) {
	for encodedBytes(toStored(g.box)) > maxOutboxBytes {
		if !shorten(&g.box.Waiting) && !g.shortenQueued() && !g.unfollow(now) {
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

// toStored also counts an outbox's queued notifications and unsent incidents as waiting. A copy of a version
// that knows of neither drops them on taking over, and the webhook is then still told of their alarms.
func toStored(box ledger.Outbox) ledger.Outbox {
	var all wire.AlarmSummary
	for _, incident := range box.Incidents {
		if incident.Alarm != nil {
			merge(&all, summaryOf(*incident.Alarm))
		}
	}
	if len(box.Queued)+all.Count == 0 {
		return box
	}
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
