package work

import (
	"bytes"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// applied is a request that has taken effect, and whose reply might have been lost.
type applied struct {
	endpoint wire.Endpoint
	request  wire.Request
	reply    map[string]any
}

// applyOneOfEach has alice make a request of each service that agents change.
func (f *fleet) applyOneOfEach(alice *muster.Session, lease *muster.Lease) []applied {
	as := func(id wire.RequestID) wire.Acting {
		return wire.Acting{Mutation: wire.Mutation{RequestID: id}, Session: alice.ID()}
	}
	requests := []applied{
		{endpoint: wire.WorkAdd, request: &wire.AddRequest{Acting: as("add"), ItemSpec: wire.ItemSpec{Title: "once"}}},
		{endpoint: wire.InboxSend, request: &wire.SendRequest{
			Acting: as("send"), Draft: wire.Draft{To: "bob", Text: "hi"},
		}},
		{endpoint: wire.EdgePrompt, request: &wire.PromptRequest{
			Mutation: as("prompt").Mutation, Session: alice.ID(), To: f.Session("bob").ID(),
		}},
		{endpoint: wire.RecordPut, request: &wire.PutRequest{
			Mutation: as("put").Mutation, Session: alice.ID(), Fence: lease.Fence(),
			Resource: "r", Value: []byte(`"old"`),
		}},
	}
	for i, r := range requests {
		requests[i].reply = rig.Must(rig.Ask[map[string]any](f.Fleet, "alice", r.endpoint, r.request))(f.T)
	}
	return requests
}

func TestRepeatGetsTheFirstResultWhateverCameBetween(t *testing.T) {
	t.Parallel()
	for name, between := range map[string]func(*fleet, *muster.Session, *muster.Lease){
		"600 other requests of its session, and a restart": func(f *fleet, _ *muster.Session, lease *muster.Lease) {
			var writers sync.WaitGroup
			for range 600 {
				writers.Go(func() {
					if _, err := lease.Put(f.Ctx, muster.Write{Resource: "r", Value: []byte(`"new"`)}); err != nil {
						f.T.Error(err)
					}
				})
			}
			writers.Wait()
			f.Mesh.Restart(f.T)
			rig.Until(f.T, "the connection is back", func() bool { return f.Conn.FlushTimeout(time.Second) == nil })
		},
		"a step of the clock": func(f *fleet, _ *muster.Session, _ *muster.Lease) {
			f.Clock.Step(10 * time.Minute)
			f.Session("carol")
		},
		"the end of its session": func(f *fleet, alice *muster.Session, _ *muster.Lease) { f.KillSession(alice.ID()) },
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			alice := f.Session("alice")
			lease := rig.Must(alice.Acquire(f.Ctx, "r"))(t)
			requests := f.applyOneOfEach(alice, lease)
			between(f, alice, lease)
			for _, r := range requests {
				rig.SameJSON(t, string(r.endpoint),
					rig.Must(rig.Ask[map[string]any](f.Fleet, "alice", r.endpoint, r.request))(t), r.reply)
			}
		})
	}
}

func TestRepeatOfATakeGrantsNothingToASessionThatHasEnded(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{})
	alice := f.Session("alice")
	take := &wire.TakeRequest{Acting: wire.Acting{Mutation: wire.Mutation{RequestID: "take"}, Session: alice.ID()}}
	taken := rig.Must(rig.Ask[wire.TakeReply](f.Fleet, "alice", wire.WorkTake, take))(t)
	rig.SameJSON(t, "item", taken.Item.Title, "it")
	f.KillSession(alice.ID())
	rig.Refused(rig.Ask[wire.TakeReply](f.Fleet, "alice", wire.WorkTake, take))(t, muster.ErrNotLive)
}

func TestFloodOfRequestsIsRefusedAloneAndForgetsNothing(t *testing.T) {
	f := start(t)
	quotas := wire.SettingsChange{FleetQuotas: wire.Quotas{Requests: 40}}
	rig.Must(f.ChangeSettings(f.Ctx, wire.SettingsRequest{SettingsChange: quotas}))(t)
	alice := f.Session("alice")
	lease := rig.Must(alice.Acquire(f.Ctx, "r"))(t)
	requests := f.applyOneOfEach(alice, lease)
	// try does not ask again after overloaded, as the SDK would.
	try := func(endpoint wire.Endpoint, body []byte) (struct{}, error) {
		return link.Ask[struct{}](f.Ctx, f.Conn, endpoint.Subject(wire.DefaultFleet, "alice"), body, rig.Patience)
	}
	anew := func(r applied, id int) []byte {
		return bytes.Replace(rig.Must(wire.Marshal(r.request))(t), []byte(`_id":"`),
			fmt.Appendf(nil, `_id":"%d`, id), 1)
	}
	for id := range 14 { // With the six so far, and bob's one, she has more than are left.
		rig.Must(try(requests[0].endpoint, anew(requests[0], id)))(t)
	}

	for _, r := range requests {
		rig.Says(t, rig.Refused(try(r.endpoint, anew(r, 99)))(t, wire.CodeOverloaded).Message, "quotas of requests")
		rig.SameJSON(t, string(r.endpoint),
			rig.Must(rig.Ask[map[string]any](f.Fleet, "alice", r.endpoint, r.request))(t), r.reply)
	}
	rig.Must(f.Session("carol").AddItem(f.Ctx, spec("carol's")))(t)
	rig.Must(alice.ReleaseFence(f.Ctx, lease.Fence()))(t)
	signOut := wire.CloseRequest{Mutation: wire.Mutation{RequestID: "close"}, Session: alice.ID()}
	rig.Must(try(wire.SessionClose, rig.Must(wire.Marshal(signOut))(t)))(t)
	rig.Must(f.Freeze(f.Ctx, wire.FreezeRequest{Agent: "alice"}))(t)
}
