package snapshot

import (
	"context"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

func (s *snapshot) holder(_ context.Context, q query, r *wire.HolderRequest) (wire.Holders, error) {
	s.follower.RLock()
	defer s.follower.RUnlock()
	reply, bytes := wire.Holders{Stale: q.stale}, 0
	mark, err := parsePage(r.Page, s.state.Life)
	if err != nil {
		return reply, err
	}
	for _, key := range slices.Compact(slices.Sorted(s.holdings.Overlapping(r.Resource))) {
		if key <= mark.After {
			continue
		}
		e := s.state.Get(key)
		bytes += e.Size()
		if bytes > s.pageBytes() {
			reply.NextPage = mark.page()
			break
		}
		mark.After = key
		reply.Leases, reply.Claims = appendHolding(reply.Leases, reply.Claims, e)
	}
	return reply, nil
}

func (s *snapshot) fence(_ context.Context, q query, r *wire.FenceRequest) (wire.FenceReply, error) {
	if !q.confirmed {
		return wire.FenceReply{}, unconfirmed()
	}
	s.follower.RLock()
	defer s.follower.RUnlock()
	lease := ledger.As[wire.Lease](s.state.Get(wire.KindLease.Key(r.Fence.String())))
	current := lease != nil && lease.MayWrite(r.Resource) &&
		s.state.At.Before(s.state.Session(lease.Session).ExpiresAt) && s.frozen[lease.Agent] == nil
	return wire.FenceReply{Current: current}, nil
}

// record is stale only by the ledger: presence has no bearing on it.
func (s *snapshot) record(_ context.Context, q query, r *wire.RecordRequest) (wire.RecordReply, error) {
	s.follower.RLock()
	defer s.follower.RUnlock()
	record := ledger.As[wire.Record](s.state.Get(wire.KindRecord.Key(string(r.Resource))))
	if record == nil {
		return wire.RecordReply{}, q.absent(wire.Errorf(wire.CodeNotFound,
			"record %q has never been written, or has been removed", r.Resource))
	}
	return wire.RecordReply{Record: *record, Stale: !q.confirmed}, nil
}
