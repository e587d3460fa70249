// Package audit checks the promises that a ledger can show. It serves the mesh
// and its tests alone, and its API may change.
//
// A [Checker] is pure: it takes frames and checkpoints. [Ledger] feeds one from a
// store. It shares no code with the rules that wrote the facts, so that one
// mistake cannot hide in both.
//
// A trimmed ledger starts in the middle of a story. Until a checkpoint tells the
// rest, a key that no kept fact has mentioned gets the benefit of the doubt.
//
// Each [Promise] says what is checked. A ledger does not show beats, so an audit cannot tell whether an abandoned
// session was really silent. Facts before the older checkpoint are checked only against each other, and counted as
// partial. What a restore carried over is checked for numbering and time alone.
package audit
