package mesh

import (
	"maps"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/index"
)

// Census counts a fleet's live state, as far as this process has read the ledger.
type Census struct {
	wire.Counts
	Statuses map[wire.Status]int
	Items    map[wire.ItemState]int
	Gates    int
	// Messages has the open states, and Overdue counts those of them that are past their deadline.
	Messages       map[wire.MessageState]int
	Overdue        int
	UnknownEffects int
	FrozenAgents   int
	Settings       wire.Settings
}

// Tally counts what this process has seen appended. It leaves out what was replayed at its start.
type Tally struct {
	Facts, Frames uint64
	Endings       map[wire.Reason]uint64
	// Alarms counts those that were raised, and Suppressed those held back as repeats.
	Alarms, Suppressed map[wire.AlarmKind]uint64
	// SetAside counts the notifications that a webhook refused, and that are not tried again.
	SetAside uint64
}

// newTally has a zero for all that it knows of, so that a first occurrence shows as a rise.
func newTally() Tally {
	alarms := zeros[uint64](wire.AlarmKinds()...)
	return Tally{
		Endings: zeros[uint64](wire.ReasonSignedOut, wire.ReasonAbandoned, wire.ReasonExpired, wire.ReasonKilled),
		Alarms:  alarms, Suppressed: maps.Clone(alarms),
	}
}

func zeros[N any, K comparable](keys ...K) map[K]N {
	counts := make(map[K]N, len(keys))
	for _, key := range keys {
		counts[key] = *new(N)
	}
	return counts
}

func (t *Tally) add(e *ledger.Entry) {
	t.Facts++
	switch alarm := ledger.As[wire.Alarm](e); e.Type {
	case wire.FactSessionEnded:
		t.Endings[ledger.As[wire.Session](e).Reason]++
	case wire.FactAlarmRaised:
		t.Alarms[alarm.Kind]++
	case wire.FactAlarmSuppressed:
		t.Suppressed[alarm.Kind]++
	case ledger.FactWebhookSetAside:
		t.SetAside++
	default:
	}
}

func (t Tally) clone() Tally {
	t.Endings, t.Alarms, t.Suppressed = maps.Clone(t.Endings), maps.Clone(t.Alarms), maps.Clone(t.Suppressed)
	return t
}

// counter keeps the parts of a census that would otherwise take a walk of every key.
type counter struct {
	Census
	work *index.Work
}

func newCounter(state *ledger.State) *counter {
	c := &counter{work: index.NewWork(state), Census: Census{
		Statuses: zeros[int](wire.StatusStarting, wire.StatusIdle, wire.StatusWorking, wire.StatusBlocked,
			wire.StatusDone),
		Messages: zeros[int](wire.MessagePending, wire.MessageDelivered, wire.MessageAccepted),
	}}
	for e := range state.All(wire.KindSession, wire.KindMessage, wire.KindAgent) {
		c.count(e, 1)
	}
	return c
}

func (c *counter) apply(frame *ledger.Frame) {
	c.work.Apply(frame)
	for i, e := range frame.Entries {
		c.count(frame.Before[i], -1)
		if !e.Removed {
			c.count(e, 1)
		}
	}
}

// count takes any fact, or nil.
func (c *counter) count(e *ledger.Entry, step int) {
	if session := ledger.As[wire.Session](e); session != nil {
		c.Statuses[session.Status] += step
	}
	if message := ledger.As[wire.Message](e); message != nil && message.State != wire.MessageClosed {
		c.Messages[message.State] += step
		if message.Overdue {
			c.Overdue += step
		}
	}
	if identity := ledger.As[wire.Identity](e); identity != nil && identity.Frozen != nil {
		c.FrozenAgents += step
	}
}

func (c *counter) census(mirror *ledger.Mirror) *Census {
	census, work := c.Census, c.work.Counts
	census.Statuses, census.Messages = maps.Clone(c.Statuses), maps.Clone(c.Messages)
	census.Gates, census.UnknownEffects = work.Gates, work.UnknownEffects
	census.Items = map[wire.ItemState]int{
		wire.ItemReady: work.Ready, wire.ItemRunning: work.Running, wire.ItemWaiting: work.Waiting,
		wire.ItemDone: work.Done, wire.ItemFailed: work.Failed, wire.ItemCancelled: work.Cancelled,
	}
	mirror.Read(func(s *ledger.State) { census.Settings, census.Counts = s.Settings(), s.Counts() })
	return &census
}
