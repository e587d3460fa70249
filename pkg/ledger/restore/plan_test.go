package restore

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

func TestEveryKindIsRestoredByItsRule(t *testing.T) {
	rules := map[wire.Key]ledger.RestoreRule{"future/x": ledger.Kept}
	for _, kind := range ledger.Kinds() {
		rules[kind.Name.Key("x")] = kind.Restore
	}
	now := time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)
	frame := &ledger.Frame{Seq: 1, Life: "old", Term: "term", First: 1, At: now}
	for key := range rules {
		change := ledger.Change{Type: "thing.made", Key: key, State: ledger.Of(new(json.RawMessage("{}")))}
		e, err := change.Number(wire.Fence(len(frame.Entries)+1), now)
		if err != nil {
			t.Fatal(err)
		}
		frame.Entries = append(frame.Entries, e)
	}
	old := ledger.NewState("old")
	if err := old.Apply(frame); err != nil {
		t.Fatal(err)
	}

	life, err := Plan(old, Terms{Life: "new", Now: now})
	if err != nil {
		t.Fatal(err)
	}

	written := map[wire.Key]bool{}
	for _, frame := range life.Frames {
		for _, e := range frame.Entries {
			written[e.Key] = true
		}
	}
	for key, rule := range rules {
		want, known := map[ledger.RestoreRule]struct{ written, live bool }{
			ledger.Kept: {true, true}, ledger.KeptWithHistory: {true, true}, ledger.Ended: {true, false},
			ledger.KeptPaused: {true, true}, ledger.Dropped: {},
		}[rule]
		if live := life.State.Get(key) != nil; !known || live != want.live || written[key] != want.written {
			t.Errorf("%s should be %q, but written is %v and live is %v", key, rule, written[key], live)
		}
		if s := ledger.As[wire.Schedule](life.State.Get(key)); rule == ledger.KeptPaused && (s == nil || !s.Paused) {
			t.Errorf("%s is not paused", key)
		}
	}
}
