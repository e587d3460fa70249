package console

import (
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// defaultStepTime is how long a step is expected to take while none of its goal has been done.
const defaultStepTime = time.Minute

// criticalPath returns the chain of steps that decided a goal's end, or is expected to, the earliest first. A step
// follows the prerequisite that ends last, of its own and its ancestors', and a parent ends with its last child.
// Only steps without children are named.
func (f *forecast) criticalPath() []wire.ItemID {
	if len(f.goal.children) == 0 {
		return nil
	}
	var path []wire.ItemID
	named := map[*forecastStep]bool{}
	for at := f.lastLeaf(f.goal); at != nil && !named[at]; at = f.lastLeaf(f.decider(at)) {
		named[at] = true
		path = append(path, at.ID)
	}
	slices.Reverse(path)
	return path
}

// forecast works out when each step of a goal ended, or will. It expects every
// step that is still to be done to take the median time of those that are, and to find a worker.
type forecast struct {
	goal     *forecastStep
	steps    map[wire.ItemID]*forecastStep
	now      time.Time
	stepTime time.Duration
	// guessed is set if no step is done, so that only the order of the times means anything.
	guessed bool
	// over is set if the goal is finished, so that nothing in it will run again.
	over bool
}

type forecastStep struct {
	*wire.Branch
	parent   *forecastStep
	children []*forecastStep
	// end, awaited and lastChild are each worked out once.
	end                    time.Time
	awaited, lastChild     *forecastStep
	endKnown, awaitedKnown bool
}

// newForecast takes the goal first, and each item before its children.
func newForecast(tree []wire.Branch, now time.Time) *forecast {
	f := &forecast{
		steps: make(map[wire.ItemID]*forecastStep, len(tree)), now: now,
		stepTime: medianTime(tree), over: tree[0].State.Finished(),
	}
	if f.stepTime == 0 {
		f.stepTime, f.guessed = defaultStepTime, true
	}
	for i := range tree {
		step := &forecastStep{Branch: &tree[i], parent: f.steps[tree[i].Parent]}
		f.steps[step.ID] = step
		if step.parent != nil {
			step.parent.children = append(step.parent.children, step)
		}
	}
	f.goal = f.steps[tree[0].ID]
	return f
}

// interval is a time to come. It counts from now, which moves on while a step waits.
type interval struct {
	From wire.Millis `json:"from_ms"`
	To   wire.Millis `json:"to_ms"`
}

// ahead returns when what is left of a step is expected to run, or nil if it has children or nothing is left.
func (f *forecast) ahead(id wire.ItemID) *interval {
	step := f.steps[id]
	if f.settled(step) || len(step.children) > 0 {
		return nil
	}
	left := f.endOf(step).Sub(f.now)
	return &interval{wire.ToMillis(max(0, left-f.stepTime)), wire.ToMillis(left)}
}

// medianTime returns 0 if no step is done.
func medianTime(tree []wire.Branch) time.Duration {
	var times []wire.Millis
	for i := range tree {
		if step := &tree[i]; step.State == wire.ItemDone && step.Tries > 0 && !step.Skipped {
			times = append(times, step.Time)
		}
	}
	if len(times) == 0 {
		return 0
	}
	slices.Sort(times)
	return max(times[len(times)/2].Duration(), time.Millisecond) // A longer chain must end later.
}

// settled reports whether a step's end is past. One that failed has to run again before its goal can end.
func (f *forecast) settled(step *forecastStep) bool {
	return step.State == wire.ItemDone || f.over && step.State.Finished()
}

func (f *forecast) endOf(step *forecastStep) time.Time {
	if step.endKnown {
		return step.end
	}
	step.endKnown = true // Pages that were read at different times may make a cycle.
	switch {
	case f.settled(step):
		step.end = step.FinishedAt
	case len(step.children) > 0:
		step.end = later(f.now, f.endOf(f.lastChildOf(step)))
	case step.State == wire.ItemRunning:
		step.end = f.now.Add(max(f.stepTime-step.Time.Duration(), time.Millisecond))
	default:
		start := f.now
		if awaited := f.awaitedBy(step); awaited != nil {
			start = later(start, f.endOf(awaited))
		}
		step.end = start.Add(f.stepTime)
	}
	return step.end
}

// endsLast returns b if it ends after a. Either may be nil.
func (f *forecast) endsLast(a, b *forecastStep) *forecastStep {
	if a == nil || b != nil && f.endOf(b).After(f.endOf(a)) {
		return b
	}
	return a
}

func (f *forecast) lastChildOf(step *forecastStep) *forecastStep {
	if step.lastChild == nil {
		for _, child := range step.children {
			step.lastChild = f.endsLast(step.lastChild, child)
		}
	}
	return step.lastChild
}

// awaitedBy returns the prerequisite that ends last, of a step's own and its ancestors', or nil.
func (f *forecast) awaitedBy(step *forecastStep) *forecastStep {
	if step == nil {
		return nil
	}
	if !step.awaitedKnown {
		step.awaitedKnown = true
		step.awaited = f.awaitedBy(step.parent)
		for _, id := range slices.Concat(step.After, step.AfterAny) {
			step.awaited = f.endsLast(step.awaited, f.steps[id]) // One outside the goal is nil.
		}
	}
	return step.awaited
}

// decider returns what a step waited for last, unless it ended without waiting for that, as when it was skipped.
func (f *forecast) decider(step *forecastStep) *forecastStep {
	awaited := f.awaitedBy(step)
	if awaited == nil || f.endOf(awaited).After(f.endOf(step)) {
		return nil
	}
	return awaited
}

// lastLeaf returns the step without children that a step ends with, which may be itself.
func (f *forecast) lastLeaf(step *forecastStep) *forecastStep {
	for step != nil && len(step.children) > 0 {
		step = f.lastChildOf(step)
	}
	return step
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
