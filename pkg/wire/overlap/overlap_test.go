package overlap_test

import (
	"flag"
	"log"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/overlap"
)

// TestMain fixes the seed of the property tests. Pass -rapid.seed=0 for a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func TestOverlappingFindsAboveAtAndBeneathButNotBeside(t *testing.T) {
	t.Parallel()
	var index overlap.Index[wire.Resource]
	for _, r := range []wire.Resource{"src", "src/a", "src/a/x", "src/a.go", "src/a0", "src/b", "src2"} {
		index.Add(r, r)
	}
	want := []wire.Resource{"src", "src/a", "src/a/x"}
	if got := slices.Sorted(index.Overlapping("src/a")); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOverlappingStopsWhereverItsCallerDoes(t *testing.T) {
	t.Parallel()
	var index overlap.Index[int]
	index.Add(1, "a", "a/b", "a/b/c", "a/b/d", "z")
	index.Add(2, "a", "a/b/c")
	for want := 1; want <= 7; want++ {
		got := 0
		index.Overlapping("a/b", "z")(func(int) bool { got++; return got < want })
		if got != want {
			t.Errorf("told to stop after %d values, it yielded %d", want, got)
		}
	}
}

// resources draws sets of paths whose parts are prefixes of each other, and sort on both sides of "/".
var resources = rapid.SliceOfNDistinct(
	rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a.b", "a0", "b"}), 1, 3),
		func(parts []string) wire.Resource { return wire.Resource(strings.Join(parts, "/")) }),
	1, 3, rapid.ID)

type entry struct {
	value     int
	resources []wire.Resource
}

// agreesWithAList applies random changes to an index and to a plain list, and compares their answers.
func agreesWithAList(t *rapid.T) {
	var (
		index overlap.Index[int]
		list  []entry
		next  int
	)
	t.Repeat(map[string]func(*rapid.T){
		"add": func(t *rapid.T) {
			next++
			added := entry{next, resources.Draw(t, "resources")}
			index.Add(added.value, added.resources...)
			list = append(list, added)
		},
		"remove": func(t *rapid.T) {
			if len(list) == 0 {
				t.Skip("nothing to remove")
			}
			i := rapid.IntRange(0, len(list)-1).Draw(t, "entry")
			remove := index.Remove
			if rapid.Bool().Draw(t, "one") {
				remove = index.RemoveOne
			}
			remove(list[i].value, list[i].resources...)
			list = slices.Delete(list, i, i+1)
		},
		"": func(t *rapid.T) {
			asked := resources.Draw(t, "asked")
			var at, overlapping []int
			for _, e := range list {
				if slices.Contains(e.resources, asked[0]) {
					at = append(at, e.value)
				}
				for _, held := range e.resources {
					for _, r := range asked {
						if held.Overlaps(r) {
							overlapping = append(overlapping, e.value)
						}
					}
				}
			}
			if got := index.At(asked[0]); !slices.Equal(got, at) {
				t.Fatalf("at %q: got %v, want %v", asked[0], got, at)
			}
			if got := slices.Sorted(index.Overlapping(asked...)); !slices.Equal(got, overlapping) {
				t.Fatalf("overlapping %q: got %v, want %v", asked, got, overlapping)
			}
		},
	})
}

func TestIndexAgreesWithAPlainList(t *testing.T) {
	t.Parallel()
	rapid.Check(t, agreesWithAList)
}

func FuzzIndexFindsAPathExactlyWhenItOverlaps(f *testing.F) {
	f.Add("src", "src/a.go")
	f.Add("src/a.go", "/src")
	f.Add("src", "src2")
	f.Add("é/\x00", "é")
	f.Fuzz(func(t *testing.T, a, b string) {
		held, heldErr := wire.ParseResource(a)
		asked, askedErr := wire.ParseResource(b)
		if heldErr != nil || askedErr != nil {
			t.Skip("not a pair of resources")
		}
		var index overlap.Index[bool]
		index.Add(true, held)
		if found := slices.Collect(index.Overlapping(asked)); (len(found) == 1) != held.Overlaps(asked) ||
			len(found) > 1 {
			t.Fatalf("%q was found %d times for %q", held, len(found), asked)
		}
	})
}
