package render

import (
	"cmp"
	"fmt"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// Fact shows one fact on one line. Its columns have fixed widths, since a
// followed log cannot know what is to come.
func (s *Screen) Fact(fact wire.Fact) {
	line := fmt.Sprintf("%s %6d  %-16s  %-12s  %-8s", s.stamp(fact.At), fact.N, fact.Type,
		cmp.Or(string(fact.Agent), blank), cmp.Or(fact.Session.Short(), blank))
	s.table([]row{{line, s.factDetail(fact)}})
}

func (s *Screen) factDetail(fact wire.Fact) string {
	order := join(": ", prefixed("by ", fact.By), clip(fact.Note, textWidth))
	var detail string
	switch fact.Key.Kind() {
	case wire.KindSession: // An ended session has the order in it.
		return describe(fact, func(session wire.Session) string { return s.sessionDetail(fact.Type, session) })
	case wire.KindAgent:
	case wire.KindLease:
		detail = describe(fact, func(l wire.Lease) string { return fmt.Sprintf("%s (fence %d)", some(l.Resources, 10), l.Fence) })
	case wire.KindClaim:
		detail = describe(fact, func(c wire.Claim) string { return string(c.Resource) })
	case wire.KindRecord:
		detail = describe(fact, func(r wire.Record) string { return fmt.Sprintf("%s (version %d)", r.Resource, r.Version) })
	case wire.KindEdge:
		detail = describe(fact, func(e wire.Edge) string { return fmt.Sprintf("%s %s -> %s", e.Kind, e.From.Short(), e.To.Short()) })
	case wire.KindAlarm:
		detail = describe(fact, func(a wire.Alarm) string { return alarmDetail(fact.Type, a) })
	case ledger.KindWebhook:
		detail = webhookDetail(fact)
	case wire.KindRole:
		detail = describe(fact, func(r wire.Role) string { return fmt.Sprintf("%s on %s", r.Service, r.Instance) })
	case wire.KindMessage:
		detail = describe(fact, messageDetail)
	case wire.KindSettings:
		detail = describe(fact, settingsDetail)
	default:
		detail = workDetail(fact)
	}
	return join(" ", detail, order)
}

func (s *Screen) sessionDetail(happened wire.FactType, session wire.Session) string {
	switch happened {
	case wire.FactSessionOpened:
		return join("; ", prefixed("child of ", session.Parent.Short()), clip(session.Title, textWidth))
	case wire.FactSessionExpiring:
		return "expires " + s.stamp(session.ExpiresAt)
	case wire.FactSessionRetiring:
		asked := cmp.Or(session.Retiring, &wire.Retirement{})
		return join(": ", prefixed("by ", asked.By), clip(asked.Note, textWidth))
	default:
		return join(", ", string(session.Reason), s.ending(session))
	}
}

func settingsDetail(settings wire.Settings) string {
	var detail string
	for _, setting := range settingRows(settings) {
		detail = join(" ", detail, setting[0]+"="+setting[1])
	}
	return detail
}

// describe falls back on the key, so that a state from a newer mesh still gets its line.
func describe[State any](fact wire.Fact, detail func(State) string) string {
	var state State
	if wire.Unmarshal(fact.State, &state) != nil {
		return string(fact.Key)
	}
	return detail(state)
}
