//go:build unix

package durable

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// ask speaks the raw protocol, so that nothing is retried and no session beats.
func ask[Reply, Request any](f *fleet, agent wire.Agent, endpoint wire.Endpoint, request Request) (Reply, error) {
	body := try(wire.Marshal(request)).or(f.t)
	return link.Ask[Reply](f.t.Context(), f.store.Conn, endpoint.Subject(f.config.Fleet, agent), body, rig.Patience)
}

func (f *fleet) openWith(agent wire.Agent, request wire.OpenRequest) wire.Session {
	f.t.Helper()
	return try(ask[wire.SessionReply](f, agent, wire.SessionOpen, request)).or(f.t).Session
}

func (f *fleet) open(agent wire.Agent) wire.Session {
	f.t.Helper()
	return f.openWith(agent, wire.OpenRequest{})
}

func (f *fleet) exit(s wire.Session, code int) {
	f.t.Helper()
	try(ask[wire.SessionReply](f, s.Agent, wire.SessionClose, wire.CloseRequest{Session: s.ID, ExitCode: &code})).or(f.t)
}

func (f *fleet) acquire(s wire.Session, resources ...wire.Resource) (wire.Lease, error) {
	reply, err := ask[wire.LeaseReply](f, s.Agent, wire.LeaseAcquire, wire.ResourcesRequest{Session: s.ID, Resources: resources})
	return reply.Lease, err
}

func (f *fleet) claim(s wire.Session, resources ...wire.Resource) {
	f.t.Helper()
	try(ask[wire.ClaimsReply](f, s.Agent, wire.ClaimTake, wire.ResourcesRequest{Session: s.ID, Resources: resources})).or(f.t)
}

func (f *fleet) put(l wire.Lease, id wire.RequestID, value string) (wire.Record, error) {
	reply, err := ask[wire.RecordReply](f, l.Agent, wire.RecordPut, wire.PutRequest{
		Mutation: wire.Mutation{RequestID: id}, Session: l.Session, Fence: l.Fence, Resource: l.Resources[0], Value: []byte(strconv.Quote(value)),
	})
	return reply.Record, err
}

func (f *fleet) keepHistory(age time.Duration) {
	f.t.Helper()
	try(f.ChangeSettings(f.t.Context(), wire.SettingsRequest{SettingsChange: wire.SettingsChange{HistoryAge: new(wire.ToMillis(age))}})).or(f.t)
}

// cast is what populate leaves live.
type cast struct {
	alice, bob wire.Session
	lease      wire.Lease
	record     wire.Record
}

// populate gives a fleet a key of each kind that agents and operators can make.
func (f *fleet) populate() (c cast) {
	f.t.Helper()
	t, ctx := f.t, f.t.Context()
	c.alice = f.openWith("alice", wire.OpenRequest{Seat: "desk", Title: "ship it", Labels: map[string]string{"team": "web"}})
	c.bob = f.openWith("bob", wire.OpenRequest{Parent: c.alice.ID})
	f.claim(c.alice, "docs")
	c.lease = try(f.acquire(c.alice, "deploy/prod")).or(t)
	c.record = try(f.put(c.lease, "first", "v1")).or(t)
	f.exit(f.open("alice"), 1)
	f.exit(f.open("alice"), 2) // Its alarm is suppressed.
	try(f.Kill(ctx, wire.KillRequest{Session: f.open("bob").ID, Tree: true})).or(t)
	try(f.Freeze(ctx, wire.FreezeRequest{Agent: "mallory", Order: wire.Order{By: "ops", Note: "runaway spend"}})).or(t)
	f.until("the spawn edge is added", func(s *ledger.State) bool { return s.Count(wire.KindEdge) == 1 })
	return c
}

// facts returns the last fact of each live key of those kinds.
func facts(state *ledger.State, kinds ...wire.Kind) (lines []string) {
	for _, kind := range kinds {
		for e := range state.All(kind) {
			lines = append(lines, string(e.Line))
		}
	}
	return lines
}

// holdings is the facts of all that agents and operators made.
func holdings(state *ledger.State) []string {
	return facts(state, wire.KindAgent, wire.KindSession, wire.KindLease, wire.KindClaim, wire.KindRecord, wire.KindEdge, wire.KindAlarm, ledger.KindBar)
}

// lasting is the state of each key that a new life must carry over.
func lasting(t *testing.T, state *ledger.State) (states []string) {
	t.Helper()
	for _, line := range facts(state, wire.KindSettings, wire.KindAgent, wire.KindClaim, wire.KindRecord, wire.KindAlarm, ledger.KindBar, kindOfTheFuture) {
		var fact wire.Fact
		check(t, wire.Unmarshal([]byte(line), &fact))
		states = append(states, fmt.Sprintf("%s %s", fact.Key, fact.State))
	}
	return states
}

// frameAfter returns a frame of changes that could follow a position.
func frameAfter(t *testing.T, at ledger.Position, changes ...ledger.Change) *ledger.Frame {
	t.Helper()
	frame := &ledger.Frame{Seq: at.Seq + 1, Life: at.Life, Term: "test", First: at.N + 1, At: at.At.Add(time.Microsecond)}
	for i, change := range changes {
		frame.Entries = append(frame.Entries, try(change.Number(frame.First+wire.Fence(i), frame.At)).or(t))
	}
	return frame
}

// forge appends changes to a stopped fleet's ledger, past all rules.
func (f *fleet) forge(changes ...ledger.Change) {
	f.t.Helper()
	f.offline(func(store ledger.Store) {
		check(f.t, store.Put(f.t.Context(), frameAfter(f.t, load(f.t, store).Position, changes...), func(err error) error { return err }))
	})
}
