package deadline

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAQueueAgreesWithASortedSet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, next := range map[string]func(step int) int64{
		"rising":    func(step int) int64 { return int64(step / 3) },
		"falling":   func(step int) int64 { return int64(-step) },
		"scattered": func(int) int64 { return random.Int64N(200) },
	} {
		queue, set := New[int](), map[item[int]]bool{}
		var added []item[int]
		for step := range 12_000 {
			if growing := step/2000%3 == 0; growing || len(added) == 0 {
				it := item[int]{next(step), random.IntN(5)}
				queue.Add(it.at, it.key)
				set[it], added = true, append(added, it)
			} else {
				i := random.IntN(len(added))
				queue.Remove(added[i].at, added[i].key)
				delete(set, added[i])
				added = slices.Delete(added, i, i+1)
			}
			if step%37 != 0 {
				continue
			}
			sorted := slices.SortedFunc(maps.Keys(set), compare)
			now, limit := next(step), random.IntN(3000)
			var want []int
			for _, it := range sorted {
				if it.at <= now && len(want) < limit {
					want = append(want, it.key)
				}
			}
			at, key, ok := queue.First()
			if ok != (len(set) > 0) || ok && sorted[0] != (item[int]{at, key}) || queue.Len() != len(set) ||
				!slices.Equal(queue.Due(now, limit), want) || !slices.Equal(slices.Concat(queue.all...), sorted) {
				t.Fatalf("%s, step %d: it has %v, want %v", name, step, queue.all, sorted)
			}
		}
	}
}
