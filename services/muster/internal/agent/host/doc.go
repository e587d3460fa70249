// Package host keeps a machine's share of a fleet file's replicas running, for `muster host` and `muster up -f`.
//
//	host ──▶ supervisor ──▶ guard ──▶ command
//	     ──▶ supervisor ──▶ ...
//
// A replica is a detached run or server whose session holds its place, the lease replica/<agent>/<number>. That lease
// alone decides who runs it, so hosts need not know of each other, and the mesh tells none what to run. A host has no
// session. It watches the places, and starts a supervisor for one that is vacant. If another was quicker, that
// supervisor is refused the place, and ends.
//
// Crashes are the supervisor's to restart, as in any managed run. What follows any other ending is read from the
// session that last held the place, so that every host comes to the same answer.
//
// A supervisor dies with its host, and gives up its place if the host stops answering. It is given its command and
// variables through a pipe, so they are on no command line.
//
// A place is no slot of one lease, since holders of slots must agree on their number, and a new count of replicas would
// restart them all. Any query appends a barrier, so a host looks only after an event or a reconnect. Events can be
// lost, so it also looks every 5 minutes at an agent that is frozen, or of which another host runs a replica. Hosts
// that see each other's labels deal out vacant places in the same way.
//
// A supervisor and all that it starts hold a file lock. Once that is free, a host on that machine closes the dead
// session without waiting for its grace.
package host
