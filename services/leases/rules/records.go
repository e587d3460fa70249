package rules

import (
	"fmt"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// Put writes a record under a lease that authorises it.
func (d *Decision) Put(name wire.Agent, r *wire.PutRequest) (wire.RecordReply, error) {
	s, l, err := d.holder(name, r.Session, r.Fence)
	if err != nil {
		return wire.RecordReply{}, err
	}
	if !l.MayWrite(r.Resource) {
		return wire.RecordReply{}, unauthorised(l.Lease, r.Resource)
	}
	version, more, bytes := uint64(0), 1, len(r.Value)
	if old := ledger.As[wire.Record](d.records[r.Resource]); old != nil { // What does not grow can always be written.
		version, more, bytes = old.Version, 0, bytes-len(old.Value)
	}
	if err := d.used.records.Room(&d.settings, wire.QuotaRecords, name, more, bytes); err != nil {
		return wire.RecordReply{}, err
	}
	if r.IfVersion != nil && *r.IfVersion != version {
		return wire.RecordReply{}, wire.Errorf(wire.CodeConflict, "record %q is at version %d, not %d; read it again",
			r.Resource, version, *r.IfVersion)
	}
	record := &wire.Record{
		Resource: r.Resource, Value: r.Value, Version: version + 1, Fence: r.Fence, Agent: name,
		Session: s.ID, At: d.Now,
	}
	change := ledger.Change{
		Type: wire.FactRecordPut, Key: wire.KindRecord.Key(string(r.Resource)), State: ledger.Of(record),
	}
	return wire.RecordReply{Record: *record}, d.commit(s.did(change))
}

// unauthorised says why a lease authorises no write to a resource.
func unauthorised(l *wire.Lease, resource wire.Resource) error {
	switch {
	case l.Shared:
		return wire.Errorf(wire.CodeStaleFence, "the lease with fence %d is shared, and authorises no write", l.Fence)
	case l.Slot != nil:
		return wire.Errorf(wire.CodeStaleFence, "the lease with fence %d is a slot, and writes only beneath %q, not %q",
			l.Fence, fmt.Sprintf("%s/%d", l.Resources[0], *l.Slot), resource)
	}
	return wire.Errorf(wire.CodeStaleFence, "the lease with fence %d does not cover %q", l.Fence, resource)
}
