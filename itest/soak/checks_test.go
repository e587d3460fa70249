//go:build unix

package soak

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/muster/muster/pkg/wire"
)

// heapSlack covers the half minute of digests that is kept, and buffers that come and go.
const heapSlack = 2 << 20

// checkRoster holds a roster to the invariants. It must still have the kept leases.
func checkRoster(roster wire.Snapshot, kept []wire.Lease) error {
	if len(kept) == 0 {
		return errors.New("there is no lease to look for")
	}
	for _, lease := range kept {
		if !slices.ContainsFunc(roster.Leases, func(l wire.Lease) bool {
			return l.Fence == lease.Fence && l.Session == lease.Session
		}) {
			return fmt.Errorf("lease %d has gone", lease.Fence)
		}
	}
	for _, lease := range roster.Leases {
		overlaps := func(r wire.Resource) bool { return slices.ContainsFunc(lease.Resources, r.Overlaps) }
		if !slices.ContainsFunc(roster.Sessions, func(s wire.Session) bool {
			return s.ID == lease.Session && s.Live()
		}) {
			return fmt.Errorf("lease %d has outlived its session", lease.Fence)
		}
		for _, other := range roster.Leases {
			if other.Session != lease.Session && slices.ContainsFunc(other.Resources, overlaps) {
				return fmt.Errorf("leases %d and %d overlap", lease.Fence, other.Fence)
			}
		}
		for _, claim := range roster.Claims {
			if claim.Agent != lease.Agent && overlaps(claim.Resource) {
				return fmt.Errorf("lease %d overlaps %s's claim", lease.Fence, claim.Agent)
			}
		}
	}
	return nil
}

func checkRest(before, after reading) error {
	if before.heap == 0 || after.frame != before.frame || after.goroutines > before.goroutines ||
		after.heap > before.heap+heapSlack {
		return fmt.Errorf("rest took the mesh from %v to %v", before, after)
	}
	return nil
}

// checkPlateau compares the last rest with the first half, by which the bounded
// caches have filled. A run of under six cycles is too short to fill them.
func checkPlateau(rests []reading) error {
	if len(rests) == 0 {
		return errors.New("there was no rest")
	}
	var peak reading
	for _, r := range rests[:max(1, len(rests)/2)] {
		peak = reading{heap: max(peak.heap, r.heap), goroutines: max(peak.goroutines, r.goroutines)}
	}
	const unevenGoroutines = 5 // Some start with the first checkpoint.
	last := rests[len(rests)-1]
	if last.goroutines > peak.goroutines+unevenGoroutines || len(rests) >= 6 && last.heap > peak.heap+peak.heap/5 {
		return fmt.Errorf("the mesh grew from at most %v to %v", peak, last)
	}
	return nil
}

func TestChecksBiteOnDoctoredAndEmptyEvidence(t *testing.T) {
	lease := wire.Lease{Fence: 1, Agent: "a", Session: "s", Resources: []wire.Resource{"src"}}
	rival := wire.Lease{Fence: 2, Agent: "b", Session: "r", Resources: []wire.Resource{"src/x"}}
	kept, sessions := []wire.Lease{lease}, []wire.Session{{ID: "s"}, {ID: "r"}}
	calm := reading{frame: 7, heap: 10 << 20, goroutines: 100}
	flat := slices.Repeat([]reading{calm}, 5)
	if err := errors.Join(checkRoster(wire.Snapshot{Sessions: sessions, Leases: kept}, kept), checkRest(calm, calm),
		checkPlateau(flat)); err != nil {
		t.Errorf("sound evidence was refused: %v", err)
	}
	for name, err := range map[string]error{
		"no evidence":     checkRoster(wire.Snapshot{}, nil),
		"a lost lease":    checkRoster(wire.Snapshot{Sessions: sessions}, kept),
		"an orphan lease": checkRoster(wire.Snapshot{Leases: kept}, kept),
		"two holders":     checkRoster(wire.Snapshot{Sessions: sessions, Leases: []wire.Lease{lease, rival}}, kept),
		"a claim ignored": checkRoster(wire.Snapshot{
			Sessions: sessions, Leases: kept, Claims: []wire.Claim{{Agent: "b", Resource: "src/y"}},
		}, kept),
		"no reading":        checkRest(reading{}, reading{}),
		"a frame at rest":   checkRest(calm, reading{8, calm.heap, 100}),
		"heap at rest":      checkRest(calm, reading{7, 2 * calm.heap, 100}),
		"goroutine at rest": checkRest(calm, reading{7, calm.heap, 101}),
		"no rest":           checkPlateau(nil),
		"a heap leak":       checkPlateau(append(slices.Clone(flat), reading{7, 2 * calm.heap, 100})),
		"a goroutine leak":  checkPlateau(append(slices.Clone(flat), reading{7, calm.heap, 200})),
	} {
		if err == nil {
			t.Errorf("%s passed", name)
		}
	}
}
