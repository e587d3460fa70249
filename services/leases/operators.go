package leases

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/leases/rules"
)

func (t *term) serveOperators(desk *role.Desk) {
	order(t, desk, wire.AgentFreeze, (*rules.Decision).Freeze, recallSessions)
	order(t, desk, wire.AgentUnfreeze, (*rules.Decision).Unfreeze, recallSessions)
	order(t, desk, wire.SessionKill, (*rules.Decision).Kill, recallSessions)
	order(t, desk, wire.SessionRetire, (*rules.Decision).Retire, recallSessions)
	order(t, desk, wire.ClaimRevoke, (*rules.Decision).RevokeClaim, recallClaims)
	order(t, desk, wire.LeaseRevoke, (*rules.Decision).RevokeLease, func(facts []*ledger.Entry) wire.LeasesReply {
		return wire.LeasesReply{Leases: states[wire.Lease](facts)}
	})
	order(t, desk, wire.SettingsSet, (*rules.Decision).SetSettings, func(facts []*ledger.Entry) wire.SettingsReply {
		return wire.SettingsReply{Settings: first[wire.Settings](facts)}
	})
}

// order serves an operator's endpoint, ahead of agents' requests.
func order[R, Reply any, P interface {
	*R
	wire.Request
	ID() wire.RequestID
}](t *term, desk *role.Desk, endpoint wire.Endpoint, rule func(*rules.Decision, P) (Reply, error), recall func([]*ledger.Entry) Reply) {
	role.Handle(desk, endpoint, func(a role.Asker, r P) {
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
			ended.Add(session, len(e.Line))
		}
	}
	return ended.SessionsReply
}
