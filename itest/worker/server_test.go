//go:build linux || darwin

package worker

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestALeaseThatIsGrantedToAJobAfterItsEndIsFreed(t *testing.T) {
	rig.Long(t, "it takes seconds, with real workers")
	f := start(t, longGrace)
	other := f.Session("other")
	held := rig.Must(other.Acquire(f.Ctx, "prod"))(t)
	waits := rig.Overhear(t, f.Conn, wire.LeaseAcquire.Subject(wire.DefaultFleet, "w"))
	id := f.add("deploy")
	worker := f.serve(`muster lease acquire prod --wait 1m & await go; kill -9 $!`)
	rig.Next(t, waits)
	f.write("go", "")
	f.reaches(id, "done after completed")

	rig.Check(t, held.Release(f.Ctx))

	rig.Must(other.Await(rig.Context(t), "prod"))(t)
	rig.StillRunning(t, worker)
}

func TestAnEffectIsNotBegunWhileItCannotLookForItsLease(t *testing.T) {
	f := start(t, longGrace)
	id := f.add("deploy")
	f.Mesh.StopService(t, wire.ServiceSnapshot)
	lookups := rig.Overhear(t, f.Conn, wire.QuerySession.Subject(wire.DefaultFleet, ""))
	f.serve(`muster effect ship --lease prod -- true`)
	rig.Next(t, lookups)

	rig.Same(t, "the effects", len(f.Show(wire.ItemRef(id)).Effects), 0)
	f.Mesh.StartService(t, wire.ServiceSnapshot)
	f.reaches(id, "done after completed")
}

func TestAJobNearItsLimitIsReportedInTimeWhileSnapshotIsAway(t *testing.T) {
	f := start(t, longGrace)
	id := f.add("quick --attempt-timeout 1700ms --max-failures 1")
	f.Mesh.StopService(t, wire.ServiceSnapshot)
	f.drain("true")
	f.reaches(id, "done after completed")
}

func TestAWrappedServersJobsOutlastTheRunsLifetime(t *testing.T) {
	f := start(t, longGrace)
	id := f.add("slow")
	f.ok("muster run --agent w --restart --lifetime 1s -- muster work serve --limit 1 -- sleep 1.2")
	f.reaches(id, "done after completed")
}

func TestAServerBelowAFrozenTreeIsStoppedAndNotSaidToBeFrozen(t *testing.T) {
	f := start(t, longGrace)
	parent := rig.Open(t, f.Client, muster.SessionConfig{Agent: "parent", Seat: "seat"})
	server := f.Shell().In(parent).Start("work", "serve", "--agent", "w", "--", "true")
	f.AwaitStatus("w", wire.StatusIdle)

	f.ok("muster freeze parent --tree")

	rig.Says(t, server.Exits(76).Stderr, "killed")
}

func TestADetachedProcessSaysThatItWasRetiredThoughTheTermComesBeforeTheOrder(t *testing.T) {
	for _, command := range []string{"work serve", "run"} {
		t.Run(command, func(t *testing.T) {
			f := start(t, longGrace)
			relay := proxy.Start(t, f.URL)
			state := fmt.Sprintf("export XDG_STATE_HOME='%s'; ", f.dir)
			f.ok(state + fmt.Sprintf("muster %s --agent w --server %s --detach -- sleep 600", command, relay.URL()))
			t.Cleanup(func() { _, _ = f.Retire(f.Ctx, wire.RetireRequest{Agent: "w"}) })
			relay.HoldReplies()
			lookups := rig.Overhear(t, f.Conn, wire.QuerySession.Subject(wire.DefaultFleet, ""))

			f.ok(state + "muster retire w --by ann --wait 0")
			rig.Next(t, lookups) // It has had the TERM, and the order is still held back.
			relay.Heal()

			rig.Says(t, f.ok(state+"muster logs -f w --server "+relay.URL()), `retired by "ann"`)
		})
	}
}

// A command that is itself a muster of that agent gets the same order, and may hear it first.
func TestACommandThatObeysARetirementBeforeItsSupervisorHearsOfItHasNotFailed(t *testing.T) {
	for _, command := range []string{"work serve --no-output", "run"} {
		t.Run(command, func(t *testing.T) {
			f := start(t, longGrace)
			relay := proxy.Start(t, f.URL)
			f.ok("muster work add job --key job")
			args := append(strings.Fields(command), "--agent", "w", "--server", relay.URL(), "--")
			outer := rig.Muster(t, append(args, f.script("echo begun; await stop; exit 76")...)...)
			outer.Await("begun")
			spoke := make(chan *nats.Msg, 16)
			for _, endpoint := range []wire.Endpoint{wire.QuerySession, wire.SessionClose, wire.WorkFail} {
				rig.Must(f.Conn.ChanSubscribe(endpoint.Subject(wire.DefaultFleet, "w"), spoke))(t)
			}
			rig.Check(t, f.Conn.Flush())

			relay.HoldReplies()
			rig.Must(f.Retire(f.Ctx, wire.RetireRequest{Agent: "w"}))(t)
			f.ok("touch stop")
			rig.Receive(t, "it has seen its command end", spoke)
			relay.Heal()

			outer.Exits(76)
			rig.Says(t, outer.Output(), "retired")
			f.WantAlarms()
			rig.Same(t, "the item's failures", f.Show("job").Item.Failures, 0)
		})
	}
}
