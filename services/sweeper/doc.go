// Package sweeper is the service that ends silent and expired sessions. It
// serves the mesh alone, and its API may change.
//
// It asks leases for each ending under its fence, and names the presence whose
// digests it read, so that neither a paused sweeper nor a delayed sweep ends a
// session that has since been answered. While no copy runs, nothing ends by
// itself; a session that is due can do no more than it already could.
//
// A mass ending goes to leases oldest first, about a frame in each request, so that other requests are decided in
// between.
package sweeper
