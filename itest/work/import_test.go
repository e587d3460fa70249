package work

import (
	"fmt"
	"strings"
	"testing"
	"time"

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
	return ask[wire.ImportReply](f, "", wire.AdminWorkImport, request)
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
		{[]wire.ItemSpec{spec("x", "x")}, muster.ErrInvalid, "must come before"},
		{[]wire.ItemSpec{spec("x", "y"), spec("y", "x")}, muster.ErrInvalid, "must come before"},
		{[]wire.ItemSpec{spec("first")}, muster.ErrInvalid, "given twice"},
	} {
		good := append(specs(3, 100<<10), spec("first")) // They take two parts.
		refusal := refused(f.AddItems(f.ctx, wire.Order{}, append(good, c.bad...)...))(t, c.code)
		says(t, refusal.Message, c.cause)
		same(t, "index", refusal.Index, new(len(good)))
	}
	refused(f.AddItems(f.ctx, wire.Order{}, specs(wire.MaxImportItems+1, 0)...))(t, muster.ErrTooLarge)
	same(t, "items added", f.count(wire.FactWorkAdded), 0)
}

func TestImportThatACrashCutShortIsUndoneAndCanBeRepeated(t *testing.T) {
	f := start(t)
	f.add(spec("earlier"))
	request := part("", 0, false, specs(1000, 0)...)
	request.RequestID = "import"
	// Work's first commit reaches leases only after work has died.
	f.mesh.StopService(t, wire.ServiceLeases)
	commits := f.overhear(role.Commit)
	f.send("", wire.AdminWorkImport, request)
	first := must(commits.NextMsg(patience))(t)
	f.mesh.StopService(t, wire.ServiceWork)
	check(t, commits.Unsubscribe())
	f.mesh.StartService(t, wire.ServiceLeases)
	f.eventually("the first commit is stored", func() bool {
		check(t, f.conn.Publish(first.Subject, first.Data))
		return f.counts().Ready > 1
	})
	if half := f.counts().Ready; half > 1000 {
		t.Fatalf("one commit held all %d items", half)
	}

	f.mesh.StartService(t, wire.ServiceWork)
	same(t, "items", f.titles(wire.ItemsRequest{}), []string{"earlier"})
	whole := must(f.upload(request))(t)
	f.failOver()
	same(t, "a repeat", must(f.upload(request))(t), whole)
	same(t, "counts", f.counts(), wire.WorkCounts{Ready: 1001})
}

func TestPartsOfAnImportAreHeldOnlyInOneTermForAMinute(t *testing.T) {
	f := start(t)
	for batch, lose := range map[string]func(){"failover": f.failOver, "delay": func() { f.pass(61 * time.Second) }} {
		same(t, "ids of an early part", must(f.upload(part(batch, 0, true, spec("a"))))(t).IDs, nil)
		lose()
		says(t, refused(f.upload(part(batch, 1, false, spec("b"))))(t, muster.ErrNotFound).Message, "from part 0")
	}

	must(f.upload(part("old", 0, true, spec("a"))))(t)
	for i := range 2 { // Other imports do not keep it.
		f.pass(40 * time.Second)
		must(f.upload(part("busy", i, true)))(t)
	}
	refused(f.upload(part("old", 1, false, spec("b"))))(t, muster.ErrNotFound)
	same(t, "items", f.titles(wire.ItemsRequest{}), nil)
}

func TestPartMayComeAgainButNotWithOtherItems(t *testing.T) {
	f := start(t)
	must(f.upload(part("batch", 0, true, spec("a"))))(t)
	must(f.upload(part("batch", 0, true, spec("a"))))(t)
	refused(f.upload(part("batch", 0, true, spec("mended"))))(t, muster.ErrConflict)
	must(f.upload(part("batch", 1, false, spec("b", "a"))))(t)
	same(t, "items", f.titles(wire.ItemsRequest{}), []string{"a", "b"})
}

func TestSDKStartsAnImportAgainAfterAFailoverBetweenItsParts(t *testing.T) {
	f := start(t)
	alice := f.open("alice")
	f.mesh.StopService(t, wire.ServiceWork)
	parts, added := f.overhear(wire.WorkImport), make(chan error, 1)
	go func() {
		_, err := alice.AddItems(f.ctx, specs(3, 100<<10)...)
		added <- err
	}()
	first := must(parts.NextMsg(patience))(t)
	check(t, parts.Unsubscribe())
	check(t, first.Respond([]byte(`{"ids":[],"existing":0}`))) // As the holder that then died did.
	f.mesh.StartService(t, wire.ServiceWork)
	check(t, <-added)
	same(t, "items", f.titles(wire.ItemsRequest{}), []string{"0", "1", "2"})
}
