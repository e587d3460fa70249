//go:build unix

package console

import (
	"context"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestOneClickOnTheOverviewNamesTheChainBehindAGoalAndItsButtonFreesIt(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	ctx, dba, builder := t.Context(), f.agent("dba"), f.agent("builder")
	lease := rig.Must(dba.Acquire(ctx, "db/prod"))(t)
	migration := f.take(dba, wire.ItemSpec{Title: "Migrate the orders table"})
	rig.Must(migration.Wait(ctx, wire.Wait{Gate: "Drop the old column?"}))(t)
	f.add(wire.ItemSpec{Title: "Release 2.0", Key: "release", Goal: true})
	f.add(wire.ItemSpec{
		Title: "Deploy", Parent: "release", Queue: "deploys", Leases: []wire.ItemLease{{Resource: "db/prod"}},
	})
	go func() { _ = builder.Work(ctx, "deploys", func(context.Context, *muster.Attempt) error { return nil }) }()

	b := browse(t, f.server.URL)
	b.sees("Drop the old column?")
	b.activate("Why?")
	b.sees("needs a person", "waits at a gate", `"Release 2.0" waits for its children`, `"Deploy" needs "db/prod"`,
		`"db/prod" is held by agent dba`, "muster work approve")
	b.picture("why")
	b.activate("Approve")
	b.confirm("")
	rig.Must(rig.Must(dba.Take(ctx, ""))(t).Complete(ctx, ""))(t)
	rig.Check(t, lease.Release(ctx))
	rig.Same(t, "the goal", rig.Must(f.AwaitItem(ctx, "release"))(t).State, wire.ItemDone)
	b.sees("nothing here waits for a person", "is done")
}

func TestThePageOfAWaitShowsADeadlockThatNoFactTellsOf(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	ctx, alice := t.Context(), f.agent("alice")
	rig.Must(alice.Acquire(ctx, "db"))(t)
	item := f.add(wire.ItemSpec{Title: "<b>Tidy</b>", Leases: []wire.ItemLease{{Resource: "db"}}})
	b := browse(t, f.server.URL+"/#/why?resource=db")
	b.sees("nothing here waits for a person")

	go func() { _, _ = alice.AwaitItem(ctx, wire.ItemRef(item.ID)) }()
	b.sees("deadlock", "waits for link 1", "<b>Tidy</b>")
	b.picture("why-deadlock")
	b.activate("Revoke")
	b.confirm("")
	b.sees(`"db" is free`)

	b.goTo("#/why?agent=nobody")
	b.sees(`fleet knows no agent "nobody"`)
	b.lacks("nothing here waits for a person")
}
