package notify

import (
	"testing"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

func TestQueuedAlarmsCountOnceWhetherOrNotAReaderKnowsOfTheQueue(t *testing.T) {
	queued := newParcel(wire.NotificationRaised, epoch, crowded())
	box := ledger.Outbox{Queued: []*ledger.Parcel{queued}, Waiting: crowded()}
	stored := toStored(box)
	same(t, "alarms that wait for one that does not", stored.Waiting.Count, 2*crowded().Count)
	same(t, "alarms that wait for one that does", fromStored(stored).Waiting, crowded())
	same(t, "the outbox that was stored", box.Waiting, crowded())
}
