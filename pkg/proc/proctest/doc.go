// Package proctest drives real processes and terminals from tests. It serves
// the mesh alone: its API may change in any release.
//
// Every wait is for a condition, and fails the test after Patience.
package proctest
