package rules

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/etag"
)

// TakeClaims claims all of the resources for the session's agent, or none.
func (d *Decision) TakeClaims(name wire.Agent, r *wire.ResourcesRequest) (wire.ClaimsReply, error) {
	s, err := d.live(name, r.Session)
	if err == nil {
		err = d.unclaimed(name, r.Resources)
	}
	if err != nil {
		return wire.ClaimsReply{}, err
	}
	for l := range d.Overlapping(r.Resources) {
		if l.Agent != name {
			return wire.ClaimsReply{}, held(l, r.Resources)
		}
	}
	var reply wire.ClaimsReply
	var changes []ledger.Change
	for _, resource := range r.Resources {
		claim := d.claimOn(resource)
		if claim == nil {
			claim = &wire.Claim{Resource: resource, Agent: name, At: d.Now}
			claim.ETag = etag.Claim(claim)
			changes = append(changes, s.did(claimChange(wire.FactClaimTaken, claim)))
		}
		reply.Claims = append(reply.Claims, *claim)
	}
	if err := d.used.claims.Room(&d.settings, wire.QuotaClaims, name, len(changes)); err != nil {
		return wire.ClaimsReply{}, err
	}
	return reply, d.commit(changes...)
}

// RetakeClaims answers a repeat of a request that took claims.
func (d *Decision) RetakeClaims(name wire.Agent, r *wire.ResourcesRequest) (wire.ClaimsReply, error) {
	var reply wire.ClaimsReply
	if _, err := d.live(name, r.Session); err != nil {
		return reply, err
	}
	for _, resource := range r.Resources {
		claim := d.claimOn(resource)
		if claim == nil || claim.Agent != name {
			return wire.ClaimsReply{}, wire.Errorf(wire.CodeStaleFence,
				"the claim on %q that this request took has since been dropped", resource)
		}
		reply.Claims = append(reply.Claims, *claim)
	}
	return reply, nil
}

// DropClaims drops the agent's claims on exactly these resources. One that nobody claims is passed over.
func (d *Decision) DropClaims(name wire.Agent, r *wire.ResourcesRequest) (wire.ClaimsReply, error) {
	s, err := d.live(name, r.Session)
	if err != nil {
		return wire.ClaimsReply{}, err
	}
	var reply wire.ClaimsReply
	var changes []ledger.Change
	for _, resource := range r.Resources {
		claim := d.claimOn(resource)
		if claim == nil {
			continue
		}
		if claim.Agent != name {
			return wire.ClaimsReply{}, claimed(claim)
		}
		changes = append(changes, s.did(claimChange(wire.FactClaimDropped, claim)))
		reply.Claims = append(reply.Claims, *claim)
	}
	return reply, d.commit(changes...)
}

// unclaimed refuses resources that overlap another agent's claim.
func (s *State) unclaimed(name wire.Agent, resources []wire.Resource) error {
	for claim := range s.claims.Overlapping(resources...) {
		if claim.Agent != name {
			return claimed(claim)
		}
	}
	return nil
}

func claimed(claim *wire.Claim) error {
	refusal := wire.Errorf(wire.CodeClaimed,
		"%q is claimed by agent %q; it can drop the claim, or an operator can revoke it", claim.Resource, claim.Agent)
	refusal.Holder = &wire.Holder{Claim: claim}
	return refusal
}

func claimChange(fact wire.FactType, claim *wire.Claim) ledger.Change {
	return ledger.Change{
		Type: fact, Key: wire.KindClaim.Key(string(claim.Resource)), State: ledger.Of(claim),
		Removed: fact == wire.FactClaimDropped,
	}
}
