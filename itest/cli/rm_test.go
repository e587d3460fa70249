package cli_test

import (
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestRecordsAreListedAndRemovedByTheirHolderOrAnOperator(t *testing.T) {
	f := startFleet(t)
	session, inside := f.open(muster.SessionConfig{Agent: "alice"})
	lease := rig.Must(session.Acquire(t.Context(), "deploy"))(t)
	holding := inside.With("MUSTER_FENCE=" + lease.Fence().String())
	for _, resource := range []string{"deploy/prod", "deploy/test", "deploy/old"} {
		holding.OK("record", "put", resource, `{"tag":"v1"}`)
	}
	rig.HasLine(t, f.OK("record", "ls"), "deploy/prod", " 1 ", "alice", `{"tag":"v1"}`)
	rig.Says(t, f.OK("record", "ls", "dep"), "no record at or beneath dep")

	inside.Fails(64, "takes a lease", "record", "rm", "deploy/prod")
	holding.Fails(64, "for an operator's order", "record", "rm", "deploy/prod", "--note", "why")
	f.Fails(1, "at version 1, not 2", "record", "rm", "deploy/prod", "--if-version", "2")
	rig.Says(t, holding.OK("record", "rm", "deploy/prod"), "Removed deploy/prod")
	f.Fails(1, "muster record ls", "record", "rm", "deploy/prod")
	removed := rig.JSON[wire.RecordReply](f.Shell, "record", "rm", "deploy/test", "--by", "ann").Record
	rig.Same(t, "what the operator removed", removed.Resource, "deploy/test")
	rig.HasLine(t, f.OK("log"), "record.removed", "deploy/test", "by ann")
	rig.Same(t, "records", len(rig.JSON[wire.Records](f.Shell, "record", "ls", "deploy").Records), 1)

	rig.Must(lease.Remove(t.Context(), muster.RecordRemoval{Resource: "deploy/old"}))(t)
	rig.Says(t, f.OK("record", "ls"), "There is no record.")
}

func TestWorkRmTakesItemsInAnyOrderAndGoesOnPastARefusal(t *testing.T) {
	f := startFleet(t)
	for _, args := range []string{"behind", "broken", "root", "child --parent root", "busy"} {
		f.OK(strings.Fields("work add title --key " + args)...)
	}
	f.OK("work", "edit", "behind", "--after", "broken")
	f.OK("work", "cancel", "broken", "behind", "root")
	_, inside := f.open(muster.SessionConfig{Agent: "alice"})
	inside.Fails(77, "ask an operator", "work", "rm", "root")

	result := f.Fails(1, "muster work cancel", "work", "rm", "busy", "broken", "child", "behind", "root")
	rig.Same(t, "removals", strings.Count(result.Stdout, "Removed item"), 3)
	rig.Same(t, "refusals", strings.Count(result.Stderr, "\n"), 1)
	left := rig.JSON[wire.Items](f.Shell, "work", "ls").Items
	rig.Same(t, "what is left", []any{len(left), left[0].Key}, []any{1, "busy"})

	f.OK("work", "cancel", "busy")
	removed := rig.JSON[map[string][]wire.Removal](f.Shell, "work", "rm", "busy")
	rig.Same(t, "what was removed", removed["removals"][0].Item, left[0].ID)
}
