package check

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// alarmName tells one raised alarm from the rest.
type alarmName struct {
	subject
	at int64
}

func nameOf(alarm wire.Alarm) alarmName {
	return alarmName{subject{alarm.Agent, alarm.Kind}, alarm.At.UnixMicro()}
}

func (p Post) accepted() bool { return p.Status == http.StatusOK }

func (p Post) refused() bool { return p.Status == http.StatusBadRequest }

func (p Post) summary() (wire.AlarmSummary, error) {
	var n wire.Notification
	if err := wire.Unmarshal([]byte(p.Body), &n); err != nil {
		return n.Data, fmt.Errorf("read notification %s: %w", p.ID, err)
	}
	return n.Data, nil
}

// AlarmsAreCountedOnce checks N1: the notifications that a receiver accepts, less the ids that it has
// seen, count exactly the ledger's alarms, and each sampled alarm is one of those, once.
func AlarmsAreCountedOnce(e *Evidence) error {
	unsampled, untold := map[alarmName]int{}, map[wire.AlarmKind]int{}
	var ledger, told wire.AlarmSummary
	for _, f := range e.Facts() {
		switch f.Type {
		case wire.FactAlarmRaised:
			ledger.Count++
			untold[f.Alarm.Kind]++
			unsampled[nameOf(*f.Alarm)]++
		case wire.FactAlarmSummarized:
			ledger.Repeats += f.Alarm.HeldBack.Count
		}
	}
	seen := map[string]bool{}
	for _, post := range e.Posts {
		if !post.accepted() || seen[post.ID] {
			continue
		}
		seen[post.ID] = true
		summary, err := post.summary()
		if err != nil {
			return err
		}
		for _, alarm := range summary.Sample {
			if unsampled[nameOf(alarm)] == 0 {
				return fmt.Errorf("notification %s has an alarm that is sent twice, or was never raised", post.ID)
			}
			unsampled[nameOf(alarm)]--
		}
		total := 0
		for kind, count := range summary.Kinds {
			if count > untold[kind] {
				return fmt.Errorf("notification %s counts more alarms of kind %s than are left", post.ID, kind)
			}
			untold[kind] -= count
			total += count
		}
		if total != summary.Count {
			return fmt.Errorf("notification %s counts %d alarms, and its kinds %d", post.ID, summary.Count, total)
		}
		told.Count += summary.Count + summary.SetAside
		told.Repeats += summary.Repeats
	}
	if told.Count != ledger.Count || told.Repeats != ledger.Repeats {
		return fmt.Errorf("the webhook was told of %d alarms and %d repeats, and the ledger has %d and %d",
			told.Count, told.Repeats, ledger.Count, ledger.Repeats)
	}
	return need(len(seen) > 1 && len(untold) > 1, "several notifications, and several kinds of alarm")
}

// RetriesAreTheSame checks N2: every attempt is signed, and has the body that its id had before.
func RetriesAreTheSame(e *Evidence) error {
	bodies, ids, retried := map[string]string{}, map[string]string{}, false
	for _, post := range e.Posts {
		switch {
		case !post.Signed:
			return fmt.Errorf("notification %s was not signed at %v", post.ID, post.At)
		case cmp.Or(bodies[post.ID], post.Body) != post.Body:
			return fmt.Errorf("notification %s came with another body at %v", post.ID, post.At)
		case cmp.Or(ids[post.Body], post.ID) != post.ID:
			return fmt.Errorf("notification %s came with another id at %v", ids[post.Body], post.At)
		}
		retried = retried || bodies[post.ID] != ""
		bodies[post.ID], ids[post.Body] = post.Body, post.ID
	}
	return need(retried, "a notification that was tried again")
}

// OnlyTheRefusedIsSetAside checks N3: an alarm that was in a refused notification is delivered after
// all, unless the receiver went on to accept another, and then refused that alarm by itself.
func OnlyTheRefusedIsSetAside(e *Evidence) error {
	// firstRefused has the place among the posts of each alarm's first refusal.
	firstRefused := map[alarmName]int{}
	delivered, atFault := map[alarmName]bool{}, map[alarmName]bool{}
	for i, post := range e.Posts {
		summary, err := post.summary()
		if err != nil {
			return err
		}
		alone := len(summary.Sample)+len(summary.HeldBack) == 1
		for _, alarm := range summary.Sample {
			name := nameOf(alarm)
			switch first, again := firstRefused[name]; {
			case post.accepted():
				delivered[name] = true
			case post.refused() && !again:
				firstRefused[name] = i
			case post.refused() && alone && slices.ContainsFunc(e.Posts[first:i], Post.accepted):
				atFault[name] = true
			}
		}
	}
	for name := range firstRefused {
		if !delivered[name] && !atFault[name] {
			return fmt.Errorf("an alarm of %q was set aside, though nothing shows that it is at fault", name.agent)
		}
	}
	return need(len(atFault) > 0, "an alarm that was set aside")
}
