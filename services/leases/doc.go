// Package leases is the service that owns every grant, and the only writer of
// the ledger. It serves the mesh alone, and its API may change.
//
// It decides in package rules, appends, and only then replies. A frame is stored
// only if its writer had read the one before, so a copy that has been deposed
// can neither write nor, since every answer waits for a frame, answer.
//
// When the active copy dies, a standby takes over by appending. Nothing is lost
// but the line of waiters and the time of each role's last renewal.
//
// Ledger time is the writer's wall clock, made to rise with every decision. If that clock steps back, ledger time waits
// for it, and so does expiry. A success that changed nothing still writes a fact, or a late copy of it could change
// something. Refusals are not remembered.
//
// Agents' requests wait in a queue of 32,768 and 64 MiB, each for at most 30 s. Operators' requests and sweeps go
// first, and are never shed.
//
// # The line
//
// Waiters live in memory, and are served in the same frame that frees their resources. A later request does not take
// free resources that an earlier waiter needs, or one that wants several might starve. A place holds for a second after
// its wait runs out, since clients wait in rounds. A session that others are waiting on skips that rule, or the line
// itself could deadlock. So do its descendants, since it may be waiting for them.
//
// The readers of a path are one entry in the index, and so are the holders of its slots, so a grant costs the same
// however many there are. Readers wait in a list of their own, with tickets from the same line, since they pass each
// other. A release looks at the line only where it can have made room.
//
// Items wait in the same line. Twice a second, and soon after it passes over another, work names on sys.places the
// items that a waiting worker would take but for a lease or the line. Each gets a ticket and is granted nothing: later
// sessions wait behind it, and the commit that starts it is refused only for sessions ahead of it. A refusal lists the
// items that are first in line, so that work does not hold them back for the sessions behind them. An item's place ends
// with any fact about the item, or two seconds after work last named it. Nothing is stored, so a new holder of either
// role finds the places again.
//
// # Other roles' commits
//
// Leases reads a commit for attempts that start or end, and adds the grant or the release to it. Work may be a frame
// behind, and cannot see who waits in line. Then leases stores commit.refused in the commit's place, and work decides
// that batch again. An error would not do: its cause may pass, and a late copy of the commit then be applied.
//
// A role asks for alarms inside a commit, and leases writes them, so that all share one dedupe. Once a window has ten
// names they move to a key of their own, or each death of a mass ending would store them again.
//
// # Checkpoints and trimming
//
// Leases trims only behind the older of two checkpoints that it has just read back, so nothing live is lost. It records
// each cut as a fact first, which is how a start tells a trim from a loss. It looks once a second, so a burst can pass
// the history size briefly. Checkpoints do not count towards that size. A trim has to write, so it cannot free a full
// store.
//
// A checkpoint is taken when a trim needs one. It is also taken after 50,000 frames, 50,000 facts or 64 MiB, once what
// is no longer live among those weighs half as much as all that is. Above 2,000 facts a second, it waits for four times
// those amounts. So a start takes time in proportion to live state, and a fleet that only grows rewrites nothing.
package leases
