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
package restore
