package rules

import (
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// KillDescendant is [Decision.Kill] on an agent's order.
func (d *Decision) KillDescendant(name wire.Agent, r *wire.AgentKillRequest) (wire.SessionsReply, error) {
	if err := d.actFor(name, r.Session, r.Target, d.known(r.Target)); err != nil {
		return wire.SessionsReply{}, err
	}
	return d.Kill(&wire.KillRequest{Order: r.Order, Session: r.Target, Tree: r.Tree})
}

// RetireDescendant is [Decision.Retire] on an agent's order.
func (d *Decision) RetireDescendant(name wire.Agent, r *wire.DescendantOrder) (wire.SessionsReply, error) {
	target := d.known(r.Target)
	if seated := d.atSeatOf(r.Target); seated != nil {
		target = seated.Session
	}
	if err := d.actFor(name, r.Session, r.Target, target); err != nil {
		return wire.SessionsReply{}, err
	}
	return d.Retire(&wire.RetireRequest{Order: r.Order, Session: r.Target})
}

// actFor makes the decision's facts an agent's doing, provided that the target descends from its session.
func (d *Decision) actFor(name wire.Agent, own, id wire.SessionID, target *wire.Session) error {
	s, err := d.live(name, own)
	if err != nil {
		return err
	}
	// The seat stands for a run across its sessions, so a renewal costs a lead none of its children.
	isLead := func(up wire.Ancestor) bool {
		return up.Session == s.ID || s.Seat != "" && up.Agent == name && up.Seat == s.Seat
	}
	if target == nil || target.ID == s.ID || !slices.ContainsFunc(target.Ancestors, isLead) {
		return wire.Deniedf("session %s does not descend from this one, so only an operator may stop it", id.Short())
	}
	d.actor = name
	return nil
}
