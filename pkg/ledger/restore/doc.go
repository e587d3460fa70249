// Package restore makes a new life of a fleet from the state of an old one. It
// serves the mesh alone, and its API may change.
//
// [Salvage] reads what is left of a damaged life. [Plan] is pure: it turns a state
// into the first frames of the next life. [Life.Install] puts those in the old one's place.
//
// The old life may have gone on after the state was taken, and its clients may
// still be running. So the new one trusts none of them: its fences start above
// any that could have been granted, it ends every session, and it grants no lease
// until the old holders must have noticed.
//
// # What is carried over
//
// The table of kinds says what becomes of each key, and docs/reference/facts.md prints it. Recent endings and unknown
// kinds of key are kept. Live sessions end as killed, by "restore". A running attempt is lost, and its open effects
// become unknown. Receipts, older history, and the output of attempts that the backup lacks are gone, and every cursor
// expires. Facts are numbered from the current Unix microsecond, and above the last known fact of the backup and of
// what it replaces.
//
// The hold is the longest of the fleet's default grace and the graces of the live sessions, in the backup and in what
// can be read of the replaced life. It counts from when leases starts to serve, and from zero again if leases restarts.
//
// Nothing is removed until the whole backup has been read and what it replaces has been saved. A restore is refused
// while a mesh serves the fleet, and never replaces data of a newer format.
//
// # Repair
//
// A repair reads the newest readable checkpoint and every readable frame after it, saves the result as a backup, and
// restores that. Each fact holds its key's whole state, so a lost frame costs only the keys that nothing changed later.
// It also mends these, and lists them:
//
//   - A lost identity is made again with the same UUID, if a session, claim or alarm needs it.
//   - A lease whose session is lost is dropped, and so is a claim that another agent's later claim overlaps.
//   - Lost settings become the defaults.
//
// If nothing is readable the new life is empty, and still has the hold and the higher fences.
package restore
