// Package role lets any number of copies of a service run while one serves. It
// serves the mesh alone, and its API may change.
//
// Copies bid to leases for their service's role. The winner gets a fence, and
// keeps the role by renewing it; renewals live in leases' memory. No clock
// matters to safety: leases checks the fence of each commit in the same step
// that appends it, so a holder that was paused past its role changes nothing.
//
// A holder that cannot reach leases, or that agents cannot reach, lets its role
// lapse. It goes on serving until it learns of a successor.
//
// A role lapses after 2 s without a renewal. A commit also names the number of the role's last fact, so a delayed
// duplicate is refused too. A standby keeps nothing but its process's mirror of the ledger. It builds its index when it
// takes the role, and is woken only for the kinds that it follows.
package role
