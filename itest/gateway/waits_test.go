//go:build unix

package gateway

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// poll is a request that waits.
type poll struct {
	leave    context.CancelFunc
	answered chan rig.Response
}

// poll returns once the mesh has been sent the request.
func (a api) poll(f *rig.Fleet, agent wire.Agent, to wire.Endpoint, path, body string) poll {
	a.t.Helper()
	sent := rig.Overhear(a.t, f.Conn, to.Subject(wire.DefaultFleet, agent))
	ctx, leave := context.WithCancel(a.t.Context())
	a.t.Cleanup(leave)
	p, request := poll{leave, make(chan rig.Response, 1)}, a.request(ctx, http.MethodPost, path, body)
	go func() {
		response, _ := a.try(request) // One that was left has no status.
		p.answered <- response
	}()
	rig.Next(a.t, sent)
	return p
}

// awaitWithdrawal has the caller leave, and waits until the mesh has answered what the gateway then sends it.
func (p poll) awaitWithdrawal(f *rig.Fleet, agent wire.Agent, by wire.Endpoint) {
	f.T.Helper()
	sent := rig.Overhear(f.T, f.Conn, by.Subject(wire.DefaultFleet, agent))
	replies := rig.Overhear(f.T, f.Conn, "_INBOX_default._service.>")
	p.leave()
	for inbox, reply := rig.Next(f.T, sent).Reply, (&nats.Msg{}); reply.Subject != inbox; {
		reply = rig.Next(f.T, replies)
	}
}

func TestAWaitEndsWhenItsCallerLeaves(t *testing.T) {
	up, a := start(t)
	leaveEachWait(up.Fleet(), a)
}

// leaveEachWait wants nothing granted to a caller that has left, and all of it to the next.
func leaveEachWait(f *rig.Fleet, a api) {
	t := f.T
	holder := f.Session("holder")
	lease := rig.Must(holder.Acquire(f.Ctx, "deploy"))(t)
	gone, next := a.open("alice"), a.open("alice")
	for _, wait := range []struct {
		to, withdrawal wire.Endpoint
		path, fields   string
		offer          func()
		granted        string
	}{
		{wire.LeaseAcquire, wire.LeaseCancel, "lease/acquire", `"resources":["deploy"],`, func() {
			rig.Check(t, lease.Release(f.Ctx))
		}, `"fence"`},
		{wire.WorkTake, wire.WorkTake, "work/take", "", func() {
			ok[wire.AddReply](t, a.post("admin/work/add", `{"title":"a job"}`))
		}, "a job"},
		{wire.MonitorTake, wire.MonitorTake, "monitor/take", "", func() {
			taken := ok[wire.TakeReply](t, a.post("agent/alice/work/take", `{"session":%q}`, next))
			ok[wire.ItemReply](t, a.post("agent/alice/work/wait",
				`{"session":%q,"item":%q,"fence":%d,"monitor":{"target":"a build","interval_ms":1000}}`,
				next, taken.Item.ID, taken.Attempt.Fence))
		}, "a build"},
		{wire.InboxReceive, wire.InboxReceive, "inbox/receive", "", func() {
			ok[wire.SendReply](t, a.post("admin/inbox/send", `{"to":"alice","text":"a letter"}`))
		}, "a letter"},
	} {
		ask := func(session wire.SessionID) poll {
			body := fmt.Sprintf(`{"session":%q,%s"wait_ms":30000}`, session, wait.fields)
			return a.poll(f, "alice", wait.to, "agent/alice/"+wait.path, body)
		}
		ask(gone).awaitWithdrawal(f, "alice", wait.withdrawal)
		waiting := ask(next)
		wait.offer()
		response := rig.Receive(t, wait.path+" is answered", waiting.answered)
		ok[struct{}](t, response)
		rig.Says(t, response.Body, wait.granted)
	}
}

func TestARepeatKeepsItsPlaceWhenTheConnectionThatItReplacedCloses(t *testing.T) {
	up, a := start(t)
	f := up.Fleet()
	lease := rig.Must(f.Session("holder").Acquire(f.Ctx, "deploy"))(t)
	cancels := rig.Overhear(t, f.Conn, wire.LeaseCancel.Subject(wire.DefaultFleet, "*"))
	ask := func(agent wire.Agent, session wire.SessionID) poll {
		return a.poll(f, agent, wire.LeaseAcquire, "agent/"+string(agent)+"/lease/acquire",
			fmt.Sprintf(`{"session":%q,"resources":["deploy"],"wait_ms":30000,"request_id":"same"}`, session))
	}
	alice := a.open("alice")
	first, repeat := ask("alice", alice), ask("alice", alice)
	first.leave()
	rig.Receive(t, "the first has ended", first.answered)
	bob := a.open("bob")
	ask("bob", bob).awaitWithdrawal(f, "bob", wire.LeaseCancel)
	rig.Says(t, rig.Next(t, cancels).Subject, ".bob.")
	again := ask("bob", bob) // A withdrawal does not use up an acquire's id.

	rig.Check(t, lease.Release(f.Ctx))
	granted := ok[wire.LeaseReply](t, rig.Receive(t, "alice is answered", repeat.answered)).Lease
	ok[wire.LeaseReply](t, a.post("agent/alice/lease/release", `{"session":%q,"fence":%d}`, alice, granted.Fence))
	ok[wire.LeaseReply](t, rig.Receive(t, "bob is answered", again.answered))
}
