package rules

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

var window = wire.DefaultSettings().AlarmDedupe.Duration()

// failItems raises an alarm of one agent for each item, in one commit.
func (f *fleet) failItems(items ...string) {
	var wanted []role.Alarm
	for _, item := range items {
		about := wire.KindItem.Key(item)
		wanted = append(wanted, role.Alarm{Kind: wire.AlarmWorkFailed, Agent: "ci", About: about, Detail: item})
	}
	d := f.decide()
	changes, err := d.roleAlarms(wire.ServiceWork, wanted)
	if err == nil {
		err = d.commit(changes...)
	}
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fleet) upkeepAfter(wait time.Duration) {
	f.wall = f.wall.Add(wait)
	if err := f.decide().SummarizeAlarms(); err != nil {
		f.t.Fatal(err)
	}
}

// expectAlarms compares the facts about alarms since it was last called.
func (f *fleet) expectAlarms(want ...string) {
	f.t.Helper()
	var got []string
	for _, e := range f.facts {
		if held := ledger.Summary(e); held != nil {
			line := fmt.Sprint(e.Type, " ", held.Count)
			for _, alarm := range held.Sample {
				line += " " + alarm.Detail
			}
			got = append(got, line)
		} else if alarm := ledger.As[wire.Alarm](e); alarm != nil {
			got = append(got, fmt.Sprint(e.Type, " ", alarm.About))
		}
	}
	f.facts = nil
	if !slices.Equal(got, want) {
		f.t.Fatalf("got %q, want %q", got, want)
	}
}

func TestEachAlarmNamesItsOwnItemAndAWindowIsSummarizedOnceWhoeverWrites(t *testing.T) {
	f := newFleet(t)
	f.failItems("a", "b")
	f.failOver()
	f.failItems("c", "b")
	f.expectAlarms("alarm.raised item/a", "alarm.suppressed item/b", "alarm.suppressed item/c",
		"alarm.suppressed item/b")
	f.upkeepAfter(window - time.Second)
	f.expectAlarms()
	f.failOver()
	f.upkeepAfter(2 * time.Second)
	f.expectAlarms("alarm.summarized 3 b c")
	f.failOver()
	f.upkeepAfter(0)
	f.failItems("d")
	f.upkeepAfter(2 * window)
	f.expectAlarms("alarm.raised item/d")
}

func TestAlarmThatComesBeforeUpkeepLosesNoSummary(t *testing.T) {
	f := newFleet(t)
	f.failItems("a", "b")
	f.wall = f.wall.Add(2 * window)
	f.failItems("c")
	f.upkeepAfter(0)
	f.expectAlarms("alarm.raised item/a", "alarm.suppressed item/b", "alarm.summarized 1 b", "alarm.raised item/c")
}

func TestWindowCountsEveryAlarmInBoundedSpace(t *testing.T) {
	f := newFleet(t)
	for i := range 200 {
		f.failItems(fmt.Sprintf("%03d%s", i, strings.Repeat("x", 200)))
	}
	f.upkeepAfter(2 * window)
	held := ledger.Summary(f.facts[len(f.facts)-1])
	if held.Count != 199 || len(held.Sample) != maxHeldNames || len(held.Sample[0].Detail) > maxHeldDetail {
		t.Errorf("the summary is %+v", held)
	}
}

func TestCrowdedWindowStoresItsNamesOnceAndTellsThemAfterAFailover(t *testing.T) {
	f := newFleet(t)
	f.failItems(strings.Split("abcdefghijklm", "")...)
	f.failOver()
	f.facts = nil
	f.failItems("n")
	if len(f.facts) != 1 || len(ledger.As[wire.Alarm](f.facts[0]).HeldBack.Sample) > 0 {
		t.Errorf("the names were stored again, in %d facts", len(f.facts))
	}
	f.upkeepAfter(2 * window)
	f.expectAlarms("alarm.suppressed item/n", "alarm.summarized 13 b c d e f g h i j k")
	if left := f.replayed.Count(kindSample); left > 0 {
		t.Errorf("%d samples outlast their window", left)
	}
}

func TestAgentIsNotForgottenWhileItsWindowIsOpenOrUntold(t *testing.T) {
	f := newFleet(t)
	forget := func() {
		if err := f.decide().Forget(); err != nil {
			t.Fatal(err)
		}
	}
	f.failItems("a")
	f.wall = f.wall.Add(2 * wire.DefaultSettings().HistoryAge.Duration())
	f.failItems("b")
	forget()
	f.failItems("c")
	f.wall = f.wall.Add(2 * window)
	forget()
	f.expectAlarms("alarm.raised item/a", "alarm.raised item/b", "alarm.suppressed item/c")
	f.upkeepAfter(0)
	forget()
	f.expectAlarms("alarm.summarized 1 c", "alarm.forgotten ")
}
