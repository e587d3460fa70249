package check

import (
	"cmp"

	"github.com/muster/muster/pkg/wire"
)

// RecordsAreLinearizable checks each record's writes, and the reads not marked
// stale, against one order of events.
func RecordsAreLinearizable(e *Evidence) error {
	parts, reads := map[wire.Resource][]Call{}, false
	for _, c := range e.Calls {
		write := c.Endpoint == wire.RecordPut && (c.OK() || c.InDoubt || c.Code == wire.CodeConflict)
		read := c.Endpoint == wire.QueryRecord && (c.OK() && !c.Reply.Stale || c.Code == wire.CodeNotFound)
		if write || read {
			c.InDoubt = c.InDoubt && write // A read's lost attempt changed nothing.
			parts[c.Resource], reads = append(parts[c.Resource], c), reads || read && c.OK()
		}
	}
	return cmp.Or(linearizable[recordState](e, parts), need(reads, "a record that was read back"))
}

type recordState struct {
	version uint64
	value   int64
}

func (s recordState) equal(other recordState) bool { return s == other }

func (s recordState) is(r *wire.Record) bool { return s == recordState{r.Version, Number(r)} }

func (s recordState) after(c Call) (recordState, bool) {
	switch {
	case c.Code == wire.CodeNotFound:
		return s, s.version == 0
	case c.Endpoint == wire.QueryRecord:
		return s, s.is(c.Reply.Record)
	case c.IfVersion != nil && *c.IfVersion != s.version:
		return s, c.Code == wire.CodeConflict
	}
	next := recordState{s.version + 1, c.Value}
	return next, c.OK() && (c.InDoubt || next.is(c.Reply.Record))
}
