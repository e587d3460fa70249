package render

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// Item shows all that is known of an item. Why it stands there and the next step come last, nearest the prompt.
func (s *Screen) Item(detail wire.ItemDetail) {
	item := detail.Item
	var needs []string
	for _, need := range detail.Needs {
		needs = append(needs, fmt.Sprintf("%s (%s)", need.ID.Short(), need.State))
	}
	s.fields(
		row{"Item", string(item.ID)}, row{"Title", item.Title}, row{"State", Standing(item)},
		row{
			"Queue", join(", ", string(item.Queue), fmt.Sprintf("priority %d", item.Priority),
				prefixed("only for ", string(item.Assignee))),
		},
		row{"Added", s.stamp(item.AddedAt) + " by " + cmp.Or(string(item.AddedBy), "an operator")},
		row{"Key", item.Key}, row{"Revision", string(item.Revision)}, row{"Family", family(detail)},
		row{"After", shortIDs(item.After)}, row{"After any", shortIDs(item.AfterAny)}, row{"Needs", some(needs, 10)},
		row{"Held by", item.HeldBy.Short()}, row{"Leases", some(leasedBy(item), 10)},
		row{"Paused", when(item.Paused, "by "+cmp.Or(string(item.PausedBy), "an operator"))},
		row{"Edited", when(item.Edits > 0, count(item.Edits, "time"))}, row{"Spent", spent(detail)},
		row{"Limits", limits(item)}, row{"ETag", string(item.ETag)}, row{"Body", item.Body}, row{"Result", item.Result},
	)
	s.attempts(item.Attempts)
	if detail.Handoff != nil {
		s.handoff(*detail.Handoff)
	}
	s.gates(item.Gates)
	if detail.Monitor != nil {
		s.gap()
		s.monitorTable("MONITOR", []wire.Monitor{*detail.Monitor})
	}
	s.effects(detail.Effects)
	s.gap()
	s.fields(row{"Why", s.Localize(item.Why)}, row{"Next", item.Next})
}

// fields shows those that have a value. Each of a value's lines is indented, so that none can pass for a field.
func (s *Screen) fields(fields ...row) {
	var rows []row
	for _, field := range fields {
		name := field[0]
		for line := range strings.Lines(field[1]) {
			rows, name = append(rows, row{name, plainLine(line)}), ""
		}
	}
	s.table(rows)
}

func family(detail wire.ItemDetail) string {
	children := fmt.Sprintf("%d children", detail.Children)
	if detail.Children == 1 {
		children = "1 child"
	}
	return join(", ", when(detail.Item.Goal, "a goal"), prefixed("child of ", detail.Item.Parent.Short()),
		when(detail.Children > 0 || detail.Item.Goal, children))
}

func shortIDs(ids []wire.ItemID) string {
	var short []string
	for _, id := range ids {
		short = append(short, id.Short())
	}
	return some(short, 10)
}

func spent(detail wire.ItemDetail) string {
	if limit := detail.Item.MaxSpend; limit > 0 {
		return fmt.Sprintf("%d of its cap of %d", detail.Spent, limit)
	}
	return when(detail.Spent > 0, strconv.FormatInt(detail.Spent, 10))
}

func limits(item wire.Item) string {
	text := fmt.Sprintf("%d of %s, backoff %s, cost %d", item.Failures, count(item.MaxFailures, "failure"),
		millis(item.Backoff), item.Cost)
	if item.Timeout > 0 {
		text += ", " + millis(item.Timeout) + " for each attempt"
	}
	if item.Stall > 0 {
		text += ", stalls after " + millis(item.Stall)
	}
	if item.Review {
		text += ", needs review"
	}
	return text
}

func (s *Screen) attempts(attempts []wire.Attempt) {
	rows := []row{{"ATTEMPT", "AGENT", "SESSION", "STARTED", "LASTED", "SPENT", "OUTCOME", "NOTE"}}
	for _, a := range attempts {
		rows = append(rows, row{
			strconv.Itoa(a.Number), string(a.Agent), a.Session.Short(), s.stamp(a.StartedAt),
			roughly(cmp.Or(a.EndedAt, s.now).Sub(a.StartedAt)),
			strconv.FormatInt(a.Spent, 10), cmp.Or(string(a.Outcome), "running"), clip(a.Note, 2*textWidth),
		})
	}
	s.section(rows)
}

func (s *Screen) handoff(h wire.Handoff) {
	fields := []row{
		{
			"Handoff",
			fmt.Sprintf("by %s in attempt %d", h.Agent, h.Attempt) + prefixed(", at revision ", string(h.Revision)),
		},
		{"Progress", h.Progress},
	}
	for _, e := range h.Evidence {
		fields = append(fields, row{
			"Evidence", fmt.Sprintf("%s (attempt %d%s)", e.Text, e.Attempt, prefixed(", at ", string(e.Revision))),
		})
	}
	s.gap()
	s.fields(append(fields, row{"Then", h.Next})...)
}

func (s *Screen) gates(gates []wire.Gate) {
	rows := []row{{"GATE", "STATE", "REVISION", "BY", "QUESTION"}}
	for _, g := range gates {
		rows = append(rows, row{
			string(g.Stage), string(g.State), cmp.Or(string(g.Revision), blank), cmp.Or(g.By, blank),
			join(" ", g.Question, prefixed("Answer: ", g.Note)),
		})
	}
	s.section(rows)
}

func (s *Screen) effects(effects []wire.Effect) {
	rows := []row{{"EFFECT", "STATE", "ATTEMPT", "DETAIL"}}
	for _, e := range effects {
		var toResolve string
		if e.State == wire.EffectUnknown {
			toResolve = prefixed("etag ", string(e.ETag))
		}
		rows = append(rows, row{e.Key, string(e.State), strconv.Itoa(e.Attempt),
			join("; ", clip(e.Intent, textWidth), prefixed("receipt: ", clip(e.Receipt, textWidth)),
				prefixed("resolved by ", e.ResolvedBy), toResolve)})
	}
	s.section(rows)
}
