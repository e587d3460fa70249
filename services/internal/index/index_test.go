package index

import (
	"errors"
	"slices"
	"testing"

	"github.com/muster/muster/pkg/wire"
)

func filled(ids ...string) *Index[string, string] {
	x := New(func(id string) string { return id })
	for i, id := range ids {
		x.Set(uint64(10*i), id)
	}
	return x
}

func TestASuffixNamesOneEntryOrIsAConflict(t *testing.T) {
	x := filled("a-12", "b-12", "12-c", "gone-3")
	x.Remove(30)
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

func TestIDsThatShareALongEndAreToldApart(t *testing.T) {
	x := filled("a-123456789", "b-123456789", "123456789")
	for _, id := range []string{"a-123456789", "b-123456789", "123456789"} {
		if got := x.Get(id); got != id {
			t.Errorf("%q gave %q", id, got)
		}
	}
	if got, err := Only("item", "", x.EndingIn("b-123456789"), nil); got != "b-123456789" || err != nil {
		t.Errorf("a long suffix gave %q and %v", got, err)
	}
}

func TestSnapshotShowsNoLaterChange(t *testing.T) {
	x := filled("a", "b")
	snapshot := x.Snapshot()
	x.Remove(0)
	x.Set(10, "c")
	if got := snapshot.Get("a") + snapshot.Get("b") + snapshot.Get("c"); got != "ab" {
		t.Errorf("the snapshot has %q", got)
	}
	if got := x.Get("a") + x.Get("b") + x.Get("c"); got != "c" {
		t.Errorf("the index has %q", got)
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
