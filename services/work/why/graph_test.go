package why

import (
	"math/rand/v2"
	"testing"
)

// needsAll and needsOne are things whose waits are made up.
type (
	needsAll struct{ list []wait }
	needsOne struct{ needsAll }
)

func (t *needsAll) waits(*world) []wait { return t.list }
func (*needsOne) needsOnlyOne()         {}

func randomThings(random *rand.Rand) []thing {
	things := make([]thing, 1+random.IntN(8))
	lists := make([]*needsAll, len(things))
	for i := range things {
		either := &needsOne{}
		things[i], lists[i] = either, &either.needsAll
		if random.IntN(3) > 0 {
			things[i] = lists[i]
		}
	}
	for _, t := range lists {
		for range 1 + random.IntN(3) {
			w := wait{minor: random.IntN(4) == 0}
			if random.IntN(2) == 0 {
				w.on = things[random.IntN(len(things))]
			} else {
				w.person = random.IntN(3) == 0
			}
			t.list = append(t.list, w)
		}
	}
	return things
}

// goesOn plays the waits out, with or without a person's help.
func goesOn(things []thing, helped bool) map[thing]bool {
	free := map[thing]bool{}
	for range things {
		for _, t := range things {
			ended := 0
			for _, w := range t.waits(nil) {
				if free[w.on] || w.on == nil && (helped || !w.person) {
					ended++
				}
			}
			_, either := t.(eitherWay)
			free[t] = ended == len(t.waits(nil)) || either && ended > 0
		}
	}
	return free
}

func TestAnOutlookIsWhatWouldHappenAndItsChainShowsThat(t *testing.T) {
	var seen [len(outlooks)]int
	for seed := range uint64(5000) {
		things := randomThings(rand.New(rand.NewPCG(seed, 0)))
		g := &graph{byThing: map[thing]*vertex{}}
		g.follow(things[0])
		root, want := g.vertex(things[0]), deadlocked
		switch {
		case goesOn(things, false)[things[0]]:
			want = fine
		case goesOn(things, true)[things[0]]:
			want = needsPerson
		}
		if root.severity != want {
			t.Fatalf("seed %d: the outlook is %s, not %s", seed, outlooks[root.severity], outlooks[want])
		}
		seen[want]++

		var path []*edge
		var end *vertex
		if want == deadlocked {
			var start int
			path, start = root.pathToCycle()
			end = path[start].from
		} else {
			path = root.pathToCause()
		}
		at := root
		for _, e := range path {
			if e.from != at || e.severity() != want {
				t.Fatalf("seed %d: the chain is broken, or strays from its outlook", seed)
			}
			at = e.to
		}
		if len(path) == 0 || at != end {
			t.Fatalf("seed %d: the chain ends neither at a cause nor in its cycle", seed)
		}
	}
	if min(seen[fine], seen[needsPerson], seen[deadlocked]) == 0 {
		t.Errorf("an outlook never came up: %v", seen)
	}
}
