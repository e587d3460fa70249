package render

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

// Alarms shows a table of alarms, and one of those that were held back.
func (s *Screen) Alarms(reply wire.Alarms) {
	s.warnIfStale(reply.Stale)
	if len(reply.Alarms)+len(reply.HeldBack) == 0 {
		s.Line("No alarms.")
		return
	}
	rows := []row{{"RAISED", "AGENT", "SESSION", "KIND", "SUPPRESSED", "DETAIL"}}
	for _, alarm := range reply.Alarms {
		rows = append(rows, row{
			s.stamp(alarm.At), cmp.Or(string(alarm.Agent), blank), cmp.Or(alarm.Session.Short(), blank),
			string(alarm.Kind),
			strconv.Itoa(alarm.Suppressed),
			join(" ", s.alarmMarks(alarm), s.clipDetail(alarm, 2*textWidth)),
		})
	}
	s.table(rows)
	rows = []row{{"HELD BACK UNTIL", "AGENT", "KIND", "COUNT", "WHICH"}}
	for _, held := range reply.HeldBack {
		first := row{s.stamp(held.SummarizedAt), string(held.Agent), string(held.Kind), strconv.Itoa(held.Count)}
		for _, name := range s.heldNames(held, 2*textWidth) {
			rows = append(rows, append(first, name))
			first = row{"", "", "", ""}
		}
	}
	s.section(rows)
}

// clipDetail keeps the command with which a detail may end, since that is what its reader does next.
func (s *Screen) clipDetail(alarm wire.Alarm, width int) string {
	detail, hint := s.Localize(alarm.Detail), ""
	if at := strings.LastIndex(detail, role.HintStart); at >= 0 {
		detail, hint = detail[:at], detail[at:]
	}
	return clip(detail, width) + clip(hint, textWidth)
}

// alarmMarks goes before an alarm's detail, where a long one cannot hide it.
func (s *Screen) alarmMarks(alarm wire.Alarm) string {
	marks := when(!alarm.ClearedAt.IsZero(), "[cleared "+s.stamp(alarm.ClearedAt)+"]")
	if alarm.ExitCode != nil {
		marks = join(" ", marks, fmt.Sprintf("[exit %d]", *alarm.ExitCode))
	}
	return marks
}

func (s *Screen) alarmDetail(happened wire.FactType, alarm wire.Alarm) string {
	if held := alarm.HeldBack; held != nil && happened == wire.FactAlarmSummarized {
		names := strings.Join(s.heldNames(*held, textWidth/2), "; ")
		return fmt.Sprintf("%s: %d held back: %s", alarm.Kind, held.Count, names)
	}
	detail := s.clipDetail(alarm, textWidth)
	return join(": ", string(alarm.Kind), join(" ", s.alarmMarks(alarm), detail))
}

func (s *Screen) heldNames(held wire.HeldBack, width int) (names []string) {
	for _, alarm := range held.Sample {
		names = append(names, cmp.Or(clip(s.Localize(alarm.Detail), width), "session "+alarm.Session.Short()))
	}
	if rest := held.Count - len(names); rest > 0 {
		names = append(names, fmt.Sprintf("and %d more", rest))
	}
	return names
}
