package notify

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// withStanding returns the gatherer of a webhook that pages, after so many alarms that stand.
func withStanding(t *testing.T, n int, about string) *gatherer {
	g := newGatherer(ledger.Outbox{}, DefaultQuiet, ledger.NewState("life"), epoch)
	g.pages = true
	for i := range n {
		alarm := wire.Alarm{Kind: wire.AlarmGateWaiting, Agent: "a", About: wire.Key(fmt.Sprint(about, i)), At: epoch}
		change := ledger.Change{Type: wire.FactAlarmRaised, Key: "alarm/a/k", State: ledger.Of(&alarm)}
		e, err := change.Number(wire.Fence(i+1), epoch)
		same(t, "numbering", err, nil)
		g.apply(&ledger.Frame{Entries: []*ledger.Entry{e}}, epoch)
	}
	return &g
}

func TestAlarmsBeyondTheLimitOfIncidentsAreSummedUp(t *testing.T) {
	g := withStanding(t, 130, "item/")
	same(t, "incidents and the rest", []int{len(g.box.Incidents), g.box.Waiting.Count}, []int{100, 30})
	stored := toStored(g.box)
	same(t, "what waits for a copy that knows of no incidents", stored.Waiting.Count, 130)
	same(t, "what waits for one that does", fromStored(stored).Waiting.Count, 30)
}

func TestIncidentsGiveWayBeforeAnOutboxIsTooLargeToStore(t *testing.T) {
	g := withStanding(t, maxIncidents, strings.Repeat("x", 2000))
	g.fit(epoch)
	same(t, "it fits", encodedBytes(toStored(g.box)) <= maxOutboxBytes, true)
	same(t, "some gave way", g.box.Waiting.Count > 0, true)
	same(t, "alarms", len(g.box.Incidents)+g.box.Waiting.Count, maxIncidents)
}

func TestOnlyAnIncidentThatMayBeOpenIsResolved(t *testing.T) {
	g := withStanding(t, 2, "item/")
	tried, untried := g.box.Incidents[0], g.box.Incidents[1]
	g.box.Incidents[0].Tried = true
	g.resolve(untried.Alarm, epoch)
	g.resolve(tried.Alarm, epoch)
	same(t, "incidents", g.box.Incidents, []ledger.Incident{{ID: tried.ID, Tried: true, Cleared: true}})

	again := *tried.Alarm
	again.At = epoch.Add(1000)
	same(t, "a cause that returns has the same incident", incidentID(&again) == tried.ID, false)
}
