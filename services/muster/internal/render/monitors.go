package render

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/muster/muster/pkg/wire"
)

// Monitors shows a table of the monitors that are watching.
func (s *Screen) Monitors(list wire.Monitors) {
	if s.isEmpty(len(list.Monitors)) {
		s.Line("No item waits for a monitor.")
		return
	}
	s.monitorTable("ITEM", list.Monitors)
}

// Signalled confirms a signal.
func (s *Screen) Signalled(reply wire.SignalReply) {
	s.Line("Signalled %s to %s.", reply.Signal.Target, count(reply.Monitors, "monitor"))
}

func (s *Screen) monitorTable(heading string, monitors []wire.Monitor) {
	rows := []row{{heading, "STATE", "REVISION", "UNCHANGED", "DUE", "TARGET"}}
	for _, m := range monitors {
		state, due := string(m.State), "in "+roughly(m.DueAt.Sub(s.now))
		switch {
		case m.State != wire.MonitorWatching:
			due = blank
		case m.Unattended:
			state, due = "unattended", s.ago(m.DueAt)
		case m.Observer != nil:
			state, due = "reading", "now"
		}
		if m.Replan {
			state += ",replan"
		}
		rows = append(rows, row{
			m.Item.Short(), state, cmp.Or(string(m.Revision), blank), strconv.Itoa(m.Unchanged), due,
			join("; ", clip(m.Target, textWidth), observed(m)),
		})
	}
	s.table(rows)
}

func observed(m wire.Monitor) string {
	var last string
	if m.Observation != nil {
		last = fmt.Sprintf("saw %q", clip(*m.Observation, textWidth/2))
	}
	return join("; ", last, clip(m.Problem, textWidth))
}
