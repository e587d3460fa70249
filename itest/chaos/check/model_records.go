package check

import (
	"cmp"

	"github.com/muster/muster/pkg/wire"
)

// RecordsAreLinearizable checks each record's writes and removals, and the reads not marked
// stale, against one order of events.
func RecordsAreLinearizable(e *Evidence) error {
	parts, reads, stored := map[wire.Resource][]Call{}, false, firstStored(e)
	for _, c := range e.Calls {
		changes := c.Endpoint == wire.RecordPut || removesRecord(c)
		write := changes && (c.OK() || c.InDoubt || c.Code == wire.CodeConflict || c.Code == wire.CodeNotFound)
		read := c.Endpoint == wire.QueryRecord && (c.OK() && !c.Reply.Stale || c.Code == wire.CodeNotFound)
		if c.InDoubt && c.Endpoint == wire.RecordPut { // Only the ledger has the version at which it began a record.
			c.Reply.Record = stored[recordWrite{c.Resource, c.Session, c.Value}]
		}
		if write || read {
			c.InDoubt = c.InDoubt && write // A read's lost attempt changed nothing.
			parts[c.Resource], reads = append(parts[c.Resource], c), reads || read && c.OK()
		}
	}
	return cmp.Or(linearizable[recordState](e, parts), need(reads, "a record that was read back"))
}

func removesRecord(c Call) bool {
	return c.Endpoint == wire.RecordRemove || c.Endpoint == wire.AdminRecordRemove
}

type recordWrite struct {
	resource wire.Resource
	session  wire.SessionID
	value    int64
}

func firstStored(e *Evidence) map[recordWrite]*wire.Record {
	stored := map[recordWrite]*wire.Record{}
	for _, f := range e.Facts() {
		if f.Type == wire.FactRecordPut {
			write := recordWrite{f.Record.Resource, f.Record.Session, Number(f.Record)}
			stored[write] = cmp.Or(stored[write], f.Record)
		}
	}
	return stored
}

// recordState has version 0 while there is no record. Removed is then the last that there was.
type recordState struct {
	version, removed uint64
	value            int64
}

func (s recordState) equal(other recordState) bool { return s == other }

func (s recordState) is(r *wire.Record) bool {
	return s.version != 0 && s == recordState{version: r.Version, value: Number(r)}
}

func (s recordState) after(c Call) (recordState, bool) {
	switch {
	case c.Code == wire.CodeNotFound:
		return s, s.version == 0 && c.Endpoint != wire.RecordPut
	case c.Endpoint == wire.QueryRecord:
		return s, s.is(c.Reply.Record)
	case removesRecord(c) && s.version == 0:
		return s, false
	case c.IfVersion != nil && *c.IfVersion != s.version:
		return s, c.Code == wire.CodeConflict
	case removesRecord(c):
		return recordState{removed: s.version}, c.OK() && (c.InDoubt || s.is(c.Reply.Record))
	}
	next := recordState{version: cmp.Or(s.version, s.removed) + 1, value: c.Value}
	if s.version == 0 && c.Reply.Record != nil { // The removal of another may have it start higher.
		next.version = max(next.version, c.Reply.Record.Version)
	}
	return next, c.OK() && (c.InDoubt || next.is(c.Reply.Record))
}
