package render

import (
	"strconv"

	"github.com/muster/muster/pkg/wire"
)

// Records shows those at and beneath a prefix, which may be empty.
func (s *Screen) Records(list wire.Records, prefix wire.Resource) {
	s.warnIfStale(list.Stale)
	if s.isEmpty(len(list.Records)) {
		s.Line("%s.", join(" ", "There is no record", prefixed("at or beneath ", string(prefix))))
		return
	}
	rows := []row{{"RESOURCE", "VERSION", "WRITTEN", "BY", "VALUE"}}
	for _, record := range list.Records {
		value, _ := jsonLine(record.Value) // It was just decoded from JSON.
		rows = append(rows, row{
			string(record.Resource), strconv.FormatUint(record.Version, 10), s.stamp(record.At), string(record.Agent),
			clip(string(value), textWidth/2),
		})
	}
	s.table(rows)
}

// RecordRemoved confirms a removal.
func (s *Screen) RecordRemoved(reply wire.RecordReply) {
	s.Line("Removed %s, which was at version %d.", reply.Record.Resource, reply.Record.Version)
}
