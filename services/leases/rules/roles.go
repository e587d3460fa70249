package rules

import (
	"fmt"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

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
	if service == wire.ServiceLeases {
		granted.Format = ledger.Format
	}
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
	return ledger.Change{
		Type: fact, Key: wire.KindRole.Key(string(r.Service)), State: ledger.Of(r),
		Removed: fact == wire.FactRoleReleased, Role: r.Service,
	}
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
		return wire.Errorf(wire.CodeConflict, "the role's last fact is %d, not %d: this commit was already applied",
			last, f.After)
	}
	return nil
}

// Commit applies a role's changes to its own keys, all or none. If an attempt among them cannot have
// its leases, it commits a [ledger.RefusedCommit] instead.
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
		if !mayCommit(r.Service, change) {
			return wire.Errorf(wire.CodeInvalid, "key %q does not belong to role %q", change.Key, r.Service)
		}
		if change.Type == wire.FactSessionEnded || change.Type == wire.FactAgentForgotten || change.State.Missing() {
			return wire.Errorf(wire.CodeInvalid, "a role's change needs a state, and a type of its own")
		}
		change.Role = r.Service
	}
	changes, refused := d.withItemLeases(r.Changes)
	if refused != nil {
		return d.commit(ledger.Change{
			Type: ledger.FactCommitRefused, Key: ledger.KindRefusal.Key(string(r.Service)), State: ledger.Of(refused),
			Role: r.Service,
		})
	}
	alarms, err := d.roleAlarms(r.Service, r.Alarms)
	if err != nil {
		return err
	}
	return d.commit(append(changes, alarms...)...)
}

// mayCommit reports whether a change is of the role's own kind, or only keeps the receipt of a request.
func mayCommit(service wire.Service, change *ledger.Change) bool {
	kind := ledger.KindOf(change.Key)
	if kind == nil || service == wire.ServiceLeases {
		return false
	}
	return kind.Owner == service || kind.Name == ledger.KindRequest && change.Removed
}

// SetStatuses applies what presence heard in beats.
func (d *Decision) SetStatuses(r *role.StatusesRequest) error {
	r.Service = wire.ServicePresence
	if err := d.checkFenced(r.Fenced); err != nil {
		return err
	}
	var changes []ledger.Change
	var stalls []role.Alarm
	for _, status := range r.Statuses {
		s := d.sessions[status.Session]
		if s == nil || !d.Now.Before(s.ExpiresAt) {
			continue
		}
		next, changed := status.Over(*s.Session)
		if !changed {
			continue
		}
		if next.Stalled && status.Stall != nil {
			next.StalledAt = d.Now
			detail := fmt.Sprintf("it has shown no progress for %s", units.Duration(status.Stall.For.Duration()))
			subject := "--agent " + string(s.Agent)
			if status.Stall.Item != "" {
				subject = status.Stall.Item.Short()
				detail += " on item " + subject
			}
			stalls = append(stalls, role.Alarm{
				Kind: wire.AlarmAgentStalled, Agent: s.Agent, Session: s.ID, Detail: role.WithHint(detail, subject),
			})
		}
		change := s.becomes(wire.FactSessionStatus, &next)
		change.Role = r.Service
		changes = append(changes, change)
	}
	alarms, err := d.roleAlarms(r.Service, stalls)
	if err != nil {
		return err
	}
	return d.commit(append(changes, alarms...)...)
}

// Sweep ends sessions on behalf of the sweeper that holds the fence. It passes
// over one that has ended, and one that is said to have expired but has not.
func (d *Decision) Sweep(r *wire.SweepRequest) (wire.SessionsReply, error) {
	if err := d.CheckRole(wire.ServiceSweeper, r.Fence); err != nil {
		return wire.SessionsReply{}, err
	}
	// A later presence may have answered beats that these digests know nothing of.
	current := r.Presence == 0 || d.CheckRole(wire.ServicePresence, r.Presence) == nil
	endings := make(map[wire.SessionID]wire.Ending, len(r.Endings))
	var due []*session
	for _, ending := range r.Endings {
		s := d.sessions[ending.Session]
		if s == nil {
			continue
		}
		if !d.Now.Before(s.ExpiresAt) {
			ending.Reason = wire.ReasonExpired // It may already have been told so.
		} else if ending.Reason == wire.ReasonExpired || !current {
			continue
		}
		endings[s.ID], due = ending, append(due, s)
	}
	return d.endAll(due, wire.ServiceSweeper, func(s *wire.Session) {
		s.Reason, s.LastBeatAt = endings[s.ID].Reason, endings[s.ID].LastBeatAt.UTC()
	})
}
