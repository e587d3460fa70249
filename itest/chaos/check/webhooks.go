package check

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"

	"github.com/muster/muster/pkg/wire"
)

// AlarmsAreCountedOnce checks N1: a receiver that drops the ids that it has seen is told of
// exactly the ledger's alarms, by count and kind, and each sampled alarm is one of those, once.
func AlarmsAreCountedOnce(e *Evidence) error {
	type name struct {
		agent wire.Agent
		kind  wire.AlarmKind
		at    int64
	}
	raised, unsampled := map[wire.AlarmKind]int{}, map[name]int{}
	for _, f := range e.Facts() {
		if f.Type == wire.FactAlarmRaised {
			raised[f.Alarm.Kind]++
			unsampled[name{f.Alarm.Agent, f.Alarm.Kind, f.Alarm.At.UnixMicro()}]++
		}
	}
	told, seen := map[wire.AlarmKind]int{}, map[string]bool{}
	for _, post := range e.Posts {
		if seen[post.ID] {
			continue
		}
		seen[post.ID] = true
		var n wire.Notification
		if err := wire.Unmarshal([]byte(post.Body), &n); err != nil {
			return fmt.Errorf("read notification %s: %w", post.ID, err)
		}
		total := 0
		for kind, count := range n.Data.Kinds {
			told[kind] += count
			total += count
		}
		if total != n.Data.Count {
			return fmt.Errorf("notification %s counts %d alarms, and its kinds %d", post.ID, n.Data.Count, total)
		}
		for _, alarm := range n.Data.Sample {
			sampled := name{alarm.Agent, alarm.Kind, alarm.At.UnixMicro()}
			if unsampled[sampled] == 0 {
				return fmt.Errorf("notification %s has an alarm of %q that is sent twice or was never raised", post.ID, alarm.Agent)
			}
			unsampled[sampled]--
		}
	}
	if !maps.Equal(told, raised) {
		return fmt.Errorf("the webhook was told of %v, and the ledger has %v", told, raised)
	}
	return need(len(seen) > 1 && len(raised) > 1, "several notifications, and several kinds of alarm")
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

func (p Post) accepted() bool { return p.Status == http.StatusOK }
