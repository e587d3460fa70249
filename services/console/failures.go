package console

import (
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// addFailures adds the goals that are stuck, and the items that failed without leaving one so. Those are taken
// from the list of work, since an agent's second failure in a dedupe window has no alarm.
func (f *findings) addFailures(l *needList, now time.Time) {
	exits := map[wire.Key]*int{}
	for _, alarm := range slices.Backward(f.alarms.Alarms) {
		if alarm.Kind == wire.AlarmWorkFailed {
			exits[alarm.About] = alarm.ExitCode
		}
	}
	f.addStuck(l, exits)
	for i := range f.failed.Items {
		item := &f.failed.Items[i]
		if len(item.Attempts) == 0 || now.Sub(item.FinishedAt) >= eventsFor {
			continue
		}
		last := item.Attempts[len(item.Attempts)-1]
		if !last.EndedAt.Equal(item.FinishedAt) { // A person rejected it, and needs no telling.
			continue
		}
		n := itemNeed(wire.AlarmWorkFailed, item)
		n.Event, n.At, n.Agent, n.ExitCode = true, item.FinishedAt, last.Agent, exits[n.About]
		l.add(n)
	}
}

// knowsEveryFailure reports whether the list of failed items is whole.
func (f *findings) knowsEveryFailure() bool {
	return f.failed.NextPage == "" && !slices.Contains(f.missing, "work")
}

// addStuck names only the innermost of the items that one failure leaves stuck, with that failure.
func (f *findings) addStuck(l *needList, exits map[wire.Key]*int) {
	outer, causes := map[wire.ItemID]bool{}, map[wire.ItemID]*wire.Item{}
	for i := range f.stuck.Items {
		outer[f.stuck.Items[i].Parent] = true
	}
	for i := range f.failed.Items {
		causes[f.failed.Items[i].Parent] = &f.failed.Items[i]
	}
	for i := range f.stuck.Items {
		n := itemNeed(wire.AlarmGoalStuck, &f.stuck.Items[i])
		n.Cause = causes[n.Item.ID]
		if n.Cause != nil {
			n.At, n.ExitCode = n.Cause.FinishedAt, exits[itemKey(n.Cause.ID)]
			l.cover(itemKey(n.Cause.ID))
		} else if outer[n.Item.ID] {
			l.cover(n.About)
			continue
		}
		l.add(n)
	}
}
