package snapshot

import (
	"cmp"
	"context"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// alarmsBytes is the size of a reply's facts beyond which it takes no more summaries. It is below NATS's 1 MiB.
const alarmsBytes = 960 << 10

func (s *snapshot) alarms(_ context.Context, q query, r *wire.AlarmsRequest) (wire.Alarms, error) {
	s.follower.RLock()
	defer s.follower.RUnlock()
	reply, limit := wire.Alarms{Stale: q.stale}, *cmp.Or(r.Limit, new(defaultLimit))
	bytes := 0
	for _, e := range slices.Backward(s.state.Alarms[max(0, len(s.state.Alarms)-limit):]) {
		bytes += len(e.Line)
		reply.Alarms = append(reply.Alarms, *ledger.As[wire.Alarm](e))
	}
	for _, e := range slices.Backward(s.state.Summaries) {
		bytes += len(e.Line)
		if bytes > alarmsBytes || len(reply.HeldBack) == limit {
			break
		}
		reply.HeldBack = append(reply.HeldBack, *ledger.Summary(e))
	}
	return reply, nil
}
