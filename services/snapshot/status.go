package snapshot

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/chain"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/etag"
	"github.com/muster/muster/pkg/wire/units"
)

func (s *snapshot) status(ctx context.Context, q query, _ *wire.StatusRequest) (wire.FleetStatus, error) {
	status := s.describe(q)
	if !q.confirmed { // A stale answer must not be late as well.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 250*time.Millisecond)
		defer cancel()
	}
	pulse, _ := role.Ask[role.PulseReply](ctx, s.term.Env, role.Pulse, struct{}{})
	maps.Copy(status.Roles, pulse.Roles)
	if q.confirmed {
		s.describeLedger(ctx, &status)
		for _, service := range wire.Services() {
			if !status.Roles[service].Live {
				status.Warnings = append(status.Warnings,
					fmt.Sprintf("no copy of %s is serving; start one with: muster serve %[1]s", service))
			}
		}
	} else {
		status.Warnings = append(status.Warnings,
			"the ledger's head cannot be confirmed: leases is not running, or JetStream cannot write")
	}
	status.Warnings = append(status.Warnings, s.warnings(ctx)...)
	status.At = s.term.Now().UTC()
	return status, nil
}

func (s *snapshot) describe(q query) wire.FleetStatus {
	s.follower.RLock()
	defer s.follower.RUnlock()
	state := s.state
	status := wire.FleetStatus{
		Life: state.Life, Cursor: s.cursor(), Stale: q.stale, Settings: state.Settings(),
		Roles: map[wire.Service]wire.RoleStatus{}, Work: s.work.Counts, Counts: state.Counts(),
	}
	status.SettingsETag = etag.Settings(&status.Settings)
	for e := range state.All(wire.KindRole) {
		holder := *ledger.As[wire.Role](e)
		status.Roles[holder.Service] = wire.RoleStatus{Role: holder, Live: holder.Fence == s.term.Fence}
	}
	const maxNames = 5000
	bytes := 0
	for _, name := range slices.Sorted(maps.Keys(s.frozen))[:min(len(s.frozen), maxNames)] {
		status.Frozen = append(status.Frozen, name)
		bytes += state.Get(wire.KindAgent.Key(string(name))).Size()
		if bytes < s.pageBytes() {
			status.Freezes = append(status.Freezes, *s.frozen[name])
		}
	}
	if len(s.frozen) > maxNames {
		status.Warnings = append(status.Warnings,
			fmt.Sprintf("%d agents are frozen, and only the first %d are listed", len(s.frozen), maxNames))
	}
	if restore := ledger.As[ledger.Restore](state.Get(ledger.KeyRestore)); restore != nil {
		status.Warnings = append(status.Warnings,
			fmt.Sprintf("the fleet was restored, and grants no lease in its first %s",
				units.Duration(restore.Hold.Duration())))
	}
	status.Warnings = append(status.Warnings, notifyWarnings(state)...)
	return status
}

func (s *snapshot) describeLedger(ctx context.Context, status *wire.FleetStatus) {
	info, err := s.term.Mirror.Store.Info(ctx)
	if err != nil {
		status.Warnings = append(status.Warnings, "JetStream did not describe the ledger: "+err.Error())
		return
	}
	at := s.term.Mirror.Position()
	l := &wire.LedgerStatus{
		Format: at.Format, Head: at.N, Frames: info.State.Msgs, Bytes: info.State.Bytes,
		Replicas: info.Config.Replicas,
	}
	status.Ledger = l
	if s.term.Conn.ConnectedClusterName() == "" || info.Cluster == nil {
		return
	}
	if l.Replicas < 3 {
		status.Warnings = append(status.Warnings,
			fmt.Sprintf(
				"the ledger has %d replica(s), so it stops with one server; restart the services with --replicas 3",
				l.Replicas))
	}
	l.Servers = []wire.ServerStatus{{Name: info.Cluster.Leader, Leader: true, Current: true}}
	for _, peer := range info.Cluster.Replicas {
		l.Servers = append(l.Servers, wire.ServerStatus{Name: peer.Name, Current: peer.Current, Lag: peer.Lag})
		if !chain.InTouch(peer) {
			status.Warnings = append(status.Warnings,
				fmt.Sprintf("server %q, which has a replica of the ledger, is offline", peer.Name))
		}
	}
}
