package protocol

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// delivered is a request that was accepted once, and its reply.
type delivered struct {
	request call[json.RawMessage]
	reply   json.RawMessage
}

// deliver sends a request under a new id, and adds it to a list.
func deliver[Reply any](list *[]delivered, c call[Reply]) Reply {
	c.f.T.Helper()
	request := call[json.RawMessage](c.id(wire.RequestID(fmt.Sprint("request ", len(*list)))))
	reply := request.ok()
	*list = append(*list, delivered{request, reply})
	return rig.Decode[Reply](c.f.T, reply)
}

// wantRepeatsToChangeNothing delivers each request again, before and after a restart.
func (f *fleet) wantRepeatsToChangeNothing(sent []delivered) {
	f.T.Helper()
	cursor := f.cursor()
	repeatAll := func() {
		for _, d := range sent {
			_, _ = d.request.try() // The first result or a refusal will do.
			rig.SameJSON(f.T, "facts added by "+d.request.String(), types(f.factsSince(cursor)), nil)
		}
	}
	repeatAll()
	f.restart()
	repeatAll()
}

func TestRepeatGivesTheFirstResultAlsoAfterARestart(t *testing.T) {
	t.Parallel()
	f := start(t)
	var sent []delivered
	alice := session{deliver(&sent, f.opening("alice", seat("main"))).Session, f}
	bob := f.open("bob")
	lease := deliver(&sent, alice.acquire("r")).Lease
	deliver(&sent, alice.put(lease, "r", "1").with(`"if_version":0`))
	deliver(&sent, alice.prompt(bob))
	deliver(&sent, alice.claim("a", "b"))
	alice.claim("c", "d").ok()
	deliver(&sent, alice.drop("c"))
	deliver(&sent, f.revokeClaim("d"))
	deliver(&sent, alice.release(alice.hold("x")))
	deliver(&sent, f.revokeLease(alice.hold("y")))
	deliver(&sent, f.open("carol").close().with(`"exit_code":1`))
	deliver(&sent, f.kill(f.open("carol")))
	f.open("dave")
	deliver(&sent, f.freeze("dave"))
	deliver(&sent, f.set(wire.SettingsChange{MissedBeats: new(7)}))
	cursor := f.cursor()

	repeatAll := func() {
		for _, d := range sent {
			rig.SameJSON(t, "repeat of "+d.request.String(), d.request.ok(), d.reply)
		}
		f.opening("alice", seat("other")).id("request 0").refused(wire.CodeConflict)
		alice.acquire("other").id("request 1").refused(wire.CodeConflict)
		alice.put(lease, "r", "2").id("request 2").refused(wire.CodeConflict)
		alice.prompt(alice).id("request 3").refused(wire.CodeConflict)
		alice.drop("a", "b").id("request 4").refused(wire.CodeConflict)
		f.freeze("bob").id("request 11").refused(wire.CodeConflict)
		f.wantNothingSince(cursor)
	}
	repeatAll()
	f.restart()
	repeatAll()
}

func TestRequestDeliveredAgainAfterLaterOnesUndoesNothing(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	lease := alice.hold("r")
	var sent []delivered
	deliver(&sent, alice.put(lease, "r", `"old"`))
	alice.put(lease, "r", `"new"`).ok()
	deliver(&sent, alice.claim("dropped"))
	alice.drop("dropped").ok()
	alice.claim("kept").ok()
	deliver(&sent, alice.drop("kept"))
	alice.claim("kept").ok()
	deliver(&sent, f.revokeClaim("kept"))
	alice.claim("kept").ok()
	deliver(&sent, alice.release(alice.hold("x")))
	alice.hold("x")
	deliver(&sent, alice.cancel("x"))
	alice.hold("x")
	f.open("bob")
	deliver(&sent, f.freeze("bob"))
	f.unfreeze("bob").ok()
	f.open("bob")
	f.freeze("carol").ok()
	deliver(&sent, f.unfreeze("carol"))
	f.freeze("carol").ok()
	deliver(&sent, f.set(wire.SettingsChange{MissedBeats: new(7)}))
	f.set(wire.SettingsChange{MissedBeats: new(8)}).ok()

	f.wantRepeatsToChangeNothing(sent)
}

func TestRequestThatChangedNothingStillChangesNothingWhenDeliveredAgain(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	var sent []delivered
	deliver(&sent, alice.cancel("r"))
	alice.hold("r")
	lease := alice.hold("again")
	deliver(&sent, alice.acquire("again"))
	alice.release(lease).ok()
	alice.claim("c").ok()
	deliver(&sent, alice.claim("c"))
	alice.drop("c").ok()
	f.open("bob")
	deliver(&sent, f.unfreeze("bob"))
	f.freeze("bob").ok()

	f.wantRepeatsToChangeNothing(sent)
}

func TestRepeatOfAGrantThatHasEndedGrantsNothing(t *testing.T) {
	t.Parallel()
	f := start(t)
	opening := f.opening("alice").id("open")
	alice := session{opening.ok().Session, f}
	acquiring := alice.acquire("r").id("acquire")
	alice.release(acquiring.ok().Lease).ok()
	acquiring.refused(wire.CodeStaleFence)

	alice.close().ok()
	opening.refused(wire.CodeNotLive)
	acquiring.refused(wire.CodeNotLive)
	f.wantRoster()
}

func TestRequestIDIsOnlyItsSendersAndIsNotSpentByARefusal(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, bob := f.open("alice", `"request_id":"1"`), f.open("bob", `"request_id":"1"`)
	f.wantRoster(alice, bob)
	lease := alice.acquire("r").id("2").ok().Lease
	acquiring := bob.acquire("r").id("2")
	acquiring.refused(wire.CodeHeld)
	alice.release(lease).ok()
	rig.SameJSON(t, "holder", acquiring.ok().Lease.Agent, "bob")
}

func TestRepeatsSentTogetherAreAppliedOnce(t *testing.T) {
	t.Parallel()
	f := start(t)
	var copies []pending[wire.SessionReply]
	for range 10 {
		copies = append(copies, f.opening("alice").id("once").send())
	}
	first := copies[0].ok()
	for _, other := range copies[1:] {
		rig.SameJSON(t, "reply", other.ok(), first)
	}
	f.wantRoster(session{first.Session, f})
}
