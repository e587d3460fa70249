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
)

func (f *dataDir) openWith(agent wire.Agent, request wire.OpenRequest) wire.Session {
	f.t.Helper()
	return rig.Must(rig.AskOnce[wire.SessionReply](f.Fleet, agent, wire.SessionOpen, request))(f.t).Session
}

func (f *dataDir) open(agent wire.Agent) wire.Session {
	f.t.Helper()
	return f.openWith(agent, wire.OpenRequest{})
}

func (f *dataDir) exit(s wire.Session, code int) {
	f.t.Helper()
	rig.Must(rig.AskOnce[wire.SessionReply](f.Fleet, s.Agent, wire.SessionClose,
		wire.CloseRequest{Session: s.ID, ExitCode: &code}))(f.t)
}

func (f *dataDir) acquire(s wire.Session, resources ...wire.Resource) (wire.Lease, error) {
	reply, err := rig.AskOnce[wire.LeaseReply](f.Fleet, s.Agent, wire.LeaseAcquire,
		wire.ResourcesRequest{Session: s.ID, Resources: resources})
	return reply.Lease, err
}

func (f *dataDir) claim(s wire.Session, resources ...wire.Resource) {
	f.t.Helper()
	rig.Must(rig.AskOnce[wire.ClaimsReply](f.Fleet, s.Agent, wire.ClaimTake,
		wire.ResourcesRequest{Session: s.ID, Resources: resources}))(f.t)
}

func (f *dataDir) put(l wire.Lease, id wire.RequestID, value string) (wire.Record, error) {
	reply, err := rig.AskOnce[wire.RecordReply](f.Fleet, l.Agent, wire.RecordPut, wire.PutRequest{
		Mutation: wire.Mutation{RequestID: id}, Session: l.Session, Fence: l.Fence, Resource: l.Resources[0],
		Value: []byte(strconv.Quote(value)),
	})
	return reply.Record, err
}

func (f *dataDir) keepHistory(age time.Duration) {
	f.t.Helper()
	rig.Must(f.ChangeSettings(f.t.Context(), wire.SettingsRequest{
		SettingsChange: wire.SettingsChange{HistoryAge: new(wire.ToMillis(age))},
	}))(f.t)
}

// cast is what populate leaves live.
type cast struct {
	alice, bob wire.Session
	lease      wire.Lease
	record     wire.Record
}

// populate gives a fleet a key of each kind that agents and operators can make.
func (f *dataDir) populate() (c cast) {
	f.t.Helper()
	t, ctx := f.t, f.t.Context()
	c.alice = f.openWith("alice", wire.OpenRequest{
		Seat: "desk", Title: "ship it", Labels: map[string]string{"team": "web"},
	})
	c.bob = f.openWith("bob", wire.OpenRequest{Parent: c.alice.ID})
	f.claim(c.alice, "docs")
	c.lease = rig.Must(f.acquire(c.alice, "deploy/prod"))(t)
	c.record = rig.Must(f.put(c.lease, "first", "v1"))(t)
	f.exit(f.open("alice"), 1)
	f.exit(f.open("alice"), 2) // Its alarm is suppressed.
	rig.Must(f.Kill(ctx, wire.KillRequest{Session: f.open("bob").ID, Tree: true}))(t)
	rig.Must(f.Freeze(ctx, wire.FreezeRequest{
		Agent: "mallory", Order: wire.Order{By: "ops", Note: "runaway spend"},
	}))(t)
	f.until("the spawn edge is added", func(s *ledger.State) bool { return s.Count(wire.KindEdge) == 1 })
	return c
}

// facts returns the last fact of each live key of those kinds.
func facts(t *testing.T, state *ledger.State, kinds ...wire.Kind) (lines []string) {
	t.Helper()
	for _, kind := range kinds {
		for e := range state.All(kind) {
			lines = append(lines, string(rig.Must(e.Line())(t)))
		}
	}
	return lines
}

// holdings is the facts of all that agents and operators made.
func holdings(t *testing.T, state *ledger.State) []string {
	t.Helper()
	return facts(t, state, wire.KindAgent, wire.KindSession, wire.KindLease, wire.KindClaim, wire.KindRecord,
		wire.KindEdge, wire.KindAlarm, "bar")
}

// lasting is the state of each key that a new life must carry over.
func lasting(t *testing.T, state *ledger.State) (states []string) {
	t.Helper()
	for _, line := range facts(t, state, wire.KindSettings, wire.KindAgent, wire.KindClaim, wire.KindRecord,
		wire.KindAlarm, "bar", kindOfTheFuture) {
		var fact wire.Fact
		rig.Check(t, wire.Unmarshal([]byte(line), &fact))
		states = append(states, fmt.Sprintf("%s %s", fact.Key, fact.State))
	}
	return states
}

// frameAfter returns a frame of changes that could follow a position.
func frameAfter(t *testing.T, at ledger.Position, changes ...ledger.Change) *ledger.Frame {
	t.Helper()
	frame := &ledger.Frame{
		Seq: at.Seq + 1, Life: at.Life, Term: "test", First: at.N + 1, At: at.At.Add(time.Microsecond),
	}
	for i, change := range changes {
		frame.Entries = append(frame.Entries, rig.Must(change.Number(frame.First+wire.Fence(i), frame.At))(t))
	}
	return frame
}

// forge appends changes to a stopped fleet's ledger, past all rules.
func (f *dataDir) forge(changes ...ledger.Change) {
	f.t.Helper()
	f.offline(func(store ledger.Store) {
		rig.Check(f.t, store.Put(f.t.Context(), frameAfter(f.t, rig.Load(f.t, store).Position, changes...),
			func(err error) error { return err }))
	})
}
