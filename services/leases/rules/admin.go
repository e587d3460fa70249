package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/etag"
)

// Freeze kills an agent's sessions and refuses new ones. An agent may be frozen before it first opens.
func (d *Decision) Freeze(r *wire.FreezeRequest) (wire.SessionsReply, error) {
	identity, changes := d.identify(r.Agent)
	if err := checkFreezeSeen(r, identity); err != nil {
		return wire.SessionsReply{}, err
	}
	next := *identity
	earlier := cmp.Or(identity.Frozen, &wire.Freeze{}) // Freezing again loosens nothing, and loses no reason.
	next.Frozen = &wire.Freeze{
		Agent: r.Agent, At: d.Now, By: r.By, Note: cmp.Or(r.Note, earlier.Note), Tree: r.Tree || earlier.Tree,
	}
	next.Frozen.ETag = etag.Freeze(next.Frozen)
	if err := d.commit(append(changes, ordered(r.Order, identityChange(wire.FactAgentFrozen, &next)))...); err != nil {
		return wire.SessionsReply{}, err
	}
	victims := slices.Collect(maps.Values(d.agents[r.Agent].sessions))
	if r.Tree {
		victims = append(victims, d.descendants(func(up wire.Ancestor) bool { return up.Agent == r.Agent })...)
	}
	return d.kill(victims, r.Order, true)
}

// Unfreeze lets an agent open sessions again.
func (d *Decision) Unfreeze(r *wire.FreezeRequest) (wire.SessionsReply, error) {
	a := d.agents[r.Agent]
	if a == nil {
		return wire.SessionsReply{}, wire.Errorf(wire.CodeNotFound,
			"there is no agent %q; `muster status` lists the frozen ones", r.Agent)
	}
	if err := checkFreezeSeen(r, a.Identity); err != nil || a.Frozen == nil {
		return wire.SessionsReply{}, err
	}
	next := *a.Identity
	next.Frozen = nil
	return wire.SessionsReply{}, d.commit(ordered(r.Order, identityChange(wire.FactAgentUnfrozen, &next)))
}

func checkFreezeSeen(r *wire.FreezeRequest, identity *wire.Identity) error {
	return etag.Check(r.IfMatch, identity.Frozen, etag.Freeze, fmt.Sprintf("the freeze of agent %q", r.Agent))
}

// Kill ends a session. With its tree, it may itself have ended already.
func (d *Decision) Kill(r *wire.KillRequest) (wire.SessionsReply, error) {
	var victims []*session
	if s := d.sessions[r.Session]; s != nil {
		victims = append(victims, s)
	}
	root := d.known(r.Session)
	if r.Tree && root == nil && len(d.descendants(func(up wire.Ancestor) bool { return up.Session == r.Session })) > 0 {
		root = &wire.Session{ID: r.Session}
	}
	if root == nil || !r.Tree && len(victims) == 0 {
		return wire.SessionsReply{}, d.notLive("", r.Session)
	}
	if r.Tree {
		if err := d.commit(d.bar(root, r.Order)...); err != nil {
			return wire.SessionsReply{}, err
		}
		victims = append(victims, d.descendants(func(up wire.Ancestor) bool { return d.bars[up.Session] != nil })...)
	}
	return d.kill(victims, r.Order, false)
}

func (d *Decision) kill(victims []*session, order wire.Order, frozen bool) (wire.SessionsReply, error) {
	reply, err := d.endAll(victims, "", func(s *wire.Session) {
		s.Reason, s.EndedBy, s.EndNote, s.Frozen = wire.ReasonKilled, order.By, order.Note, frozen
	})
	// Each ending also carries the order, which the sessions' sizes did not count.
	if fit := ledger.MaxFrameBytes / 2 / (6*(len(order.By)+len(order.Note)) + 1); len(reply.Sessions) > fit {
		reply.Sessions, reply.Omitted = reply.Sessions[:fit], reply.Omitted+len(reply.Sessions)-fit
	}
	return reply, err
}

// resumeKills ends what a freeze or a kill had disabled when its writer died between frames,
// and then finishes any retirement that was cut short in the same way.
func (d *Decision) resumeKills() error {
	type cause struct {
		wire.Order
		frozen bool
	}
	victims := map[cause][]*session{}
	for _, s := range d.sessions {
		line := append(slices.Clip(s.Ancestors), wire.Ancestor{Session: s.ID})
		if freeze := d.agents[s.Agent].Frozen; freeze != nil {
			why := cause{wire.Order{By: freeze.By, Note: freeze.Note}, true}
			victims[why] = append(victims[why], s)
		} else if order, err := d.forbidden(line); err != nil {
			why := cause{order, !slices.ContainsFunc(line, func(up wire.Ancestor) bool {
				return d.bars[up.Session] != nil
			})}
			victims[why] = append(victims[why], s)
		}
	}
	for why, sessions := range victims {
		if _, err := d.kill(sessions, why.Order, why.frozen); err != nil {
			return err
		}
	}
	return d.resumeRetirements()
}

// RevokeLease frees the lease with a fence.
func (d *Decision) RevokeLease(r *wire.RevokeLeaseRequest) (wire.LeasesReply, error) {
	l := d.leases[r.Fence]
	if l == nil {
		return wire.LeasesReply{}, wire.Errorf(wire.CodeStaleFence,
			"no lease has fence %d now; `muster lease ls` lists those that are held", r.Fence)
	}
	return wire.LeasesReply{Leases: []wire.Lease{*l.Lease}},
		d.commit(ordered(r.Order, d.sessions[l.Session].releases(l)))
}

// RevokeClaim drops the claim on exactly one path.
func (d *Decision) RevokeClaim(r *wire.RevokeClaimRequest) (wire.ClaimsReply, error) {
	claim := d.claimOn(r.Resource)
	if claim == nil {
		return wire.ClaimsReply{}, wire.Errorf(wire.CodeNotFound,
			"nobody has a claim on exactly %q; `muster claim ls` lists them", r.Resource)
	}
	if err := etag.Check(r.IfMatch, claim, etag.Claim, fmt.Sprintf("the claim on %q", r.Resource)); err != nil {
		return wire.ClaimsReply{}, err
	}
	change := d.agents[claim.Agent].about(claimChange(wire.FactClaimDropped, claim))
	return wire.ClaimsReply{Claims: []wire.Claim{*claim}}, d.commit(ordered(r.Order, change))
}

// SetSettings changes the fleet's settings. Live sessions keep their grace and expiry.
func (d *Decision) SetSettings(r *wire.SettingsRequest) (wire.SettingsReply, error) {
	if err := etag.Check(r.IfMatch, &d.settings, etag.Settings, "a setting"); err != nil {
		return wire.SettingsReply{}, err
	}
	settings := d.settings.With(r.SettingsChange)
	return wire.SettingsReply{Settings: settings}, d.commit(ordered(r.Order, settingsChange(&settings)))
}

func settingsChange(settings *wire.Settings) ledger.Change {
	return ledger.Change{Type: wire.FactSettingsChanged, Key: ledger.KeySettings, State: ledger.Of(settings)}
}
