package rules

import (
	"cmp"
	"fmt"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// Put writes a record under a lease that authorises it.
func (d *Decision) Put(name wire.Agent, r *wire.PutRequest) (wire.RecordReply, error) {
	s, err := d.writer(name, r.Session, r.Fence, r.Resource)
	if err != nil {
		return wire.RecordReply{}, err
	}
	version, more, bytes := uint64(0), 1, len(r.Value)
	if old := ledger.As[wire.Record](d.records[r.Resource]); old != nil { // What does not grow can always be written.
		version, more, bytes = old.Version, 0, bytes-len(old.Value)
	}
	if err := d.used.records.Room(&d.settings, wire.QuotaRecords, name, more, bytes); err != nil {
		return wire.RecordReply{}, err
	}
	if err := checkVersion(r.Resource, version, r.IfVersion); err != nil {
		return wire.RecordReply{}, err
	}
	record := &wire.Record{
		Resource: r.Resource, Value: r.Value, Version: cmp.Or(version, d.floor) + 1, Fence: r.Fence, Agent: name,
		Session: s.ID, At: d.Now,
	}
	return wire.RecordReply{Record: *record}, d.commit(s.did(recordChange(wire.FactRecordPut, record)))
}

// RemoveRecord removes a record under a lease that authorises a write to it.
func (d *Decision) RemoveRecord(name wire.Agent, r *wire.RemoveRecordRequest) (wire.RecordReply, error) {
	s, err := d.writer(name, r.Session, r.Fence, r.Resource)
	if err != nil {
		return wire.RecordReply{}, err
	}
	return d.removeRecord(r.Resource, r.IfVersion, s.did)
}

// RemoveRecordByOrder removes a record for an operator, who needs no lease.
func (d *Decision) RemoveRecordByOrder(r *wire.RecordOrder) (wire.RecordReply, error) {
	return d.removeRecord(r.Resource, r.IfVersion, func(c ledger.Change) ledger.Change { return ordered(r.Order, c) })
}

// removeRecord has sign say who removes it.
func (d *Decision) removeRecord(
	resource wire.Resource, ifVersion *uint64, sign func(ledger.Change) ledger.Change,
) (wire.RecordReply, error) {
	record := ledger.As[wire.Record](d.records[resource])
	if record == nil {
		return wire.RecordReply{}, wire.Errorf(wire.CodeNotFound,
			"there is no record %q; `muster record ls` lists them", resource)
	}
	if err := checkVersion(resource, record.Version, ifVersion); err != nil {
		return wire.RecordReply{}, err
	}
	floor := &ledger.Floor{Version: max(d.floor, record.Version)}
	return wire.RecordReply{Record: *record}, d.commit(sign(recordChange(wire.FactRecordRemoved, record)),
		ledger.Change{Type: ledger.FactFloorSet, Key: ledger.KeyFloor, State: ledger.Of(floor)})
}

func recordChange(fact wire.FactType, record *wire.Record) ledger.Change {
	return ledger.Change{
		Type: fact, Key: wire.KindRecord.Key(string(record.Resource)), State: ledger.Of(record),
		Removed: fact == wire.FactRecordRemoved,
	}
}

func checkVersion(resource wire.Resource, version uint64, wanted *uint64) error {
	if wanted != nil && *wanted != version {
		return wire.Errorf(wire.CodeConflict, "record %q is at version %d, not %d; read it again",
			resource, version, *wanted)
	}
	return nil
}

// writer returns the session, if its lease with that fence authorises a write to the resource.
func (d *Decision) writer(
	name wire.Agent, id wire.SessionID, fence wire.Fence, resource wire.Resource,
) (*session, error) {
	s, l, err := d.holder(name, id, fence)
	if err != nil {
		return nil, err
	}
	if !l.MayWrite(resource) {
		return nil, unauthorised(l.Lease, resource)
	}
	return s, nil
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
