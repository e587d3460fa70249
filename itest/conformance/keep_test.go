//go:build unix

package conformance

import (
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// outlast is a scenario whose fault costs the holder nothing: neither its lease, its attempt nor its wait for mail.
func (r *run) outlast(fault func()) {
	r.t.Helper()
	r.contend(longGrace, look)
	r.holder.begin("inbox.receive", "receive")
	fault()
	time.Sleep(longGrace * 9 / 10) // No later step can rest on a beat from before the fault.
	for _, kind := range kinds {
		rig.Same(r.t, "its stops", r.holder.said("stopped"), nil)
		r.holder.awaitAfter(len(r.holder.said("stepped "+kind))+1, "stepped "+kind)
	}
	rig.Same(r.t, "the successor's starts", r.successor.said("started"), nil)

	r.holder.do("finish")
	r.wantStopped("finished")
	r.holder.wants("answered hold", "ok")
	r.successor.wants("answered hold", "ok")
	r.wantRecord(r.successor, 2)
	r.wantDone(wire.OutcomeCompleted)
	r.wantStillListening()
}

// wantStillListening wants the holder, which has waited for mail since before the fault, to get some and answer it.
func (r *run) wantStillListening() {
	r.t.Helper()
	message := r.ask()
	r.holder.wants("answered receive", message)
	rig.Same(r.t, "its reply", r.holder.do("reply", message, r.holder.name), "ok")
	r.wantReply(message, r.holder)
}

func TestHolderKeepsEverythingThroughAShortCut(t *testing.T) {
	eachSDK(t, 2, func(r *run) {
		r.outlast(func() {
			r.holder.loseBeat(r.holder.relay.Cut)
			r.holder.relay.Heal()
		})
	})
}

// Nothing closes such a connection, as when a firewall has forgotten it. The SDK has to leave it by itself.
func TestHolderKeepsEverythingWhenItsConnectionsGoDark(t *testing.T) {
	eachSDK(t, 0, func(r *run) {
		r.outlast(func() { r.holder.loseBeat(r.holder.relay.Blackhole) })
	})
}

func TestHolderKeepsEverythingThroughARestartOfTheMesh(t *testing.T) {
	eachSDK(t, 1, func(r *run) {
		r.outlast(func() {
			rig.StillRunning(r.t, r.mesh.Process)
			r.mesh.Kill()
			r.mesh.Start()
			r.fleet.Ready()
		})
	})
}
