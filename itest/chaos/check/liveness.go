package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// EverythingFinishes checks L1: once the faults are over, every item is done unless an operator cancelled it or
// its parent was skipped, every message is delivered and closed, and the webhook has answered for every alarm.
func EverythingFinishes(e *Evidence) error {
	cancelled := map[string]bool{}
	for _, c := range e.Calls {
		if c.Endpoint == wire.WorkCancel {
			cancelled[c.Key] = true
		}
	}
	s := e.final()
	for _, item := range s.items {
		calledOff := cancelled[item.Key] || s.items[item.Parent] != nil && s.items[item.Parent].Skipped
		if item.State != wire.ItemDone && (item.State != wire.ItemCancelled || !calledOff) {
			return fmt.Errorf("item %s (%q) is left %s", item.ID, item.Title, item.State)
		}
	}
	for _, m := range s.messages {
		if m.State != wire.MessageClosed || m.DeliveredAt.IsZero() {
			return fmt.Errorf("message %s is left %s, and was delivered at %v", m.ID, m.State, m.DeliveredAt)
		}
	}
	answered := map[string]bool{}
	for _, post := range e.Posts {
		answered[post.ID] = answered[post.ID] || post.accepted() || post.refused()
	}
	for id, ok := range answered {
		if !ok {
			return fmt.Errorf("notification %s failed, and was given up", id)
		}
	}
	for _, f := range e.Facts() {
		later := func(post Post) bool { return post.accepted() && post.At+slack > e.since(f.At) }
		if f.Type == wire.FactAlarmRaised && !slices.ContainsFunc(e.Posts, later) {
			return fmt.Errorf("no notification follows alarm %d", f.N)
		}
	}
	return cmp.Or(need(len(e.Faults) > 0, "a fault"), need(len(s.items) > 0, "an item"),
		need(len(s.messages) > 0, "a message"), need(len(answered) > 0, "a notification"))
}
