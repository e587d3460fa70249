package rules

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

// owners says which role may commit keys of a kind. No role may commit any other.
var owners = map[wire.Kind]wire.Service{
	wire.KindEdge: wire.ServiceEdges,

	wire.KindItem: wire.ServiceWork, wire.KindBody: wire.ServiceWork, wire.KindHandoff: wire.ServiceWork, wire.KindEffect: wire.ServiceWork,
	wire.KindMonitor: wire.ServiceWork, wire.KindBudget: wire.ServiceWork, wire.KindSpend: wire.ServiceWork, ledger.KindIntake: wire.ServiceWork,

	wire.KindMessage: wire.ServiceInbox, wire.KindText: wire.ServiceInbox,

	wire.KindMute: wire.ServiceNotify, ledger.KindWebhook: wire.ServiceNotify, ledger.KindProbe: wire.ServiceNotify,
}

// TakeOver is the first decision of a writer. A fleet with no settings yet gets these.
func (d *Decision) TakeOver(instance string, initial wire.Settings) (wire.Fence, error) {
	if d.settings == (wire.Settings{}) {
		if err := d.commit(settingsChange(&initial)); err != nil {
			return 0, err
		}
	}
	fence, err := d.GrantRole(wire.ServiceLeases, instance)
	if err != nil {
		return 0, err
	}
	return fence, d.resumeKills()
}

// GrantRole gives a role to an instance, whoever held it.
func (d *Decision) GrantRole(service wire.Service, instance string) (wire.Fence, error) {
	granted := &wire.Role{Service: service, Instance: instance, Fence: d.n + 1, GrantedAt: d.Now}
	return granted.Fence, d.commit(roleChange(wire.FactRoleGranted, granted))
}

// ReleaseRole leaves a role vacant.
func (d *Decision) ReleaseRole(service wire.Service, fence wire.Fence) error {
	if err := d.CheckRole(service, fence); err != nil {
		return err
	}
	return d.commit(roleChange(wire.FactRoleReleased, d.roles[service]))
}

func roleChange(fact wire.FactType, r *wire.Role) ledger.Change {
	return ledger.Change{Type: fact, Key: wire.KindRole.Key(string(r.Service)), State: ledger.Of(r), Removed: fact == wire.FactRoleReleased, Role: r.Service}
}

// CheckRole refuses any fence but the role's current one.
func (s *State) CheckRole(service wire.Service, fence wire.Fence) error {
	if r := s.roles[service]; r == nil || r.Fence != fence {
		return wire.Errorf(wire.CodeStaleFence, "fence %d is not the current one of role %q", fence, service)
	}
	return nil
}

func (s *State) checkFenced(f role.Fenced) error {
	if err := s.CheckRole(f.Service, f.Fence); err != nil {
		return err
	}
	if last := s.lastByRole[f.Service]; last != f.After {
		return wire.Errorf(wire.CodeConflict, "the role's last fact is %d, not %d: this commit was already applied", last, f.After)
	}
	return nil
}

// Commit applies a role's changes to its own keys, all or none.
func (d *Decision) Commit(r *role.CommitRequest) error {
	if err := d.checkFenced(r.Fenced); err != nil {
		return err
	}
	for _, id := range r.Live {
		s := d.sessions[id]
		if s == nil {
			return d.notLive("", id)
		}
		if _, err := d.live(s.Agent, id); err != nil {
			return err
		}
	}
	for i := range r.Changes {
		change := &r.Changes[i]
		kind := change.Key.Kind()
		if owners[kind] != r.Service && (kind != ledger.KindRequest || !change.Removed) {
			return wire.Errorf(wire.CodeInvalid, "key %q does not belong to role %q", change.Key, r.Service)
		}
		if change.Type == wire.FactSessionEnded || change.Type == wire.FactAgentForgotten || change.State == (ledger.Value{}) {
			return wire.Errorf(wire.CodeInvalid, "a role's change needs a state, and a type of its own")
		}
		change.Role = r.Service
	}
	alarms, err := d.roleAlarms(r.Service, r.Alarms)
	if err != nil {
		return err
	}
	return d.commit(append(r.Changes, alarms...)...)
}

// SetStatuses applies what presence heard in beats.
func (d *Decision) SetStatuses(r *role.StatusesRequest) error {
	r.Service = wire.ServicePresence
	if err := d.checkFenced(r.Fenced); err != nil {
		return err
	}
	var changes []ledger.Change
	for _, status := range r.Statuses {
		s := d.sessions[status.Session]
		if s == nil || !d.Now.Before(s.ExpiresAt) {
			continue
		}
		if next, changed := status.Over(*s.Session); changed {
			change := s.becomes(wire.FactSessionStatus, &next)
			change.Role = r.Service
			changes = append(changes, change)
		}
	}
	return d.commit(changes...)
}

// Sweep ends sessions on behalf of the sweeper that holds the fence. It passes
// over one that has ended, and one that is said to have expired but has not.
func (d *Decision) Sweep(r *wire.SweepRequest) (wire.SessionsReply, error) {
	if err := d.CheckRole(wire.ServiceSweeper, r.Fence); err != nil {
		return wire.SessionsReply{}, err
	}
	// A later presence may have answered beats that these digests know nothing of.
	witnessed := r.Presence == 0 || d.CheckRole(wire.ServicePresence, r.Presence) == nil
	endings := make(map[wire.SessionID]wire.Ending, len(r.Endings))
	var due []*session
	for _, ending := range r.Endings {
		s := d.sessions[ending.Session]
		if s == nil {
			continue
		}
		if !d.Now.Before(s.ExpiresAt) {
			ending.Reason = wire.ReasonExpired // It may already have been told so.
		} else if ending.Reason == wire.ReasonExpired || !witnessed {
			continue
		}
		endings[s.ID], due = ending, append(due, s)
	}
	return d.endAll(due, wire.ServiceSweeper, func(s *wire.Session) {
		s.Reason, s.LastBeatAt = endings[s.ID].Reason, endings[s.ID].LastBeatAt.UTC()
	})
}
