package wire_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/pkg/wire"
)

func TestEverySpellingOfAPathIsOneResource(t *testing.T) {
	t.Parallel()
	longest := strings.Repeat("a", wire.MaxResourceBytes)
	for given, want := range map[string]wire.Resource{
		"src":                 "src",
		"/src":                "src",
		"./src//":             "src",
		"//src/./a.go/.":      "src/a.go",
		"Src":                 "Src",
		"a..b/.../.git":       "a..b/.../.git",
		"my docs /ü":          "my docs /ü",
		"./" + longest + "//": wire.Resource(longest),
	} {
		if got, err := wire.ParseResource(given); got != want || err != nil {
			t.Errorf("ParseResource(%q) = %q, %v; want %q", given, got, err, want)
		}
	}
}

func TestBadPathIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		path  string
		code  wire.Code
		cause string
	}{
		{"", wire.CodeInvalid, "empty"},
		{"/", wire.CodeInvalid, "empty"},
		{"./.", wire.CodeInvalid, "empty"},
		{"..", wire.CodeInvalid, `".."`},
		{"a/../b", wire.CodeInvalid, `".."`},
		{"/a/..", wire.CodeInvalid, `".."`},
		{"src/*.go", wire.CodeInvalid, `"*"`},
		{"a\xff", wire.CodeInvalid, "UTF-8"},
		{strings.Repeat("é", wire.MaxResourceBytes/2) + "a", wire.CodeTooLarge, "513B"},
	} {
		_, err := wire.ParseResource(c.path)
		wantRefusal(t, err, c.code, c.cause)
	}
}

// parts draws from names that are prefixes of each other and sort on both sides of "/".
var parts = rapid.SliceOfN(rapid.SampledFrom([]string{"a", "ab", "a.b", "a0", "A", "é"}), 1, 3)

func TestSlashesAndDotsNeverChangeAResource(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		names := parts.Draw(t, "parts")
		given := rapid.SampledFrom([]string{"", "/", "./", "//./"}).Draw(t, "start")
		for _, name := range names {
			given += name + rapid.SampledFrom([]string{"/", "//", "/./"}).Draw(t, "separator")
		}
		if got, err := wire.ParseResource(given); string(got) != strings.Join(names, "/") || err != nil {
			t.Fatalf("ParseResource(%q) = %q, %v", given, got, err)
		}
	})
}

func TestResourceCoversExactlyWhatStartsWithItsParts(t *testing.T) {
	t.Parallel()
	leads := func(a, b []string) bool { return len(a) <= len(b) && slices.Equal(a, b[:len(a)]) }
	rapid.Check(t, func(t *rapid.T) {
		a, b := parts.Draw(t, "a"), parts.Draw(t, "b")
		x, y := wire.Resource(strings.Join(a, "/")), wire.Resource(strings.Join(b, "/"))
		if got := x.Covers(y); got != leads(a, b) {
			t.Fatalf("%q covers %q: %v", x, y, got)
		}
		if got := (wire.Lease{Resources: []wire.Resource{"other", x}}).Covers(y); got != leads(a, b) {
			t.Fatalf("a lease on %q covers %q: %v", x, y, got)
		}
		if got := x.Overlaps(y); got != (leads(a, b) || leads(b, a)) {
			t.Fatalf("%q overlaps %q: %v", x, y, got)
		}
	})
}

func FuzzParseResource(f *testing.F) {
	for _, seed := range []string{
		"src", "./src//a.go", "", "/", "..", "a/../b", "*", "a\x00b", "\xff", "...", "\x1b[2J/..",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, given string) {
		names := slices.DeleteFunc(strings.Split(given, "/"), func(name string) bool {
			return name == "" || name == "."
		})
		want := strings.Join(names, "/")
		allowed := want != "" && len(want) <= wire.MaxResourceBytes && !slices.Contains(names, "..") &&
			!strings.Contains(want, "*") && strings.ToValidUTF8(given, "") == given

		got, err := wire.ParseResource(given)
		if allowed && (err != nil || string(got) != want) {
			t.Fatalf("ParseResource(%q) = %q, %v; want %q", given, got, err, want)
		}
		if !allowed {
			wantPrintableRefusal(t, err)
			if errors.Is(err, wire.CodeTooLarge) && len(want) <= wire.MaxResourceBytes {
				t.Fatalf("%q is not too large: %v", given, err)
			}
		}
	})
}
