package render

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// Applied shows what an apply changed.
func (s *Screen) Applied(reply wire.ApplyReply) { s.differences(reply, "Made %s.") }

// Differences shows what an apply would change.
func (s *Screen) Differences(reply wire.ApplyReply) {
	s.differences(reply, "Applying the file would make %s.")
}

func (s *Screen) differences(reply wire.ApplyReply, summary string) {
	total := len(reply.Differences) + reply.Omitted
	if total == 0 {
		s.Line("Nothing differs: the fleet matches the file.")
		return
	}
	for _, d := range reply.Differences {
		s.Line("%-6s %s %s", d.Remedy, d.Kind, d.Name)
		for _, change := range d.Fields {
			s.Line("         %s: %s -> %s", strings.TrimSuffix(change.Field, "_ms"),
				fieldValue(change.Field, change.From), fieldValue(change.Field, change.To))
		}
	}
	if reply.Omitted > 0 && len(reply.Differences) > 0 {
		s.Line("… and %d more", reply.Omitted)
	}
	s.Line(summary, count(total, "change"))
}

// fieldValue shows a duration as a fleet file has it.
func fieldValue(field, json string) string {
	millis, err := strconv.ParseInt(json, 10, 64)
	if err == nil && strings.HasSuffix(field, "_ms") {
		return units.Duration(wire.Millis(millis).Duration())
	}
	return cmp.Or(json, "(not set)")
}
