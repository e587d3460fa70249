package notify

import (
	"fmt"
	"testing"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// crowded is a summary that counts more than it names, of everything.
func crowded() (sum wire.AlarmSummary) {
	for i := range 30 {
		alarm := wire.Alarm{Kind: wire.AlarmKinds()[i/12], Agent: wire.Agent(fmt.Sprint("a", i))}
		merge(&sum, wire.AlarmSummary{
			Count: 1, Kinds: map[wire.AlarmKind]int{alarm.Kind: 1}, Sample: []wire.Alarm{alarm},
			Repeats: 2, HeldBack: []wire.HeldBack{{Kind: alarm.Kind, Agent: alarm.Agent, Count: 2}},
			Muted: 1, SetAside: 1, Incomplete: true,
		})
	}
	return sum
}

func TestPartsOfANotificationNameOneThingEachAndAddUpToIt(t *testing.T) {
	var sum wire.AlarmSummary
	for _, part := range split(crowded()) {
		same(t, "things named", len(part.Sample)+len(part.HeldBack), 1)
		same(t, "kinds counted", len(part.Kinds), len(part.Sample))
		merge(&sum, part)
	}
	same(t, "their sum", sum, crowded())
}

func TestWebhookThatRefusesEverythingLosesNothingInBoundedSpace(t *testing.T) {
	c := &courier{gatherer: newGatherer(ledger.Outbox{}, DefaultQuiet, ledger.NewState("life"), epoch)}
	for round := 1; round <= 20; round++ {
		c.box.Waiting = crowded()
		c.seal("fleet", epoch)
		for range 40 {
			same(t, "set aside", c.refuse("HTTP 400", epoch, epoch), false)
		}
		same(t, "backlog", c.backlog(), round*90)
		if len(c.box.Queued) > maxRefused {
			t.Fatalf("%d notifications wait", len(c.box.Queued))
		}
	}
}
