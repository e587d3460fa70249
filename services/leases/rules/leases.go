package rules

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

const (
	// releaseGrowth is the most by which the release of a lease is longer than its grant.
	releaseGrowth = 40
	// maxEndingBytes leaves room in a frame for an alarm and for a later note,
	// retirement and end note, in which every byte may need an escape of six.
	maxEndingBytes = ledger.MaxFrameBytes - 6*(3*wire.MaxNoteBytes+3*wire.MaxByBytes) - 4<<10
)

// Holding returns the session's lease of that kind on exactly these resources, or nil. That of
// an attempt does not count. It refuses a session that cannot act.
func (d *Decision) Holding(name wire.Agent, r *wire.AcquireRequest) (*wire.Lease, error) {
	l, err := d.holdingOfAnyKind(name, &r.ResourcesRequest)
	if l == nil || l.Sharing != r.Sharing {
		return nil, err
	}
	return l.Lease, nil
}

func (d *Decision) holdingOfAnyKind(name wire.Agent, r *wire.ResourcesRequest) (*lease, error) {
	s, err := d.live(name, r.Session)
	if err != nil {
		return nil, err
	}
	among := s.leases
	if s.sharing == 0 {
		among = d.held.plain.At(r.Resources[0])
	}
	for _, l := range among {
		if l.Session == s.ID && l.Item == "" && slices.Equal(l.Resources, r.Resources) {
			return l, nil
		}
	}
	return nil, nil //nolint:nilnil // It holds none.
}

// Obstacle returns why the session cannot have a lease on the resources now, or nil.
func (d *Decision) Obstacle(name wire.Agent, r *wire.AcquireRequest) error {
	if err := d.forbids(name, r); err != nil {
		return err
	}
	if err := d.InUse(r); err != nil {
		return err
	}
	if d.restore != nil {
		return wire.Errorf(wire.CodeUnavailable,
			"the fleet was restored, and grants no lease in its first %s, "+
				"while earlier holders may still trust theirs", units.Duration(d.restore.Hold.Duration()))
	}
	return nil
}

// InUse returns a refusal that names a lease in the request's way, or nil.
func (s *State) InUse(r *wire.AcquireRequest) error {
	l := s.held.rival(r.Sharing, r.Resources, r.Session)
	if l == nil {
		return nil
	}
	refusal := held(l.Lease, r.Resources)
	if r.Slots > 1 && l.Slots == r.Slots && l.Resources[0] == r.Resources[0] {
		refusal.Message += ", and every other slot is taken too"
	}
	return refusal
}

// Taken reports whether the obstacle is a lease that can be waited for, without the cost of describing it.
func (s *State) Taken(name wire.Agent, r *wire.AcquireRequest) bool {
	return s.held.rival(r.Sharing, r.Resources, r.Session) != nil && s.forbids(name, r) == nil
}

// forbids returns an obstacle that nobody may wait in line for, or nil.
func (s *State) forbids(name wire.Agent, r *wire.AcquireRequest) error {
	if err := s.unclaimed(name, r.Resources); err != nil {
		return err
	}
	if own := s.ownOfAnotherKind(r); own != nil {
		return wire.Errorf(wire.CodeConflict,
			"this session holds %q %s (fence %d), and cannot hold what overlaps it in another way; release that first",
			overlapping(own.Lease, r.Resources), manner(own.Lease), own.Fence)
	}
	if r.Slots == 0 {
		return nil
	}
	if slots, _ := s.Slots(r.Resources[0]); slots != 0 && slots != r.Slots {
		return wire.Errorf(wire.CodeConflict,
			"the holders of %q set its slots to %d, not %d; ask for %d, or wait until all of them have released it",
			r.Resources[0], slots, r.Slots, slots)
	}
	return nil
}

// ownOfAnotherKind returns a lease of the session's that the request would wait for in vain, or nil.
func (s *State) ownOfAnotherKind(r *wire.AcquireRequest) *lease {
	own := s.sessions[r.Session]
	if own == nil || own.sharing == 0 && r.Plain() {
		return nil
	}
	for _, l := range own.leases {
		alike := l.Sharing == r.Sharing && (r.Slots == 0 || l.Resources[0] == r.Resources[0])
		if !alike && overlapping(l.Lease, r.Resources) != "" {
			return l
		}
	}
	return nil
}

// overlapping returns the first of a lease's resources that overlaps any of those wanted, if there is one.
func overlapping(l *wire.Lease, wanted []wire.Resource) wire.Resource {
	for _, resource := range l.Resources {
		if slices.ContainsFunc(wanted, resource.Overlaps) {
			return resource
		}
	}
	return ""
}

// manner completes "it is held".
func manner(l *wire.Lease) string {
	switch {
	case l.Shared:
		return "as a reader"
	case l.Slot != nil:
		return fmt.Sprintf("in slot %d of %d", *l.Slot, l.Slots)
	}
	return "exclusively"
}

func held(l *wire.Lease, wanted []wire.Resource) *wire.Error {
	how := ""
	if !l.Plain() {
		how = " " + manner(l)
	}
	refusal := wire.Errorf(wire.CodeHeld, "%q is held by agent %q%s (session %s, fence %d)", overlapping(l, wanted),
		l.Agent, how, l.Session.Short(), l.Fence)
	refusal.Holder = &wire.Holder{Lease: l}
	return refusal
}

// Acquire grants a lease on all of the resources or on none. A session that
// already holds exactly these, and of that kind, gets that lease again.
func (d *Decision) Acquire(name wire.Agent, r *wire.AcquireRequest) (wire.LeaseReply, error) {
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
	granted = &wire.Lease{
		Fence: d.n + 1, Resources: r.Resources, Agent: name, Session: s.ID, GrantedAt: d.Now,
		Sharing: r.Sharing, Slot: d.held.slotFor(r.Sharing, r.Resources[0]),
	}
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
func (d *Decision) Reacquire(name wire.Agent, r *wire.AcquireRequest, n wire.Fence) (wire.LeaseReply, error) {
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

// Cancel frees the session's lease on exactly these resources, of whatever kind, if it has one.
func (d *Decision) Cancel(name wire.Agent, r *wire.CancelRequest) (wire.EmptyReply, error) {
	l, err := d.holdingOfAnyKind(name, &r.ResourcesRequest)
	if l != nil && !r.WaitOnly {
		err = d.commit(d.sessions[r.Session].releases(l))
	}
	return wire.EmptyReply{}, err
}

// Held yields a session's leases.
func (s *State) Held(id wire.SessionID) iter.Seq[*wire.Lease] {
	return func(yield func(*wire.Lease) bool) {
		if live := s.sessions[id]; live != nil {
			for _, l := range live.leases {
				if !yield(l.Lease) {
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
