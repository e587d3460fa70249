//go:build unix

package conformance

import (
	"testing"
	"time"

	"github.com/muster/muster/itest/conformance/journal"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// The ways in which a driver keeps what it holds.
const (
	look   = "look"
	listen = "listen"
)

var kinds = []string{"lease", "attempt"}

// contend returns once the holder has the lease and the item, with an effect open, and the successor has asked.
func (r *run) contend(grace time.Duration, way string) {
	r.t.Helper()
	r.addItem()
	r.successor.open(ampleGrace)
	r.holder.open(grace)
	r.holder.tell("hold", resource, way)
	r.holder.tell("work", "jobs", way)
	r.holder.await("acted job-2")
	rig.Until(r.t, "the holder has written", func() bool { return len(r.fleet.Facts(wire.FactRecordPut)) > 0 })
	r.successor.do("finish")
	r.successor.begin("lease.acquire", "hold", resource, look)
	r.successor.begin("work.take", "work", "jobs", look)
}

// handOver is a scenario in which the holder's session ends, with a message delivered to it. Between
// strike and mend the successor gets the lease, the item and the message. Mend is nil if the holder is dead.
func (r *run) handOver(way string, reason wire.Reason, strike, mend func()) {
	r.t.Helper()
	r.contend(shortGrace, way)
	message := r.ask()
	rig.Same(r.t, "what the holder received", r.holder.do("receive"), message)
	rig.Same(r.t, "its stops before the fault", len(r.holder.said("stopped")), 0)

	strike()
	r.successor.wants("answered hold", "ok")
	r.successor.await("started attempt")
	rig.Same(r.t, "what the successor received", r.successor.do("receive"), message)
	ended := rig.Must(r.fleet.FindSession(r.fleet.Ctx, wire.SessionRequest{Session: r.holder.session}))(r.t)
	rig.Same(r.t, "why the holder's session ended", ended.Reason, reason)

	if mend != nil {
		mend()
		for _, kind := range kinds {
			r.holder.wants("wrote "+kind, "not_live", "stale_fence")
		}
		r.holder.wants("answered work", "not_live")
		rig.Same(r.t, "the holder's late reply", r.holder.do("reply", message, r.holder.name), "not_live")
	}
	rig.Same(r.t, "the successor's reply", r.successor.do("reply", message, r.successor.name), "ok")
	r.wantReply(message, r.successor)
	r.wantRecord(r.successor, 2)
	r.wantDone(wire.OutcomeLost, wire.OutcomeCompleted)
}

func (r *run) wantStopped(why ...string) {
	r.t.Helper()
	for _, kind := range kinds {
		r.holder.wants("stopped "+kind, why...)
	}
}

// cutOff has the holder never look, so that only its SDK's own timer can stop it.
func (r *run) cutOff() {
	relay := r.holder.relay
	r.handOver(listen, wire.ReasonAbandoned, func() { r.holder.loseBeat(relay.Cut) }, relay.Heal)
}

func TestHolderThatIsCutOffIsToldBeforeItsSuccessorStarts(t *testing.T) {
	eachSDK(t, 1, func(r *run) {
		r.cutOff()
		r.wantStopped("lapsed")
	})
}

// pause keeps the mesh from the holder until that has looked again, so that only its own clock can stop it.
func (r *run) pause() {
	r.handOver(look, wire.ReasonAbandoned, func() {
		r.holder.Pause()
		r.holder.mark(journal.Paused)
		r.holder.relay.Cut()
	}, func() {
		rig.Same(r.t, "its stops while it was paused", len(r.holder.said("stopped")), 0)
		steps := len(r.holder.said("stepped"))
		r.holder.Resume()
		rig.Until(r.t, "it has stopped, or gone on", func() bool {
			// Each kind may have one step left, from a look before the pause.
			return len(r.holder.said("stopped")) == len(kinds) || len(r.holder.said("stepped")) > steps+len(kinds)
		})
		r.holder.relay.Heal()
	})
}

func TestHolderThatWasPausedStopsAtItsFirstLookAndItsWritesAreRefused(t *testing.T) {
	eachSDK(t, 2, func(r *run) {
		r.pause()
		r.wantStopped("lapsed")
	})
}

func (r *run) kill() {
	r.handOver(look, wire.ReasonAbandoned, func() {
		rig.StillRunning(r.t, r.holder.Process)
		r.holder.Kill()
		r.holder.mark(journal.Killed)
	}, nil)
}

func TestSuccessorOfAKilledHolderReadsBackItsOpenEffectAndRepeatsNone(t *testing.T) {
	eachSDK(t, 3, func(r *run) {
		r.kill()
		rig.Same(r.t, "effects left unknown", len(r.fleet.Facts(wire.FactEffectUnknown)), 1)
	})
}

func TestHolderThatAnOperatorKillsIsToldByTheMeshAndItsWritesAreRefused(t *testing.T) {
	eachSDK(t, 0, func(r *run) {
		r.handOver(listen, wire.ReasonKilled, func() {
			r.holder.mark(journal.Evicted)
			r.fleet.KillSession(r.holder.session)
		}, func() {
			r.holder.wants("stopped lease", "not_live")
			r.holder.wants("stopped attempt", "not_live", "stale_fence")
		})
	})
}

// The mesh ends nobody for its own outage, so here it is the holder that must give back what it no longer trusts.
func TestHolderStopsInALongOutageAndThenGivesEverythingBack(t *testing.T) {
	eachSDK(t, 3, func(r *run) {
		r.contend(shortGrace, listen)
		r.holder.begin("inbox.receive", "receive")
		rig.Same(r.t, "its stops before the fault", len(r.holder.said("stopped")), 0)
		r.mesh.Kill()
		r.wantStopped("lapsed")
		r.mesh.Start()
		r.fleet.Ready()
		r.successor.wants("answered hold", "ok")
		r.holder.wants("answered hold", "lapsed")
		r.wantDone(wire.OutcomeReleased, wire.OutcomeCompleted)
		r.wantStillListening()
	})
}
