package work

import (
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestIdentifierThatIsNotUTF8IsRefusedRatherThanTakenForAnother(t *testing.T) {
	f := start(t)
	const bad, replaced = "caf\xe9", "caf\ufffd"
	f.add(spec(replaced))
	alice := f.Session("alice")
	a := f.take(alice)
	add := func(s wire.ItemSpec) error { return rig.ErrorOf(alice.AddItem(f.Ctx, s)) }
	open := func(c muster.SessionConfig) error { return rig.ErrorOf(f.Open(f.Ctx, c)) }
	absent := wire.Settlement{Key: bad, State: wire.EffectAbsent}
	for what, err := range map[string]error{
		"an item's key":      add(wire.ItemSpec{Title: "t", Key: bad}),
		"a prerequisite":     add(spec("next", bad)),
		"an item's revision": add(wire.ItemSpec{Title: "t", Revision: bad}),
		"a key in an import": rig.ErrorOf(f.AddItems(f.Ctx, wire.Order{}, spec("fine"), spec(bad))),
		"an item to show":    rig.ErrorOf(f.Item(f.Ctx, bad)),
		"an item to retry":   rig.ErrorOf(f.RetryItem(f.Ctx, about(bad))),
		"a revision approved": rig.ErrorOf(f.Approve(f.Ctx,
			wire.ApproveRequest{ItemOrder: about(replaced), Revision: bad})),
		"a revision noted":    rig.ErrorOf(a.Note(f.Ctx, wire.Note{Revision: bad})),
		"an effect to begin":  rig.ErrorOf(a.BeginEffect(f.Ctx, bad, "")),
		"an effect to settle": rig.ErrorOf(a.SettleEffect(f.Ctx, absent)),
		"a spend's key":       rig.ErrorOf(a.Spend(f.Ctx, bad, 1)),
		"a gate's revision":   rig.ErrorOf(a.Wait(f.Ctx, wire.Wait{Gate: "go?", Revision: bad})),
		"a target":            rig.ErrorOf(a.Wait(f.Ctx, wire.Wait{Monitor: &wire.MonitorSpec{Target: bad}})),
		"a seat":              open(muster.SessionConfig{Agent: "bob", Seat: bad}),
		"a label's key":       open(muster.SessionConfig{Agent: "bob", Labels: map[string]string{bad: ""}}),
		"a seat to find":      rig.ErrorOf(f.FindSession(f.Ctx, wire.SessionRequest{Agent: "bob", Seat: bad})),
		"a request's id": rig.ErrorOf(f.AddItem(f.Ctx, wire.AdminAddRequest{
			Order: wire.Order{Mutation: wire.Mutation{RequestID: bad}}, ItemSpec: spec("other"),
		})),
	} {
		t.Run(what, func(t *testing.T) { rig.Says(t, rig.Refused(0, err)(t, muster.ErrInvalid).Message, "UTF-8") })
	}
	rig.SameJSON(t, "a result, which is only text", rig.Must(a.Complete(f.Ctx, bad))(t).Result, replaced)
	rig.SameJSON(t, "items", f.titles(wire.ItemsRequest{}), []string{replaced})
}
