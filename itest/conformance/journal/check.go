package journal

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// The promises that [Check] finds broken, and the ways in which a journal can prove nothing.
var (
	ErrOverlap    = errors.New("a successor started before the holder had stopped")
	ErrLateStep   = errors.New("a holder stepped after a look that it began once its successor had started")
	ErrLateWrite  = errors.New("a holder's write was accepted after its successor had started")
	ErrFence      = errors.New("a fence did not rise")
	ErrRepeat     = errors.New("an effect's action was taken again")
	ErrUnaware    = errors.New("a holder that was succeeded never stopped")
	ErrNoEvidence = errors.New("the journal lacks a lease that changed hands, an attempt, a step or an action")
	ErrMalformed  = errors.New("the line is not of the protocol")
)

// tenure is one driver's time with the lease, or its attempt at the item.
type tenure struct {
	driver string
	fence  uint64
	// lookedLate is set if its last look began after it was succeeded.
	stopped, succeeded, lookedLate bool
}

type checker struct {
	// tenures has those of each kind, in order, and faults what the test did to each driver.
	tenures map[string][]*tenure
	faults  map[string]string
	acted   map[string]bool
	steps   int
}

// Check judges the journal of a run with one resource and one attempt at a time, and returns all that is wrong.
//
// A holder stops before its successor starts. There are two exceptions, since nothing can tell the holder in time:
//
//   - One that was paused may finish the step that it had looked for. Its first look afterwards stops it.
//   - One whose session an operator killed may go on until its next beat is answered.
//
// Both still stop, and in every case a fenced write is refused once the successor has started.
func Check(lines []string) error {
	c := checker{tenures: map[string][]*tenure{}, faults: map[string]string{}, acted: map[string]bool{}}
	var broken []error
	for i, line := range lines {
		if err := c.read(strings.Fields(line)); err != nil {
			broken = append(broken, fmt.Errorf("line %d, %q: %w", i+1, line, err))
		}
	}
	for kind, tenures := range c.tenures {
		for _, t := range tenures {
			if t.succeeded && !c.over(t) {
				broken = append(broken, fmt.Errorf("%s's %s %d: %w", t.driver, kind, t.fence, ErrUnaware))
			}
		}
	}
	if len(c.tenures["lease"]) < 2 || len(c.tenures["attempt"]) == 0 || c.steps == 0 || len(c.acted) == 0 {
		broken = append(broken, ErrNoEvidence)
	}
	return errors.Join(broken...)
}

func (c *checker) over(t *tenure) bool { return t.stopped || c.faults[t.driver] == Killed }

func (c *checker) read(words []string) error {
	if len(words) < 2 {
		return ErrMalformed
	}
	switch driver, event, rest := words[0], words[1], words[2:]; {
	case event == Killed, event == Paused, event == Evicted:
		c.faults[driver] = event
	case event == "answered":
	case event == "acted" && len(rest) == 1:
		if c.acted[rest[0]] {
			return ErrRepeat
		}
		c.acted[rest[0]] = true
	case len(rest) >= 2:
		fence, err := strconv.ParseUint(rest[1], 10, 64)
		if err != nil {
			return ErrMalformed
		}
		if event == "started" {
			return c.start(rest[0], &tenure{driver: driver, fence: fence})
		}
		for _, t := range c.tenures[rest[0]] {
			if t.driver == driver && t.fence == fence {
				return c.follow(t, event, strings.Join(rest[2:], " "))
			}
		}
		return ErrMalformed
	default:
		return ErrMalformed
	}
	return nil
}

func (c *checker) start(kind string, next *tenure) error {
	earlier := c.tenures[kind]
	c.tenures[kind] = append(earlier, next)
	if len(earlier) == 0 {
		return nil
	}
	last := earlier[len(earlier)-1]
	last.succeeded = true
	switch fault := c.faults[last.driver]; {
	case next.fence <= last.fence:
		return ErrFence
	case !c.over(last) && fault != Paused && fault != Evicted:
		return ErrOverlap
	}
	return nil
}

func (c *checker) follow(t *tenure, event, result string) error {
	switch event {
	case "looking":
		t.lookedLate = t.succeeded
	case "stepped":
		c.steps++
		if t.lookedLate && c.faults[t.driver] != Evicted {
			return ErrLateStep
		}
	case "stopped":
		t.stopped = true
	case "wrote":
		if t.succeeded && result == "ok" {
			return ErrLateWrite
		}
	default:
		return ErrMalformed
	}
	return nil
}
