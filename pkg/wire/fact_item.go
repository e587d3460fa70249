package wire

import (
	"slices"
	"strings"
)

// ParseItemID lowers the case of a whole id and checks it.
func ParseItemID(s string) (ItemID, error) {
	id := ItemID(s)
	err := checkItemID(&id)
	return id, err
}

// Concerns reports whether the fact is of an item, or of its body, handoff, effects, monitor, spending, leases, alarms
// or removal. The facts of its descendants are their own.
func (f Fact) Concerns(item ItemID) bool {
	kind, id, _ := strings.Cut(string(f.Key), "/")
	switch Kind(kind) {
	case KindItem, KindBody, KindHandoff, KindMonitor, KindRemoval:
		return id == string(item)
	case KindEffect:
		return strings.HasPrefix(id, string(item)+"/")
	case KindLease, KindSpend:
		var state struct {
			Item ItemID `json:"item"`
		}
		return Unmarshal(f.State, &state) == nil && state.Item == item
	case KindAlarm:
		var alarm Alarm
		return Unmarshal(f.State, &alarm) == nil && alarm.names(KindItem.Key(string(item)))
	default:
		return false
	}
}

// names reports whether the alarm is about that key, or sums up a window that held back an alarm about it.
func (a *Alarm) names(about Key) bool {
	if a.HeldBack == nil || a.HeldBack.SummarizedAt.IsZero() {
		return a.About == about
	}
	return slices.ContainsFunc(a.HeldBack.Sample, func(held HeldAlarm) bool { return held.About == about })
}
