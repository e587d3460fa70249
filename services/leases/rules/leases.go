package rules

import (
	"cmp"
	"iter"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

const (
	// releaseGrowth is the most by which the release of a lease is longer than its grant.
	releaseGrowth = 40
	// maxEndingBytes leaves room in a frame for an alarm and for a later note,
	// retirement and end note, in which every byte may need an escape of six.
	maxEndingBytes = ledger.MaxFrameBytes - 6*(3*wire.MaxNoteBytes+3*wire.MaxByBytes) - 4<<10
)

// Holding returns the session's lease on exactly these resources, or nil. That of
// an attempt does not count. It refuses a session that cannot act.
func (d *Decision) Holding(name wire.Agent, r *wire.ResourcesRequest) (*wire.Lease, error) {
	s, err := d.live(name, r.Session)
	if err != nil {
		return nil, err
	}
	for _, l := range d.held.At(r.Resources[0]) {
		if l.Session == s.ID && l.Item == "" && slices.Equal(l.Resources, r.Resources) {
			return l.Lease, nil
		}
	}
	return nil, nil //nolint:nilnil // It holds none.
}

// Obstacle returns why the session cannot have a lease on the resources now, or nil.
func (d *Decision) Obstacle(name wire.Agent, r *wire.ResourcesRequest) error {
	if err := d.unclaimed(name, r.Resources); err != nil {
		return err
	}
	for l := range d.held.Overlapping(r.Resources...) {
		if l.Session != r.Session {
			return held(l, r.Resources)
		}
	}
	if d.restore != nil {
		return wire.Errorf(wire.CodeUnavailable,
			"the fleet was restored, and grants no lease in its first %v, "+
				"while earlier holders may still trust theirs", d.restore.Hold.Duration())
	}
	return nil
}

// Taken reports whether the obstacle is another session's lease, without the cost of describing it.
func (s *State) Taken(name wire.Agent, r *wire.ResourcesRequest) bool {
	for l := range s.held.Overlapping(r.Resources...) {
		if l.Session != r.Session {
			return s.unclaimed(name, r.Resources) == nil
		}
	}
	return false
}

// Lessee returns a session with a lease that overlaps the resource, if there is one. No other can have the resource.
func (s *State) Lessee(resource wire.Resource) (wire.SessionID, bool) {
	for l := range s.held.Overlapping(resource) {
		return l.Session, true
	}
	return "", false
}

func held(l *lease, wanted []wire.Resource) error {
	resource := l.Resources[max(0, slices.IndexFunc(l.Resources, func(r wire.Resource) bool {
		return slices.ContainsFunc(wanted, r.Overlaps)
	}))]
	refusal := wire.Errorf(wire.CodeHeld, "%q is held by agent %q (session %s, fence %d)", resource, l.Agent,
		l.Session.Short(), l.Fence)
	refusal.Holder = &wire.Holder{Lease: l.Lease}
	return refusal
}

// Acquire grants a lease on all of the resources or on none. A session that
// already holds exactly these gets that lease again.
func (d *Decision) Acquire(name wire.Agent, r *wire.ResourcesRequest) (wire.LeaseReply, error) {
	granted, err := d.Holding(name, r)
	if granted != nil {
		return wire.LeaseReply{Lease: *granted}, nil
	}
	if err == nil {
		err = cmp.Or(d.Obstacle(name, r), d.used.leases.Room(&d.settings, wire.QuotaLeases, name, len(r.Resources)))
	}
	if err != nil {
		return wire.LeaseReply{}, err
	}
	s := d.sessions[r.Session]
	granted = &wire.Lease{Fence: d.n + 1, Resources: r.Resources, Agent: name, Session: s.ID, GrantedAt: d.Now}
	entries, err := d.number([]ledger.Change{
		s.did(ledger.Change{Type: wire.FactLeaseGranted, Key: leaseKey(granted), State: ledger.Of(granted)}),
	})
	if err != nil {
		return wire.LeaseReply{}, err
	}
	if s.bytes+ledger.Size(entries)+releaseGrowth > maxEndingBytes {
		return wire.LeaseReply{}, wire.Errorf(wire.CodeTooLarge,
			"this session's %d leases are all that one commit can free when it ends; release some, "+
				"or lease a parent path", len(s.leases))
	}
	d.record(entries)
	return wire.LeaseReply{Lease: *granted}, nil
}

// Reacquire answers a repeat of the acquire that made fact n.
func (d *Decision) Reacquire(name wire.Agent, r *wire.ResourcesRequest, n wire.Fence) (wire.LeaseReply, error) {
	l, err := d.Holding(name, r)
	if err != nil {
		return wire.LeaseReply{}, err
	}
	if l == nil || l.Fence > n {
		return wire.LeaseReply{}, wire.Errorf(wire.CodeStaleFence,
			"the lease that this request was granted has since been freed")
	}
	return wire.LeaseReply{Lease: *l}, nil
}

// Release frees a session's lease.
func (d *Decision) Release(name wire.Agent, r *wire.ReleaseRequest) (wire.LeaseReply, error) {
	s, l, err := d.holder(name, r.Session, r.Fence)
	if err != nil {
		return wire.LeaseReply{}, err
	}
	if l.Item != "" {
		return wire.LeaseReply{}, wire.Errorf(wire.CodeConflict,
			"the lease with fence %d is item %s's, and is freed when the attempt ends", l.Fence, l.Item.Short())
	}
	return wire.LeaseReply{Lease: *l.Lease}, d.commit(s.releases(l))
}

// Cancel frees the session's lease on exactly these resources, if it has one.
func (d *Decision) Cancel(name wire.Agent, r *wire.CancelRequest) (wire.EmptyReply, error) {
	l, err := d.Holding(name, &r.ResourcesRequest)
	if l != nil && !r.WaitOnly {
		err = d.commit(d.sessions[r.Session].releases(d.leases[l.Fence]))
	}
	return wire.EmptyReply{}, err
}

// Held yields the resources on which a session has leases.
func (s *State) Held(id wire.SessionID) iter.Seq[[]wire.Resource] {
	return func(yield func([]wire.Resource) bool) {
		if live := s.sessions[id]; live != nil {
			for _, l := range live.leases {
				if !yield(l.Resources) {
					return
				}
			}
		}
	}
}

func (d *Decision) holder(name wire.Agent, id wire.SessionID, fence wire.Fence) (*session, *lease, error) {
	s, err := d.live(name, id)
	if err != nil {
		return nil, nil, err
	}
	l := d.leases[fence]
	if l == nil || l.Session != id {
		return nil, nil, wire.Errorf(wire.CodeStaleFence,
			"this session holds no lease with fence %d; stop, and acquire again", fence)
	}
	return s, l, nil
}

func (s *session) releases(l *lease) ledger.Change {
	return s.did(ledger.Change{
		Type: wire.FactLeaseReleased, Key: leaseKey(l.Lease), State: ledger.Of(l.Lease), Removed: true,
	})
}

func leaseKey(l *wire.Lease) wire.Key { return wire.KindLease.Key(l.Fence.String()) }

// Put writes a record under a lease that covers it.
func (d *Decision) Put(name wire.Agent, r *wire.PutRequest) (wire.RecordReply, error) {
	s, l, err := d.holder(name, r.Session, r.Fence)
	if err != nil {
		return wire.RecordReply{}, err
	}
	if !l.Covers(r.Resource) {
		return wire.RecordReply{}, wire.Errorf(wire.CodeStaleFence, "the lease with fence %d does not cover %q",
			r.Fence, r.Resource)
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
