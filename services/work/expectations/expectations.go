// Package expectations has the rules for when an agent is absent. It serves the mesh alone, and its API may change.
//
// Every reading here is of one clock: for how long the mesh has listened, over all terms.
package expectations

import (
	"cmp"
	"fmt"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// recovery is how long an agent has to come back after an outage, unless its grace is shorter.
const recovery = time.Minute

// Clock is a moment.
type Clock struct {
	Now time.Time
	// Listened is the reading, and Unbroken how much of it has passed since the last outage.
	Listened, Unbroken time.Duration
}

// Set returns the expectation that a spec describes. The old one is nil if it is new.
func Set(old *wire.Expectation, spec *wire.ExpectationSpec, clock Clock) *wire.Expectation {
	old = cmp.Or(old, &wire.Expectation{})
	next := &wire.Expectation{
		Agent: spec.Agent, Live: spec.Live, SucceedsEvery: spec.SucceedsEvery, Owner: old.Owner,
		Grace: *cmp.Or(spec.Grace, new(wire.ToMillis(wire.DefaultAbsenceGrace))),
	}
	switch {
	case next.SucceedsEvery == 0:
	case old.SucceedsEvery == 0:
		next.Since, next.CountedFrom = clock.Now, wire.ToMillis(clock.Listened)
	default:
		next.Since, next.SucceededAt, next.CountedFrom = old.Since, old.SucceededAt, old.CountedFrom
	}
	return next
}

// coarseness is how soon after a stored success another is not worth a fact. The alarm allows for that.
func coarseness(x *wire.Expectation) time.Duration {
	return min(x.SucceedsEvery.Duration()/20, 10*time.Second)
}

// Succeed returns the expectation after a success at that time, or nil if that changes nothing.
func Succeed(x *wire.Expectation, at time.Time, clock Clock) *wire.Expectation {
	if x.SucceedsEvery == 0 || at.Before(x.Since) || !at.After(x.SucceededAt) {
		return nil
	}
	// After a step back the time stands still, so only the listening clock shows that one which is new is not close.
	coarse := coarseness(x)
	isNew, listened := clock.Now.Sub(at) <= coarse, clock.Listened-x.CountedFrom.Duration()
	if at.Sub(x.SucceededAt) <= coarse && (!isNew || listened <= coarse) {
		return nil
	}
	next := *x
	next.SucceededAt, next.CountedFrom = at, wire.ToMillis(clock.Listened)
	return &next
}

// Overdue returns the reading at which it will have gone without a success for too long.
func Overdue(x *wire.Expectation) time.Duration {
	return (x.CountedFrom + x.SucceedsEvery + x.Grace).Duration() + coarseness(x)
}

// Seen is what is known of an agent beside its expectation.
type Seen struct {
	Sessions int
	// ShortFrom is the reading since which those have been too few, if they are.
	ShortFrom time.Duration
	// Absent is set while its alarm stands.
	Absent bool
}

// Verdict says whether an agent is absent.
type Verdict struct {
	// Why is empty unless it is.
	Why string
	// Left is for how long the mesh must listen until it is, or 0 if that is not coming.
	Left time.Duration
}

// Judge ends an absence only when all that is expected is met, so that one which changes its cause raises one alarm.
func Judge(x *wire.Expectation, seen Seen, clock Clock) (v Verdict) {
	recovering := min(x.Grace.Duration(), recovery) - clock.Unbroken
	weigh := func(left time.Duration, why func() string) {
		if !seen.Absent {
			left = max(left, recovering)
		}
		if left <= 0 {
			v.Why = cmp.Or(v.Why, why())
		} else if v.Left == 0 || left < v.Left {
			v.Left = left
		}
	}
	if seen.Sessions < x.Live {
		left := seen.ShortFrom + x.Grace.Duration() - clock.Listened
		if seen.Absent {
			left = 0
		}
		weigh(left, func() string {
			return fmt.Sprintf("agent %s has %d of the %d live sessions that are expected",
				x.Agent, seen.Sessions, x.Live)
		})
	}
	if x.SucceedsEvery != 0 {
		weigh(Overdue(x)-clock.Listened, func() string { return describeOverdue(x) })
	}
	if v.Why != "" {
		v.Left = 0
	}
	return v
}

func describeOverdue(x *wire.Expectation) string {
	last := "has not since " + units.Time(x.Since) + ", when that was set"
	if !x.SucceededAt.IsZero() {
		last = "last did at " + units.Time(x.SucceededAt)
	}
	return fmt.Sprintf("agent %s should succeed every %s, and %s",
		x.Agent, units.Duration(x.SucceedsEvery.Duration()), last)
}
