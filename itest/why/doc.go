// Package why tests `muster why` on real waits. Each reason to wait has a scenario, and a test fails if one has none.
// With MUSTER_LONG=1, every command that a scenario offers is run too, and must change the answer.
package why
