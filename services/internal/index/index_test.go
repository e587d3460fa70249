package index

import (
	"errors"
	"slices"
	"testing"

	"github.com/muster/muster/pkg/wire"
)

func filled(ids ...string) *Index[string, string] {
	x := new(Index[string, string])
	for i, id := range ids {
		x.Add(id, uint64(10*i), id)
	}
	return x
}

func TestASuffixNamesOneEntryOrIsAConflict(t *testing.T) {
	x := filled("a-12", "b-12", "12-c", "gone-3")
	x.Remove("gone-3", 30)
	for suffix, want := range map[string]string{"a-12": "a-12", "c": "12-c", "3": "", "xa-12": ""} {
		if got, err := Only("item", suffix, x.EndingIn(suffix), nil); got != want || err != nil {
			t.Errorf("%q gave %q and %v, want %q", suffix, got, err, want)
		}
	}
	if got, err := Only("item", "12", x.EndingIn("12"), nil); got != "" || !errors.Is(err, wire.CodeConflict) {
		t.Errorf("a shared suffix gave %q and %v", got, err)
	}
	if got, _ := Only("item", "12", x.EndingIn("12"), func(id string) bool { return id != "a-12" }); got != "b-12" {
		t.Errorf("with the other hidden, a shared suffix gave %q", got)
	}
}

func TestPagesEndAtTheirLimitOfRowsOrBytesAndMissNothing(t *testing.T) {
	x := filled("a", "skip", "b", "c", "skip", "d", "e")
	show := func(id string) *string {
		if id == "skip" {
			return nil
		}
		return &id
	}
	for _, bounds := range []struct{ rows, bytes int }{{2, 100}, {100, len(`"a""b"`)}} {
		var pages [][]string
		for start := wire.Page("0"); start != ""; {
			rows, next, err := Page(x, start, bounds.rows, bounds.bytes, show)
			if err != nil {
				t.Fatal(err)
			}
			pages, start = append(pages, rows), next
		}
		if want := [][]string{{"a", "b"}, {"c", "d"}, {"e"}}; !slices.EqualFunc(pages, want, slices.Equal) {
			t.Errorf("within %+v, the pages are %q", bounds, pages)
		}
	}
}
