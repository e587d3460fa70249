package command

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/muster/muster/pkg/wire"
)

func TestTitleIsTheCommandAsTyped(t *testing.T) {
	got := Title([]string{"sh", "-c", "echo it's", "", "a/b=c"})
	if want := `sh -c 'echo it'\''s' '' a/b=c`; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func TestTitleAlwaysFitsTheLimit(t *testing.T) {
	for _, unit := range []string{"a", "é", "語", "\xffa"} {
		for pad := range 4 {
			got := Title([]string{strings.Repeat("x", pad), strings.Repeat(unit, wire.MaxTitleBytes)})
			if len(got) > wire.MaxTitleBytes || !utf8.ValidString(got) || !strings.HasSuffix(got, "…") {
				t.Errorf("%q after %d bytes: got %d bytes, %q", unit, pad, len(got), got)
			}
		}
	}
}
