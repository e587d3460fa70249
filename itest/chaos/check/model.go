package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/muster/muster/pkg/wire"
)

// searchLimit stops a search that has run away. Histories take milliseconds.
const searchLimit = 30 * time.Second

// state is what a sequential Muster would remember of one part of a history.
// Its zero value is the start, and its methods never change it.
type state[S any] interface {
	// after returns the next state, or false if the call cannot have had its result in this one.
	// A call in doubt comes as a success with no reply.
	after(Call) (S, bool)
	equal(S) bool
}

// linearizable searches each part for an order of its calls that explains every answer.
//
// A call in doubt may or may not have been applied, at any time until its session
// is known to have ended. Clients give up a session after one, which keeps few open at once.
func linearizable[S state[S], Part ~string](e *Evidence, parts map[Part][]Call) error {
	model := porcupine.NondeterministicModel{
		Init:  func() []any { return []any{*new(S)} },
		Equal: func(a, b any) bool { return a.(S).equal(b.(S)) },
		Step: func(before, input, _ any) (states []any) {
			c := input.(Call)
			if c.InDoubt {
				states, c.Code = append(states, before), ""
			}
			if next, ok := before.(S).after(c); ok {
				states = append(states, next)
			}
			return states
		},
	}
	ended := e.knownEndings()
	for _, part := range slices.Sorted(maps.Keys(parts)) {
		var history []porcupine.Operation
		for _, c := range parts[part] {
			if c.InDoubt {
				c.To = max(c.To, cmp.Or(ended[c.Session], math.MaxInt64))
			}
			history = append(history, porcupine.Operation{Input: c, Call: int64(c.From), Return: int64(c.To)})
		}
		switch result, info := porcupine.CheckOperationsVerbose(model.ToModel(), history, searchLimit); result {
		case porcupine.Unknown:
			return fmt.Errorf("the %d calls about %q could not be checked in %v", len(history), part, searchLimit)
		case porcupine.Illegal:
			return fmt.Errorf("the calls about %q are not linearizable; no order explains: %s", part,
				describe(unexplained(parts[part], info)))
		}
	}
	return nil
}

// unexplained returns the first call to have been answered that the longest order leaves out.
func unexplained(calls []Call, info porcupine.LinearizationInfo) (first Call) {
	var longest []int
	for _, order := range info.PartialLinearizations()[0] {
		if len(order) > len(longest) {
			longest = order
		}
	}
	for i, c := range calls {
		if !c.InDoubt && !slices.Contains(longest, i) && (first.Endpoint == "" || c.To < first.To) {
			first = c
		}
	}
	return first
}

// knownEndings returns when any client first learned of each session's ending.
func (e *Evidence) knownEndings() map[wire.SessionID]time.Duration {
	known := map[wire.SessionID]time.Duration{}
	learn := func(s *wire.Session, at time.Duration) {
		if s != nil && !s.Live() {
			known[s.ID] = min(cmp.Or(known[s.ID], at), at)
		}
	}
	for _, c := range e.Calls {
		learn(c.Reply.Session, c.To)
		for _, s := range c.Reply.Sessions {
			learn(&s, c.To)
		}
	}
	for _, view := range e.Views {
		for _, f := range view.Facts {
			learn(f.Session, view.To)
		}
	}
	return known
}

func describe(c Call) string {
	text, _ := json.Marshal(c) // It is plain data.
	return string(text)
}
