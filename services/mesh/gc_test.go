package mesh

import (
	"slices"
	"testing"
)

func TestOnlyASmallHeapOrASteadyLoadGetsAmpleHeadroom(t *testing.T) {
	const mib = 1 << 20
	for name, c := range map[string]struct {
		live, allocates uint64
		grows, looks    int
		texts           bool
		want            int
	}{
		"tiny":                    {live: mib, looks: 9, want: 400},
		"small and growing":       {live: 50 * mib, allocates: 50 * mib, grows: 5000, looks: 9, want: 191},
		"middling and quiet":      {live: 200 * mib, looks: 9, want: 12},
		"large and quiet":         {live: 400 * mib, allocates: mib, looks: 9, want: 16},
		"large and growing":       {live: 400 * mib, allocates: 50 * mib, grows: 5000, looks: 9, want: 16},
		"large, in a short burst": {live: 400 * mib, allocates: 50 * mib, looks: 2, want: 16},
		"large and steadily busy": {live: 400 * mib, allocates: 50 * mib, looks: 9, want: 127},
		"small and steadily busy": {live: 60 * mib, allocates: 50 * mib, looks: 9, want: 399},
		"mostly texts":            {live: 60 * mib, texts: true, allocates: 50 * mib, looks: 9, want: 159},
		"huge and steadily busy":  {live: 4000 * mib, allocates: 50 * mib, looks: 9, want: 24},
	} {
		now := look{live: c.live, scannable: c.live, sessions: 100_000}
		if c.texts {
			now.scannable /= 10
		}
		p, got := pacer{last: now}, 0
		now.collections++
		for range c.looks {
			now.allocated += c.allocates
			now.sessions += c.grows
			got = p.percent(now)
			now.scannable += c.allocates // Garbage counts there until the next collection.
		}
		if got != c.want {
			t.Errorf("%s: GOGC is %d, want %d", name, got, c.want)
		}
	}
}

func TestALoadThatACollectionSlowsKeepsItsHeadroomUntilItEnds(t *testing.T) {
	const mib = 1 << 20
	var p pacer
	now := look{live: 400 * mib, scannable: 400 * mib, collections: 1}
	var got []int
	for _, allocates := range []uint64{50, 50, 50, 4, 1, 4} {
		now.allocated += allocates * mib
		got = append(got, p.percent(now))
	}
	if want := []int{16, 16, 127, 127, 16, 16}; !slices.Equal(got, want) {
		t.Errorf("GOGC went %v, want %v", got, want)
	}
}
