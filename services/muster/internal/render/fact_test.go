package render

import (
	"reflect"
	"slices"
	"testing"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	_ "github.com/muster/muster/services/mesh" // Its services give their private kinds a type.
)

func TestEveryKindHasATypeAnOwnerAndAReading(t *testing.T) {
	for _, kind := range ledger.Kinds() {
		t.Run(string(kind.Name), func(t *testing.T) {
			key := kind.Name.Key("x")
			if ledger.KindOf(key) != kind {
				t.Error("it is in the table twice")
			}
			if kind.State.Kind() != reflect.Struct {
				t.Fatalf("its state is a %v; the owner of a private kind calls ledger.Private", kind.State)
			}
			if !slices.Contains(wire.Services(), kind.Owner) {
				t.Errorf("its owner %q is no service", kind.Owner)
			}
			if kind.Reads == "" {
				t.Error("it has no reading")
			}
			defer func() {
				if cause := recover(); cause != nil {
					t.Errorf("its reading %q names a field or a function that is missing: %v", kind.Reads, cause)
				}
			}()
			NewScreen(noon).reading(wire.Fact{Key: key, State: []byte("{}")})
		})
	}
}

func TestFactReadsAsItsKindSays(t *testing.T) {
	for _, c := range []struct{ key, state, want string }{
		{"lease/7", `{"resources":["a","b"],"fence":1700000000000007}`, "a, b (fence 1700000000000007)"},
		{"record/a", `{"resource":"a","version":3}`, "a (version 3)"},
		{"edge/1", `{"kind":"spawn","from":"0000-11112222","to":"0000-33334444"}`, "spawn 11112222 -> 33334444"},
		{"spend/1", `{"key":"call","units":5}`, "5 for call"},
		{"agent/ci", `{"name":"ci"}`, ""},
		{"intake/work", `{"life":"one"}`, "intake/work"},
		{"record/a", `{"version":"three"}`, "record/a"},
		{"future/a", `{}`, "future/a"},
	} {
		if got := NewScreen(noon).reading(wire.Fact{Key: wire.Key(c.key), State: []byte(c.state)}); got != c.want {
			t.Errorf("%s %s reads %q, want %q", c.key, c.state, got, c.want)
		}
	}
}
