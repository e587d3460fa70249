//go:build unix

package conformance

import (
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/wire"
)

// lostReplies has, for each request, a pattern of the reply that tells of its success and of no other request's.
var lostReplies = map[string]string{
	"session.open":  `"grace_ms"`,
	"lease.acquire": `"granted_at"`,
	"record.put":    `"record":\{`,
	"lease.release": `"granted_at"`,
	"work.add":      `"title":"extra"`,
	"work.take":     `"attempt":\{`,
	"effect.begin":  `"state":"open"`,
	"effect.settle": `"state":"committed"`,
	"work.complete": `"state":"done"`,
	"inbox.send":    `"to":"bob"`,
	"inbox.receive": `"text":"ping"`,
	"inbox.reply":   `"state":"closed"`,
}

func (r *run) loseEveryReply(loss proxy.Loss) {
	lost := map[string]<-chan struct{}{}
	for request, reply := range lostReplies {
		lost[request] = r.holder.relay.LoseReply(request, reply, loss)
	}
	r.addItem()
	r.holder.open(ampleGrace)
	message := r.ask()
	r.holder.do("finish")
	// They wait side by side, since a long poll whose reply is lost in silence takes its whole time.
	r.holder.tell("hold", resource, look)
	r.holder.tell("work", "jobs", look)
	r.holder.tell("receive")
	added, sent := r.holder.do("add", "extra"), r.holder.do("send", "bob", "hello")
	r.holder.wants("answered receive", message)
	rig.Same(r.t, "its reply", r.holder.do("reply", message, r.holder.name), "ok")
	r.holder.wants("answered hold", "ok")
	r.wantDone(wire.OutcomeCompleted)
	for request, struck := range lost {
		rig.Receive(r.t, "the reply to "+request+" is lost", struck)
	}

	// The worker must have got over its lost completion: it takes the next item.
	next := wire.ItemSpec{Title: "next", Queue: "jobs", Key: "next"}
	rig.Must(r.fleet.AddItem(r.fleet.Ctx, wire.AdminAddRequest{ItemSpec: next}))(r.t)
	rig.Until(r.t, "the next item is done", func() bool { return r.fleet.Show("next").Item.State == wire.ItemDone })

	rig.Same(r.t, "the item that it added", r.fleet.Show(wire.ItemRef(added)).Item.Title, "extra")
	rig.Same(r.t, "whom it wrote to",
		rig.Must(r.fleet.Mail("").Show(r.fleet.Ctx, wire.MessageRef(sent)))(r.t).Message.To, "bob")
	r.wantReply(message, r.holder)
	r.wantRecord(r.holder, 1)
	for fact, want := range map[wire.FactType]int{
		wire.FactSessionOpened: 1, wire.FactLeaseGranted: 1, wire.FactLeaseReleased: 1,
		wire.FactWorkAdded:   3, // The test's two, and the driver's.
		wire.FactWorkTaken:   2,
		wire.FactEffectBegun: 4, wire.FactEffectCommitted: 4, // Two for each item that it took.
		wire.FactMessageSent: 3, // The test's, its reply, and the driver's.
	} {
		rig.Same(r.t, "facts of "+string(fact), len(r.fleet.Facts(fact)), want)
	}
	r.successor.open(ampleGrace)
	r.successor.do("finish")
	rig.Same(r.t, "the successor's turn", r.successor.do("hold", resource, look), "ok")
}

func TestEachRequestHappensOnceThoughItsConnectionClosesBeforeItsReply(t *testing.T) {
	eachSDK(t, 1, func(r *run) { r.loseEveryReply(proxy.HangUp) })
}

func TestEachRequestHappensOnceThoughItsReplyNeverComes(t *testing.T) {
	eachSDK(t, 2, func(r *run) { r.loseEveryReply(proxy.Silence) })
}
