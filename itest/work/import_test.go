package work

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

func specs(count, bodyBytes int) []wire.ItemSpec {
	list := make([]wire.ItemSpec, count)
	for i := range list {
		list[i] = wire.ItemSpec{Title: fmt.Sprint(i), Body: strings.Repeat("x", bodyBytes)}
	}
	return list
}

func part(batch string, number int, more bool, items ...wire.ItemSpec) *wire.AdminImportRequest {
	return &wire.AdminImportRequest{Import: wire.Import{Items: items, Batch: batch, Part: number, More: more}}
}

func (f *fleet) upload(request *wire.AdminImportRequest) (wire.ImportReply, error) {
	return rig.Ask[wire.ImportReply](f.Fleet, "", wire.AdminWorkImport, request)
}

func TestImportAddsNothingIfOneItemIsBadAndNamesIt(t *testing.T) {
	f := start(t)
	for _, c := range []struct {
		bad   []wire.ItemSpec
		code  wire.Code
		cause string
	}{
		{[]wire.ItemSpec{{Title: " \n"}}, muster.ErrInvalid, "title is required"},
		{[]wire.ItemSpec{{Title: "x", Queue: "a.b"}}, muster.ErrInvalid, "queue"},
		{specs(1, wire.MaxItemBodyBytes+1), muster.ErrTooLarge, "body"},
		{[]wire.ItemSpec{spec("x", "nothing")}, muster.ErrNotFound, `"nothing"`},
		{[]wire.ItemSpec{spec("x", "x")}, muster.ErrInvalid, `"x" comes after "x"`},
		{
			[]wire.ItemSpec{spec("x", "y"), spec("y", "x")}, muster.ErrInvalid,
			`"x" comes after "y"; "y" comes after "x"`,
		},
		{[]wire.ItemSpec{spec("first")}, muster.ErrInvalid, "given twice"},
	} {
		good := append(specs(3, 100<<10), spec("first")) // They take two parts.
		refusal := rig.Refused(f.AddItems(f.Ctx, wire.Order{}, append(good, c.bad...)...))(t, c.code)
		rig.Says(t, refusal.Message, c.cause)
		rig.SameJSON(t, "index", refusal.Index, new(len(good)))
	}
	rig.Refused(f.AddItems(f.Ctx, wire.Order{}, specs(wire.MaxImportItems+1, 0)...))(t, muster.ErrTooLarge)
	rig.SameJSON(t, "items added", f.count(wire.FactWorkAdded), 0)
}

func TestImportThatACrashCutShortIsUndoneAndCanBeRepeated(t *testing.T) {
	f := start(t)
	f.add(spec("earlier"))
	request := part("", 0, false, specs(1000, 0)...)
	request.RequestID = "import"
	// Work's first commit reaches leases only after work has died.
	f.Mesh.StopService(t, wire.ServiceLeases)
	commits := f.overhear(role.Commit)
	f.send("", wire.AdminWorkImport, request)
	first := rig.Next(t, commits)
	f.Mesh.StopService(t, wire.ServiceWork)
	rig.Check(t, commits.Unsubscribe())
	f.Mesh.StartService(t, wire.ServiceLeases)
	rig.Until(f.T, "the first commit is stored", func() bool {
		rig.Check(t, f.Conn.Publish(first.Subject, first.Data))
		return f.counts().Ready > 1
	})
	if half := f.counts().Ready; half > 1000 {
		t.Fatalf("one commit held all %d items", half)
	}

	f.Mesh.StartService(t, wire.ServiceWork)
	rig.SameJSON(t, "items", f.titles(wire.ItemsRequest{}), []string{"earlier"})
	whole := rig.Must(f.upload(request))(t)
	f.FailOver(wire.ServiceWork)
	rig.SameJSON(t, "a repeat", rig.Must(f.upload(request))(t), whole)
	rig.SameJSON(t, "counts", f.counts(), wire.WorkCounts{Ready: 1001})
}

func TestPartsOfAnImportAreHeldOnlyInOneTermForAMinute(t *testing.T) {
	f := start(t)
	for batch, lose := range map[string]func(){"failover": func() { f.FailOver(wire.ServiceWork) }, "delay": func() {
		f.Clock.Step(61 * time.Second)
	}} {
		rig.SameJSON(t, "ids of an early part", rig.Must(f.upload(part(batch, 0, true, spec("a"))))(t).IDs, nil)
		lose()
		rig.Says(t, rig.Refused(f.upload(part(batch, 1, false, spec("b"))))(t, muster.ErrNotFound).Message,
			"from part 0")
	}

	rig.Must(f.upload(part("old", 0, true, spec("a"))))(t)
	for i := range 2 { // Other imports do not keep it.
		f.Clock.Step(40 * time.Second)
		rig.Must(f.upload(part("busy", i, true)))(t)
	}
	rig.Refused(f.upload(part("old", 1, false, spec("b"))))(t, muster.ErrNotFound)
	rig.SameJSON(t, "items", f.titles(wire.ItemsRequest{}), nil)
}

func TestPartMayComeAgainButNotWithOtherItems(t *testing.T) {
	f := start(t)
	rig.Must(f.upload(part("batch", 0, true, spec("a"))))(t)
	rig.Must(f.upload(part("batch", 0, true, spec("a"))))(t)
	rig.Refused(f.upload(part("batch", 0, true, spec("mended"))))(t, muster.ErrConflict)
	rig.Must(f.upload(part("batch", 1, false, spec("b", "a"))))(t)
	rig.SameJSON(t, "items", f.titles(wire.ItemsRequest{}), []string{"a", "b"})
}

func TestRepeatedLastPartGetsItsFirstAnswerAlsoAfterAFailover(t *testing.T) {
	f := start(t)
	first, last := part("batch", 0, true, specs(2, 0)...), part("batch", 1, false, spec("b"))
	last.RequestID = "import"
	rig.Must(f.upload(first))(t)
	whole := rig.Must(f.upload(last))(t)
	rig.SameJSON(t, "a repeat", rig.Must(f.upload(last))(t), whole)
	f.FailOver(wire.ServiceWork)
	rig.Refused(f.upload(last))(t, muster.ErrNotFound)
	rig.Must(f.upload(first))(t)
	for range 2 {
		rig.SameJSON(t, "a repeat of all parts", rig.Must(f.upload(last))(t), whole)
	}
	rig.SameJSON(t, "items added", f.count(wire.FactWorkAdded), 3)
}

func TestImportTellsItsProgress(t *testing.T) {
	f := start(t)
	var sent []int
	rig.Must(f.Import(f.Ctx, wire.Order{}, specs(5, 100<<10), func(n int) { sent = append(sent, n) }))(t)
	rig.SameJSON(t, "items sent", sent, []int{2, 4, 5})
}

func TestSDKStartsAnImportAgainAfterAFailoverBetweenItsParts(t *testing.T) {
	f := start(t)
	alice := f.Session("alice")
	f.Mesh.StopService(t, wire.ServiceWork)
	parts, added := f.overhear(wire.WorkImport), make(chan error, 1)
	go func() {
		_, err := alice.AddItems(f.Ctx, specs(3, 100<<10)...)
		added <- err
	}()
	first := rig.Next(t, parts)
	rig.Check(t, parts.Unsubscribe())
	rig.Check(t, first.Respond([]byte(`{"ids":[],"existing":0}`))) // As the holder that then died did.
	f.Mesh.StartService(t, wire.ServiceWork)
	rig.Check(t, <-added)
	rig.SameJSON(t, "items", f.titles(wire.ItemsRequest{}), []string{"0", "1", "2"})
}
