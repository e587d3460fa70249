package bridge

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/bridge/herdr"
	"github.com/muster/muster/services/bridge/synadia"
)

func TestDistinctOutsideNamesStayDistinct(t *testing.T) {
	t.Parallel()
	pieces := []string{
		"a", "b", "A", "k", "\u212a", "-", "--", "_", "__", ".", " ", "é", "e\u0301", "名", "\xff", "1:",
		strings.Repeat("x", 30),
	}
	random, owners := rand.New(rand.NewPCG(8, 4)), map[wire.Agent][]string{}
	check := func(parts ...string) wire.Agent {
		name := herdr.Kind.Agent(parts...)
		if err := name.Check(); err != nil || !strings.HasPrefix(string(name), "herdr--") {
			t.Fatalf("%q became %q: %v", parts, name, err)
		}
		if owner, taken := owners[name]; taken && !slices.Equal(owner, parts) {
			t.Fatalf("%q and %q both became %q", owner, parts, name)
		}
		owners[name] = parts
		return name
	}
	for range 10_000 {
		parts := make([]string, 1+random.IntN(3))
		for i := range parts {
			for range random.IntN(4) {
				parts[i] += pieces[random.IntN(len(pieces))]
			}
		}
		// An outsider who takes the mapped name as its own must not get that agent.
		check(strings.Split(strings.TrimPrefix(string(check(parts...)), "herdr--"), "--")...)
	}
}

func TestNamesAreReadableAndNeverChange(t *testing.T) {
	t.Parallel()
	for got, want := range map[wire.Agent]wire.Agent{
		synadia.Kind.Agent("cc", "a-b", "c"): "synadia--cc--a-b--c",
		synadia.Kind.Agent("cc", "a", "b-c"): "synadia--cc--a--b-c",
		herdr.Kind.Agent("Code Review"):      "herdr--code-review__fd436szbulptdzgv",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
