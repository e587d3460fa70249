package snapshot

import (
	"cmp"
	"context"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

func (s *snapshot) alarms(_ context.Context, q query, r *wire.AlarmsRequest) (wire.Alarms, error) {
	s.follower.RLock()
	defer s.follower.RUnlock()
	reply, limit := wire.Alarms{Stale: q.stale}, *cmp.Or(r.Limit, new(defaultLimit))
	room := int(s.term.Conn.MaxPayload()) // A fact is longer than what the reply shows of it.
	for _, e := range slices.Backward(s.state.Alarms[max(0, len(s.state.Alarms)-limit):]) {
		room -= e.Size()
		if room < 0 {
			break
		}
		reply.Alarms = append(reply.Alarms, *ledger.As[wire.Alarm](e))
	}
	for _, e := range slices.Backward(s.state.Summaries) {
		room -= e.Size()
		if room < 0 || len(reply.HeldBack) == limit {
			break
		}
		reply.HeldBack = append(reply.HeldBack, *ledger.Summary(e))
	}
	return reply, nil
}
