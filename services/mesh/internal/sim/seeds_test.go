package sim

import (
	"cmp"
	"flag"
	"strings"
	"testing"

	"github.com/muster/muster/itest/chaos/check/teams"
)

var (
	onlySeed = flag.Uint64("sim.seed", 0, "run only this seed, and log each of its steps")
	seeds    = flag.Uint64("sim.seeds", 0, "how many seeds to run with each cast; by default 30 and 10")
)

func TestSimulationKeepsEveryPromise(t *testing.T) {
	t.Parallel()
	t.Run(crowd.name, func(t *testing.T) {
		t.Parallel()
		runSeeds(t, &crowd, 30, func(*simulation) {})
	})
	t.Run(team.name, func(t *testing.T) {
		t.Parallel()
		seen, refusals := teams.Sightings{}, map[bool]int{}
		count := func(s *simulation) {
			addCounts(seen, s.replay.Seen)
			addCounts(refusals, s.refusals)
		}
		runSeeds(t, &team, 10, count)
		runSeeds(t, &sharers, 10, count)
		t.Logf("leases refused %d commits for a holder and %d for its line, and the runs had: %v", refusals[false],
			refusals[true], seen)
		if *onlySeed != 0 {
			return
		}
		for _, promise := range teams.Promises() {
			if missing := seen.Missing(promise); missing != "" {
				t.Errorf("%s was not put to the test: no run had %s", promise, missing)
			}
		}
		if len(refusals) != 2 {
			t.Error("leases did not refuse commits both for a holder and for its line")
		}
	})
}

// runSeeds shows each run that keeps its promises to passed.
func runSeeds(t *testing.T, c *cast, usual uint64, passed func(*simulation)) {
	first, last := uint64(1), cmp.Or(*seeds, usual)
	if *onlySeed != 0 {
		first, last = *onlySeed, *onlySeed
	}
	faults, facts := map[string]int{}, 0
	for seed := first; seed <= last; seed++ {
		s := simulate(c, seed, "")
		if *onlySeed != 0 {
			t.Log(strings.Join(s.trace, "\n"))
		}
		if s.broken != nil {
			t.Errorf("seed %d of the %s, step %d: %v", seed, c.name, s.steps, s.broken)
			continue
		}
		addCounts(faults, s.faults)
		facts += int(s.head.N)
		passed(s)
	}
	t.Logf("%d facts, and these faults: %v", facts, faults)
	if kinds := len(new(simulation).injections()); len(faults) != kinds && *onlySeed == 0 {
		t.Errorf("of %d kinds of fault, only these were made: %v", kinds, faults)
	}
}

func addCounts[K comparable](total, more map[K]int) {
	for key, count := range more {
		total[key] += count
	}
}

func TestASeedReplaysARunExactly(t *testing.T) {
	t.Parallel()
	leastLines := map[*cast]int{&crowd: faultySteps / 2, &team: faultySteps / 3, &sharers: faultySteps / 3}
	for seed, c := range []*cast{&crowd, &crowd, &crowd, &team, &sharers} {
		first, again := simulate(c, uint64(seed), "").trace, simulate(c, uint64(seed), "").trace
		if len(first) < leastLines[c] || len(first) != len(again) {
			t.Errorf("seed %d of the %s made %d lines, and then %d", seed, c.name, len(first), len(again))
		}
		for i := range min(len(first), len(again)) {
			if first[i] != again[i] {
				t.Fatalf("seed %d of the %s has %q, and then %q", seed, c.name, first[i], again[i])
			}
		}
	}
}

func TestTheChecksFindEachPlantedBug(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		cast    *cast
		planted bug
		promise string
	}{
		{&crowd, skippedBarriers, "stale read"},
		{&crowd, refusedCommitsAnswered, "acknowledged, but not stored"},
		{&crowd, unfencedCommits, ""},
		{&crowd, freshRequestIDs, "applied twice"},
		{&crowd, abandonedWork, "did not finish"},
		{&team, forgottenRefusals, "had refused was applied"},
	} {
		var found []string
		caught := false
		// The last bug shows in about one run of twenty, and any change to the rules changes which.
		for seed := uint64(1); seed <= 200 && !caught; seed++ {
			if broken := simulate(test.cast, seed, test.planted).broken; broken != nil {
				found, caught = append(found, broken.Error()), strings.Contains(broken.Error(), test.promise)
			}
		}
		if !caught {
			t.Errorf("if %s, no run says %q, only: %q", test.planted, test.promise, found)
		}
	}
}
