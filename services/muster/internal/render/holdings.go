package render

import (
	"fmt"

	"github.com/muster/muster/pkg/wire"
)

// LeaseList is the part of a snapshot that `lease ls` prints.
type LeaseList struct {
	Leases []wire.Lease `json:"leases"`
	Stale  bool         `json:"stale"`
}

// ClaimList is the part of a snapshot that `claim ls` prints.
type ClaimList struct {
	Claims []wire.Claim `json:"claims"`
	Stale  bool         `json:"stale"`
}

// Leases shows a table of leases.
func (s *Screen) Leases(list LeaseList) {
	s.warnIfStale(list.Stale)
	if len(list.Leases) == 0 {
		s.Line("No leases. Take one with: muster run --agent NAME --lease RESOURCE -- COMMAND")
		return
	}
	s.leaseTable(list.Leases)
}

// Claims shows a table of claims.
func (s *Screen) Claims(list ClaimList) {
	s.warnIfStale(list.Stale)
	if len(list.Claims) == 0 {
		s.Line("No claims. Inside a session, take one with: muster claim take RESOURCE")
		return
	}
	s.claimTable(list.Claims)
}

// Holders shows who holds anything that overlaps resource.
func (s *Screen) Holders(holders wire.Holders, resource wire.Resource) {
	s.warnIfStale(holders.Stale)
	if len(holders.Leases)+len(holders.Claims) == 0 {
		s.Line("No lease or claim overlaps %s.", resource)
	}
	if len(holders.Leases) > 0 {
		s.leaseTable(holders.Leases)
	}
	if len(holders.Leases) > 0 && len(holders.Claims) > 0 {
		s.gap()
	}
	if len(holders.Claims) > 0 {
		s.claimTable(holders.Claims)
	}
}

// LeasesChanged says what was done to leases, as a verb in the past tense.
func (s *Screen) LeasesChanged(done string, leases ...wire.Lease) {
	for _, lease := range leases {
		s.Line("%s %s's lease %d on %s.", done, lease.Agent, lease.Fence, some(leased(lease), 10))
	}
}

// ClaimsChanged says what was done to claims, as a verb in the past tense.
func (s *Screen) ClaimsChanged(done string, claims []wire.Claim) {
	if len(claims) == 0 {
		s.Line("%s nothing: no such claim. See: muster claim ls", done)
	}
	for _, claim := range claims {
		s.Line("%s %s's claim on %s.", done, claim.Agent, claim.Resource)
	}
}

// RecordValue shows a record's value alone, as JSON that a script can read.
func (s *Screen) RecordValue(reply wire.RecordReply) {
	value, _ := jsonLine(reply.Record.Value) // It was just decoded from JSON.
	s.Line("%s", value)
}

// RecordWritten confirms a write.
func (s *Screen) RecordWritten(reply wire.RecordReply) {
	s.Line("Wrote version %d of %s.", reply.Record.Version, reply.Record.Resource)
}

// sharing says how a lease is held, unless it is plain.
func sharing(lease wire.Lease) string {
	switch {
	case lease.Shared:
		return "(shared)"
	case lease.Slot != nil:
		return fmt.Sprintf("(slot %d of %d)", *lease.Slot, lease.Slots)
	case lease.Slots > 0:
		return "(" + count(lease.Slots, "slot") + ")"
	}
	return ""
}

// leased returns a lease's resources, each with how it is held.
func leased(lease wire.Lease) []string {
	names := make([]string, len(lease.Resources))
	for i, resource := range lease.Resources {
		names[i] = join(" ", string(resource), sharing(lease))
	}
	return names
}

// leasedBy returns an item's resources, each with how its attempts hold it.
func leasedBy(item wire.Item) (names []string) {
	for _, lease := range item.Leases {
		names = append(names, join(" ", string(lease.Resource), sharing(wire.Lease{Sharing: lease.Sharing})))
	}
	return names
}

func (s *Screen) leaseTable(leases []wire.Lease) {
	rows := []row{{"FENCE", "AGENT", "SESSION", "GRANTED", "RESOURCES"}}
	for _, lease := range leases {
		rows = append(rows, row{
			lease.Fence.String(), string(lease.Agent), lease.Session.Short(), s.ago(lease.GrantedAt),
			join(" ", some(leased(lease), 10), prefixed("for item ", lease.Item.Short())),
		})
	}
	s.table(rows)
}

func (s *Screen) claimTable(claims []wire.Claim) {
	rows := []row{{"AGENT", "CLAIMED", "RESOURCE"}}
	for _, claim := range claims {
		rows = append(rows, row{string(claim.Agent), s.ago(claim.At), string(claim.Resource)})
	}
	s.table(rows)
}
