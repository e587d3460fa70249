package console

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// needKind is the kind of the alarm that a need has or will have, or else one of these.
type needKind = wire.AlarmKind

const (
	needCrashLoop needKind = "crash_loop"
	needRestored  needKind = "restored"
	needWarning   needKind = "warning"
	needPaused    needKind = "paused"
)

// urgency has every kind, the most urgent first. web/remedies.js has the words and the action of each.
var urgency = []needKind{
	wire.AlarmEffectUnknown, needCrashLoop, wire.AlarmGoalStuck, wire.AlarmSpendCapped, wire.AlarmBudgetExhausted,
	wire.AlarmAgentAbsent, needRestored, wire.AlarmGateWaiting, wire.AlarmOperatorMessaged, wire.AlarmAgentBlocked,
	wire.AlarmAgentStalled, wire.AlarmQueueUnserved, wire.AlarmScheduleRefused, wire.AlarmMonitorUnattended,
	wire.AlarmWorkFailed, wire.AlarmSessionFailed, wire.AlarmSessionSilent, wire.AlarmMessageUnanswered, needWarning,
	wire.AlarmBudgetLow, needPaused,
}

// need is one thing that waits for a person. It has those of the last fields that its action takes.
type need struct {
	Kind needKind `json:"kind"`
	// About names the thing. No two needs have the same.
	About wire.Key `json:"about"`
	// Event is set if it tells of something past, and goes when it is marked as seen.
	Event    bool           `json:"event,omitzero"`
	At       time.Time      `json:"at,omitzero"`
	Agent    wire.Agent     `json:"agent,omitzero"`
	Session  wire.SessionID `json:"session,omitzero"`
	Detail   string         `json:"detail,omitzero"`
	ExitCode *int           `json:"exit_code,omitzero"`
	HeldBack *wire.HeldBack `json:"held_back,omitzero"`
	Crashes  int            `json:"crashes,omitzero"`

	Item *wire.Item `json:"item,omitzero"`
	// Cause is the failed child of a stuck item.
	Cause  *wire.Item   `json:"cause,omitzero"`
	Target string       `json:"target,omitzero"`
	Letter *wire.Letter `json:"letter,omitzero"`
	Queue  *queue       `json:"queue,omitzero"`
	Budget *wire.Budget `json:"budget,omitzero"`
	Freeze *wire.Freeze `json:"freeze,omitzero"`
}

// text returns what a search finds it by.
func (n *need) text() []string {
	text := []string{strings.ReplaceAll(string(n.Kind), "_", " "), string(n.About), string(n.Agent), n.Detail, n.Target}
	for _, item := range []*wire.Item{n.Item, n.Cause} {
		if item != nil {
			text = append(text, item.Title, item.Key, item.Why, string(item.Queue))
		}
	}
	if n.Letter != nil {
		text = append(text, n.Letter.Text)
	}
	return text
}

// rank puts a kind that only a newer mesh knows last.
func rank(kind needKind) int {
	if i := slices.Index(urgency, kind); i >= 0 {
		return i
	}
	return len(urgency)
}

// byUrgency puts first, of one kind, the longest wait or the latest event.
func byUrgency(a, b need) int {
	if a.Kind != b.Kind {
		return cmp.Or(cmp.Compare(rank(a.Kind), rank(b.Kind)), cmp.Compare(a.Kind, b.Kind))
	}
	if a.Event {
		return b.At.Compare(a.At)
	}
	return a.At.Compare(b.At)
}

// needList keeps one need for each thing.
type needList struct {
	needs []need
	// places has the index of each thing's need, or -1 if the need of another thing tells of it.
	places map[wire.Key]int
}

// add keeps the more urgent of two needs about one thing, but never lets an event hide what stands.
func (l *needList) add(n need) {
	at, known := l.places[n.About]
	switch {
	case !known:
		l.places[n.About] = len(l.needs)
		l.needs = append(l.needs, n)
	case at < 0:
	case n.Event && l.needs[at].Event:
		if n.At.After(l.needs[at].At) && l.needs[at].Item == nil { // Or one that was seen would hide it.
			l.needs[at] = n
		}
	case !n.Event && (l.needs[at].Event || rank(n.Kind) < rank(l.needs[at].Kind)):
		l.needs[at] = n
	}
}

// cover says that another need tells of a thing, unless it has one already.
func (l *needList) cover(about wire.Key) {
	if _, known := l.places[about]; !known {
		l.places[about] = -1
	}
}
