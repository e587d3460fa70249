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
	// A partition from shortCut to longCut forces elections and takeovers, and outlasts every resident's grace.
	shortCut, longCut = 13 * time.Second, 25 * time.Second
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

// partitions reports whether the step strikes the routes between servers.
func (s step) partitions() bool {
	ofServers := s.target == check.OneServer || s.target == check.Leader || s.target == check.OneRoute
	return ofServers && slices.Contains([]check.Harm{check.Cut, check.Deafen, check.Mute, check.Flap}, s.harm)
}

func (s step) fault(victim string, servers ...string) check.Fault {
	return check.Fault{Harm: s.harm, Target: s.target, Victim: victim, Servers: servers, Hasty: s.hasty}
}

// required are the faults without which some promise would go untested.
func required(servers int) []step {
	steps := []step{
		{harm: check.Kill, target: check.EveryServer, hold: outage, required: true},
		{harm: check.Pause, target: check.Sweeper, required: true},
		{harm: check.Kill, target: check.Importer, required: true},
	}
	if servers > 1 {
		steps = append(steps, step{harm: check.Cut, target: check.Leader, hold: longCut, required: true})
	}
	return steps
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

// planMesh draws faults for servers, routes and copies, which take about that long one after another.
func planMesh(seed uint64, servers int, length time.Duration) []step {
	random := rand.New(rand.NewPCG(seed, 0))
	// Each episode is a fault, and those that strike the recovery from it.
	var episodes [][]step
	for must := required(servers); len(must) > 0 || length > 0; {
		first := drawStep(random, servers)
		if len(must) > 0 {
			must[0].pick, must[0].calm = first.pick, first.calm
			first, must = must[0], must[1:]
		}
		episode := []step{first}
		for random.IntN(3) == 0 {
			next := drawStep(random, servers)
			next.hasty, next.calm = true, between(random, 0, 2*recovery)
			if random.IntN(2) == 0 { // The same server, if both strike one.
				next.pick = first.pick
			}
			episode = append(episode, next)
		}
		for _, s := range episode {
			length -= s.calm + s.hold + recovery
		}
		episodes = append(episodes, episode)
	}
	random.Shuffle(len(episodes), func(i, j int) { episodes[i], episodes[j] = episodes[j], episodes[i] })
	return slices.Concat(episodes...)
}

func drawStep(random *rand.Rand, servers int) step {
	s := step{
		pick: random.IntN(1 << 16),
		calm: between(random, 200*time.Millisecond, 900*time.Millisecond),
		hold: between(random, 50*time.Millisecond, 1800*time.Millisecond),
	}
	switch kind := random.IntN(10); {
	case kind < 4 && servers > 1:
		s.harm = oneOf(random, check.Cut, check.Cut, check.Deafen, check.Mute, check.Flap)
		s.target = oneOf(random, check.OneServer, check.Leader, check.OneRoute)
		if s.harm == check.Deafen && s.target == check.OneRoute {
			s.harm = check.Mute // A route that is deaf at one end is mute at the other.
		}
		s.hold = between(random, time.Second, 6*time.Second)
		if random.IntN(3) == 0 {
			s.hold = between(random, shortCut, longCut)
		}
	case kind == 9:
		s.harm = oneOf(random, check.Cut, check.Deafen, check.Deafen)
		s.target = oneOf(random, check.OneCopy, check.Writer)
		s.hold *= 2 // Long enough, at times, to lose a role.
	default:
		s.harm = oneOf(random, check.Kill, check.Pause, check.Pause, check.Terminate)
		s.target = oneOf(random, check.OneServer, check.OneServer, check.Leader,
			check.EveryServer, check.OneCopy, check.Writer, check.Importer, check.EveryCopy)
	}
	return s
}

// planClients draws faults for clients' connections, which run beside those of the mesh.
func planClients(seed uint64, length time.Duration) []step {
	random := rand.New(rand.NewPCG(seed, 1))
	var steps []step
	for length > 0 {
		s := step{
			harm:   oneOf(random, check.Cut, check.Deafen, check.Deafen, check.LoseReply, check.LoseReply),
			target: check.OneClient, pick: random.IntN(1 << 16),
			calm: between(random, 50*time.Millisecond, 400*time.Millisecond),
			hold: between(random, 50*time.Millisecond, 1500*time.Millisecond),
		}
		steps, length = append(steps, s), length-s.calm-s.hold
	}
	return steps
}

func TestSeedDecidesThePlan(t *testing.T) {
	planCluster := func(seed uint64, length time.Duration) []step { return planMesh(seed, 3, length) }
	for _, plan := range []func(uint64, time.Duration) []step{planCluster, planClients} {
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
		for _, want := range required(3) {
			same := func(s step) bool { return s.harm == want.harm && s.target == want.target && s.required }
			if !slices.ContainsFunc(planMesh(seed, 3, 0), same) {
				t.Fatalf("seed %d does not %s %s", seed, want.harm, want.target)
			}
		}
	}
}

func TestOneServerIsNeverPartitioned(t *testing.T) {
	if slices.ContainsFunc(planMesh(1, 1, time.Hour), step.partitions) {
		t.Error("the plan for one server cuts a route")
	}
}

func TestLongPlanHasEveryPartitionShortAndLongAndDuringARecovery(t *testing.T) {
	plan := planMesh(1, 3, 3*time.Hour)
	for _, harm := range []check.Harm{check.Cut, check.Deafen, check.Mute, check.Flap} {
		for _, target := range []check.Target{check.OneServer, check.Leader, check.OneRoute} {
			if harm == check.Deafen && target == check.OneRoute {
				continue
			}
			var short, long, hasty bool
			for _, s := range plan {
				if s.harm == harm && s.target == target {
					short, long, hasty = short || s.hold < shortCut, long || s.hold >= shortCut, hasty || s.hasty
				}
			}
			if !short || !long || !hasty {
				t.Errorf("%s %s: short is %v, long is %v, and hasty is %v", harm, target, short, long, hasty)
			}
		}
	}
}
