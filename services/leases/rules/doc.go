// Package rules decides every grant. It serves the leases service alone.
//
// It does no I/O and reads no clock: a [State] and a time go in, and facts or a
// refusal come out. A refusal leaves the state as it was. Facts are applied as
// they are made, before they are stored, so the caller must hold back every
// answer until its frame is stored, and discard the state if one is not.
//
// A session records its ancestors, so that a tree is found through those that have ended. Beyond 64, ended ancestors
// are forgotten, first those whose agent recurs. An ended parent's own ancestors are known only while it is among the
// recent endings.
package rules
