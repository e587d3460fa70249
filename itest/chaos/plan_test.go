//go:build unix

package chaos_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/itest/chaos/check"
)

const (
	// outage is how long every server stays dead, which is longer than any beating client's grace.
	outage = 2 * time.Second
	// recovery is roughly what one server's mesh takes to serve again, which a plan allows for.
	recovery = 750 * time.Millisecond
)

// step is one fault of a plan.
type step struct {
	harm   check.Harm
	target check.Target
	// pick chooses the victim, where the target leaves a choice.
	pick int
	// The harm comes after a calm, and lasts for hold.
	calm, hold time.Duration
	// hasty starts the calm at once, so that the harm may strike a recovery.
	// Otherwise it starts when the mesh serves again.
	hasty bool
	// required is set if the step must be taken even after time is up.
	required bool
}

// required are the faults without which some promise would go untested.
func required() []step {
	return []step{
		{harm: check.Kill, target: check.EveryServer, hold: outage, required: true},
		{harm: check.Kill, target: check.Writer, required: true},
		{harm: check.Pause, target: check.Sweeper, required: true},
	}
}

// reserve is roughly the time that the required steps will take.
func reserve(steps []step) (total time.Duration) {
	for _, s := range steps {
		if s.required {
			total += s.calm + s.hold + recovery
		}
	}
	return total
}

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)))
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// planMesh draws faults for servers and copies, which take about that long one after another.
func planMesh(seed uint64, length time.Duration) []step {
	random := rand.New(rand.NewPCG(seed, 0))
	var steps []step
	for must := required(); len(must) > 0 || length > 0; {
		s := step{
			harm:   oneOf(random, check.Kill, check.Pause, check.Pause, check.Terminate),
			target: oneOf(random, check.OneServer, check.OneServer, check.EveryServer, check.OneCopy, check.Writer, check.EveryCopy),
			hold:   between(random, 50*time.Millisecond, 1800*time.Millisecond),
		}
		if len(must) > 0 {
			s, must = must[0], must[1:]
		}
		s.pick, s.calm = random.IntN(1<<16), between(random, 200*time.Millisecond, 900*time.Millisecond)
		s.hasty = random.IntN(3) == 0
		steps, length = append(steps, s), length-s.calm-s.hold-recovery
	}
	random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	return steps
}

// planClients draws faults for clients' connections, which run beside those of the mesh.
func planClients(seed uint64, length time.Duration) []step {
	random := rand.New(rand.NewPCG(seed, 1))
	var steps []step
	for length > 0 {
		s := step{
			harm: oneOf(random, check.Cut, check.Deafen, check.Deafen), target: check.OneClient, pick: random.IntN(1 << 16),
			calm: between(random, 50*time.Millisecond, 400*time.Millisecond), hold: between(random, 50*time.Millisecond, 1500*time.Millisecond),
		}
		steps, length = append(steps, s), length-s.calm-s.hold
	}
	return steps
}

func TestSeedDecidesThePlan(t *testing.T) {
	for _, plan := range []func(uint64, time.Duration) []step{planMesh, planClients} {
		if !slices.Equal(plan(1, time.Minute), plan(1, time.Minute)) {
			t.Error("one seed gave two plans")
		}
		if slices.Equal(plan(1, time.Minute), plan(2, time.Minute)) {
			t.Error("two seeds gave one plan")
		}
	}
}

func TestEvenTheShortestPlanHasTheRequiredFaults(t *testing.T) {
	for seed := range uint64(100) {
		for _, want := range required() {
			same := func(s step) bool { return s.harm == want.harm && s.target == want.target && s.required }
			if !slices.ContainsFunc(planMesh(seed, 0), same) {
				t.Fatalf("seed %d does not %s %s", seed, want.harm, want.target)
			}
		}
	}
}
