package notify

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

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

// longest returns a name of the greatest length.
func longest(i int) string { return fmt.Sprintf("%0*d", wire.MaxNameBytes, i) }

// largest names as much as a summary can, with the longest names and with details that JSON makes six times as long.
func largest() (sum wire.AlarmSummary) {
	kinds := wire.AlarmKinds()
	at := epoch.Add(time.Second - time.Microsecond)
	for i, kind := range slices.Concat(slices.Repeat(kinds[:1], sampleSize), kinds[1:]) {
		alarm := wire.Alarm{
			Kind: kind, Agent: wire.Agent(longest(i)), Session: wire.SessionID(strings.Repeat("s", 36)), At: at,
			About: wire.KindBudget.Key(longest(i)), Detail: strings.Repeat("\x01", 512), Suppressed: 1e9, Since: 1e9,
		}
		named := wire.HeldAlarm{At: at, Session: alarm.Session, About: alarm.About, Detail: alarm.Detail[:160]}
		held := wire.HeldBack{
			Kind: kind, Agent: alarm.Agent, Count: 1e6, Sample: slices.Repeat([]wire.HeldAlarm{named}, 10),
			SummarizedAt: at,
		}
		merge(&sum, wire.AlarmSummary{
			Count: 1, Kinds: map[wire.AlarmKind]int{kind: 1}, Sample: []wire.Alarm{alarm},
			Repeats: held.Count, HeldBack: []wire.HeldBack{held},
		})
	}
	return sum
}

func TestFullSampleHasEveryKind(t *testing.T) {
	var kinds []wire.AlarmKind
	for _, alarm := range largest().Sample {
		kinds = append(kinds, alarm.Kind)
	}
	same(t, "its size", len(kinds), maxSample)
	same(t, "its kinds", slices.Compact(kinds), wire.AlarmKinds())

	full := largest()
	merge(&full, wire.AlarmSummary{Sample: []wire.Alarm{{Kind: "newer"}}})
	same(t, "its size after an unknown kind", len(full.Sample), maxSample)
}

func TestWebhookThatRefusesEverythingLosesNoCountInBoundedSpace(t *testing.T) {
	t.Parallel()
	alarmsOnly := largest()
	alarmsOnly.Repeats, alarmsOnly.HeldBack = 0, nil
	c := &sender{gatherer: newGatherer(ledger.Outbox{}, DefaultQuiet, ledger.NewState("life"), epoch)}
	for i := range wire.MaxMutes {
		c.box.Held[wire.MuteScope{Agent: wire.Agent(longest(i)), Kind: wire.AlarmSessionSilent}.Key()] = 1e9
	}
	c.box.SetAside = &wire.SetAside{Last: wire.Notification{Data: split(largest())[2*len(alarmsOnly.Sample)-1]}}
	alarms := 0
	store := func(waiting wire.AlarmSummary) {
		merge(&c.box.Waiting, waiting)
		alarms += waiting.Count + waiting.Repeats
		sending := *c.box.Sending
		c.fit(epoch)
		if size := encodedBytes(toStored(c.box)); size > maxOutboxBytes {
			t.Fatalf("the outbox takes %d bytes, of %d", size, maxOutboxBytes)
		}
		same(t, "what is being sent", *c.box.Sending, sending)
		same(t, "backlog", c.backlog(), alarms)
	}
	for _, news := range []wire.AlarmSummary{alarmsOnly, largest(), alarmsOnly, largest()} {
		alarms -= c.box.Waiting.Count + c.box.Waiting.Repeats
		c.box.Waiting = wire.AlarmSummary{} // So that the next to be sent is as large as it can be.
		merge(&c.box.Waiting, news)
		alarms += news.Count + news.Repeats
		c.seal("fleet", epoch)
		store(largest())
		for range 35 {
			same(t, "set aside", c.refuse("HTTP 400", epoch, epoch), false)
			store(wire.AlarmSummary{})
		}
		if len(c.box.Queued) > maxRefused {
			t.Fatalf("%d notifications wait", len(c.box.Queued))
		}
	}
}

func TestNotificationKeepsItsAlarmsDetailsWhileItCanShortenWindows(t *testing.T) {
	whole := largest()
	whole.HeldBack = whole.HeldBack[:1]
	sent := newParcel(wire.NotificationRaised, epoch, whole).Data
	same(t, "alarms", sent.Sample, largest().Sample)
	same(t, "what the window names", sent.HeldBack[0].Sample, largest().HeldBack[0].Sample[:1])
	same(t, "what it was made from", whole.HeldBack, largest().HeldBack[:1])
}
