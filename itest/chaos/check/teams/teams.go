// Package teams replays a whole ledger, and holds it to the promises about goals. The simulation and the chaos run
// share it. It keeps every item, so it is for tests alone.
//
// It shares no code with the mesh. What an item has spent, who set each of its limits and what holds it are worked out
// from the facts, and never read from the fields in which the mesh notes them.
package teams

import (
	"fmt"
	"reflect"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// Promise is the number of one of Muster's guarantees.
type Promise string

// The promises about goals.
const (
	Families       Promise = "G1"
	Holds          Promise = "G2"
	ItemLeases     Promise = "G3"
	Caps           Promise = "G4"
	Authority      Promise = "G5"
	StandingAlarms Promise = "G6"
)

// Promises lists them all.
func Promises() []Promise {
	return []Promise{Families, Holds, ItemLeases, Caps, Authority, StandingAlarms}
}

// Fact is a fact with its state decoded.
type Fact struct {
	N       wire.Fence
	Type    wire.FactType
	At      time.Time
	Agent   wire.Agent
	Session wire.SessionID
	Actor   wire.Agent
	// By must be given with each revoking of a lease, which it tells from a release.
	By string
	// State points to a type of package wire. Those that no promise is about are passed over.
	State any
}

// OneOf returns the first of the pointers that is not nil, or else nil.
func OneOf(states ...any) any {
	for _, state := range states {
		if !reflect.ValueOf(state).IsNil() {
			return state
		}
	}
	return nil
}

// Replay judges the frames of a ledger that was never trimmed or restored.
type Replay struct {
	fleet
	leases leases
	alarms alarms
	n      wire.Fence
	broken map[Promise]error
	// Seen counts what has put the promises to the test.
	Seen Sightings
}

// NewReplay expects a ledger's first frame.
func NewReplay() *Replay {
	return &Replay{
		fleet: newFleet(), alarms: newAlarms(), broken: map[Promise]error{}, Seen: Sightings{},
	}
}

// Broken returns the first breach of a promise, or nil.
func (r *Replay) Broken(promise Promise) error { return r.broken[promise] }

func (r *Replay) fail(promise Promise, format string, args ...any) {
	if r.broken[promise] == nil {
		r.broken[promise] = fmt.Errorf("%s at fact %d: %s", promise, r.n, fmt.Sprintf(format, args...))
	}
}

// Frame takes the facts of the next frame.
func (r *Replay) Frame(facts []Fact) {
	for _, f := range facts {
		r.n, r.now = f.N, f.At
		r.judge(f)
		r.learn(f)
	}
	r.closeLeases()
	r.closeAlarms()
}

// End is for a fleet that has come to rest.
func (r *Replay) End() {
	r.endFamilies()
	r.endAlarms()
}

func (r *Replay) judge(f Fact) {
	r.judgeAuthority(f)
	switch state := f.State.(type) {
	case *wire.Item:
		if f.Type != wire.FactWorkForgotten {
			r.judgeItem(r.items[state.ID], state)
		}
	case *wire.Lease:
		r.judgeLease(f, state)
	case *wire.Spend:
		if f.Type == wire.FactBudgetSpent {
			r.judgeSpend(state)
		}
	case *wire.Alarm:
		r.judgeAlarm(f, state)
	}
}

// judgeItem takes an item as it was, or nil, and as it now is.
func (r *Replay) judgeItem(was *item, next *wire.Item) {
	if was == nil {
		r.judgeAdding(next)
		r.noteChildless(r.items[next.Parent])
		return
	}
	r.judgeFamily(was, next)
	r.noteLapses(was, next)
	switch before, after := was.Current(), next.Current(); {
	case after != nil && (before == nil || before.Fence != after.Fence):
		r.judgeHolds(was)
		r.judgeOverlap(next)
	case before != nil && after == nil:
		r.judgeStop(was, next)
	case was.State == wire.ItemWaiting && next.State == wire.ItemReady:
		r.noteRelease(was)
	}
}
