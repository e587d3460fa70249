package leases

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
	"github.com/muster/muster/services/leases/rules"
)

func (t *term) serveOperators(server *rpc.Server) {
	order(t, server, wire.AgentFreeze, (*rules.Decision).Freeze, recallSessions)
	order(t, server, wire.AgentUnfreeze, (*rules.Decision).Unfreeze, recallSessions)
	order(t, server, wire.SessionKill, (*rules.Decision).Kill, recallSessions)
	order(t, server, wire.SessionRetire, (*rules.Decision).Retire, recallSessions)
	order(t, server, wire.ClaimRevoke, (*rules.Decision).RevokeClaim, recallClaims)
	order(t, server, wire.AdminRecordRemove, (*rules.Decision).RemoveRecordByOrder, recallRecord)
	order(t, server, wire.LeaseRevoke, (*rules.Decision).RevokeLease, func(facts []*ledger.Entry) wire.LeasesReply {
		return wire.LeasesReply{Leases: states[wire.Lease](facts)}
	})
	order(t, server, wire.SettingsSet, (*rules.Decision).SetSettings, func(facts []*ledger.Entry) wire.SettingsReply {
		return wire.SettingsReply{Settings: first[wire.Settings](facts)}
	})
}

// order serves an operator's endpoint, ahead of agents' requests.
func order[R, Reply any, P interface {
	*R
	wire.Request
	ID() wire.RequestID
}](
	t *term, server *rpc.Server, endpoint wire.Endpoint, rule func(*rules.Decision, P) (Reply, error),
	recall func([]*ledger.Entry) Reply,
) {
	rpc.Handle(server, endpoint, func(a rpc.Asker, r P) {
		submit(t, &mutation[Reply]{
			asker: a, endpoint: endpoint, urgent: true, recall: recall,
			decide: func(d *rules.Decision) (Reply, error) { return rule(d, r) },
		}, r.ID(), r)
	})
}

func recallSessions(facts []*ledger.Entry) wire.SessionsReply {
	var ended rules.Ended
	for _, e := range facts {
		if session := ledger.As[wire.Session](e); session != nil && (e.Removed || e.Type == wire.FactSessionRetiring) {
			ended.Add(session, e.Size())
		}
	}
	return ended.SessionsReply
}
