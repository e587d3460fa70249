package console

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestEachSnapshotKeepsItsSpansThroughLaterUpdates(t *testing.T) {
	t.Parallel()
	type member struct{ id, group int }
	byID := func(a, b member) int { return cmp.Compare(a.id, b.id) }
	set := newOrdered(byID, func(a, b member) int { return cmp.Or(cmp.Compare(a.group, b.group), byID(a, b)) })
	random, groups := rand.New(rand.NewPCG(1, 2)), map[int]int{}
	for range 20 {
		before, groupsBefore := set.snapshot(), maps.Clone(groups)
		for range 200 {
			m, removed := member{random.IntN(500), random.IntN(3)}, random.IntN(3) == 0
			set.update(m, removed)
			groups[m.id] = m.group
			if removed {
				delete(groups, m.id)
			}
		}
		for group := range 4 {
			want := slices.DeleteFunc(slices.Sorted(maps.Keys(groupsBefore)), func(id int) bool {
				return groupsBefore[id] != group
			})
			span := before.span(1, func(m member) int { return cmp.Compare(m.group, group) })
			var got []int
			for i := range span.length {
				got = append(got, span.at(i).id)
			}
			if !slices.Equal(got, want) {
				t.Fatalf("group %d is %v, want %v", group, got, want)
			}
		}
	}
}
