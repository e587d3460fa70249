// Package rig is what the black-box tests share. It serves this repository
// alone; other programs use mustertest.
//
// A test starts a [Fleet], acts on it through the SDK, a [Shell] or a raw
// request ([Ask]), and waits for conditions ([Until], [Eventually]):
//
//	func TestMain(m *testing.M) { rig.Main(m) }
//
//	func TestAKilledSessionIsInTheHistory(t *testing.T) {
//		t.Parallel()
//		f := rig.Start(t)
//		alice := f.Session("alice")
//		f.Shell().OK("kill", alice.ID().Short())
//		rig.Is(t, rig.Ended(t, alice.Context()), muster.ErrNotLive)
//		rig.HasLine(t, f.Shell().OK("history", "alice"), "killed")
//	}
//
// Everything listens on loopback, and stops when the test ends. Whatever takes a
// test stops it on failure, so call it from the test's own goroutine.
package rig
