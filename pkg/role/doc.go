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
package role
