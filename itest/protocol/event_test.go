package protocol

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func factsOf(t *testing.T, frame []byte) []wire.Fact {
	t.Helper()
	return each(slices.Collect(bytes.Lines(frame)), func(line []byte) wire.Fact {
		return rig.Decode[wire.Fact](t, line)
	})
}

func TestEventsChangesAndTheLedgerTellOneStory(t *testing.T) {
	t.Parallel()
	f := start(t)
	cursor := f.cursor()
	events := rig.Must(f.Conn.SubscribeSync("muster.default.event.>"))(t)
	tour(f)
	f.awaitEdges(2)
	changes := f.factsSince(cursor)

	ledger := each(f.ledgerLines(), func(line []byte) wire.Fact { return rig.Decode[wire.Fact](t, line) })
	for i, fact := range ledger {
		rig.SameJSON(t, "number", fact.N, wire.Fence(i+1))
		if i > 0 && fact.At.Before(ledger[i-1].At) {
			t.Errorf("time runs backwards at fact %d", fact.N)
		}
	}

	announced := map[wire.Fence]wire.Fact{}
	for _, fact := range changes {
		rig.SameJSON(t, "in the ledger", ledger[fact.N-1], fact)
		for announced[fact.N].N == 0 {
			msg := rig.Next(t, events)
			event := rig.Decode[wire.Fact](t, msg.Data)
			rig.SameJSON(t, "subject", msg.Subject,
				fmt.Sprintf("muster.default.event.%s.%s", cmp.Or(event.Agent, "_"), event.Type))
			announced[event.N] = event
		}
		rig.SameJSON(t, "event", announced[fact.N], fact)
	}
	sameSet(t, "types", slices.Compact(slices.Sorted(slices.Values(types(changes)))), []wire.FactType{
		"settings.changed", "agent.created", "agent.frozen", "agent.unfrozen", "session.opened", "session.status",
		"session.ended",
		"lease.granted", "lease.released", "claim.taken", "claim.dropped", "record.put", "edge.added", "alarm.raised",
	})
}

func TestFactCarriesItsKeyItsActorAndTheWholeState(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	cursor := f.cursor()
	lease := alice.hold("r")
	ended := alice.close().ok().Session

	facts := f.factsSince(cursor)
	granted, ending := ofType(facts, wire.FactLeaseGranted)[0], ofType(facts, wire.FactSessionEnded)[0]
	rig.SameJSON(t, "grant", granted, wire.Fact{
		N: lease.Fence, Type: "lease.granted", At: lease.GrantedAt, Key: wire.Key("lease/" + lease.Fence.String()),
		State: rig.Encode(t, lease), Agent: "alice", AgentID: alice.AgentID, Session: alice.ID,
	})
	rig.SameJSON(t, "ending", ending, wire.Fact{
		N: ending.N, Type: "session.ended", At: ended.EndedAt, Key: wire.Key("session/" + alice.ID), Removed: true,
		State: rig.Encode(t, ended), Agent: "alice", AgentID: alice.AgentID, Session: alice.ID,
	})
}
