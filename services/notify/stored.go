package notify

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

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
