package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// QuietBeats is how many answered beats make a spell worth judging.
const QuietBeats = 20

// BeatsAppendNothing checks P11: while the fleet hears only beats, and no role
// changes hands, its ledger gains no frame, not even an empty one.
func BeatsAppendNothing(e *Evidence) error {
	judged := false
	for _, spell := range e.Spells {
		if spell.Failover {
			continue
		}
		beats := e.count(spell.Span, func(c Call) bool { return c.Endpoint == wire.Beat && c.OK() })
		if spell.After != spell.Before {
			return fmt.Errorf("%d beats took the ledger from frame %d to %d", beats, spell.Before, spell.After)
		}
		judged = judged || beats >= QuietBeats
	}
	return need(judged, "a spell of beats alone")
}

// TighteningGoesFirst checks P12: no kill, freeze or sweep is ever shed, and under
// a flood they are answered, with the kill ahead of writes that were sent before it.
func TighteningGoesFirst(e *Evidence) error {
	tightening := []wire.Endpoint{wire.SessionKill, wire.AgentFreeze, wire.Sweep}
	for _, c := range e.Calls {
		if c.Code == wire.CodeOverloaded && slices.Contains(tightening, c.Endpoint) {
			return fmt.Errorf("an order was shed: %s", describe(c))
		}
	}
	judged, overtook := 0, false
	for _, flood := range e.Floods {
		unanswered := slices.ContainsFunc(tightening, func(endpoint wire.Endpoint) bool {
			return e.count(flood.Span, func(c Call) bool { return c.Endpoint == endpoint && c.Answered() }) == 0
		})
		if !unanswered {
			judged, overtook = judged+1, overtook || flood.Overtaken > 0
		}
	}
	if judged > 0 && !overtook {
		return fmt.Errorf("in each of %d floods the kill waited for every write before it", judged)
	}
	return cmp.Or(need(len(e.Floods) > 0, "a flood"), need(judged > 0, "a kill, a freeze and a sweep during a flood"))
}

// count counts the matching calls that lie within a span.
func (e *Evidence) count(within Span, match func(Call) bool) (n int) {
	for _, c := range e.Calls {
		if within.From <= c.From && c.To <= within.To && match(c) {
			n++
		}
	}
	return n
}
