//go:build unix

package durable

import (
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/audit"
	"github.com/muster/muster/pkg/wire"
)

// forgery is changes that the rules would never make, and what the audit must say of them.
type forgery struct {
	promise audit.Promise
	text    string
	changes []ledger.Change
}

// harmless breaks no promise, and leaves no key live.
var harmless = ledger.Change{
	Type: ledger.FactRequestAnswered, Key: "request/1", State: ledger.Of(&struct{}{}), Removed: true,
}

func by[T any](s wire.Session, fact wire.FactType, key wire.Key, state T) ledger.Change {
	return ledger.Change{
		Type: fact, Key: key, State: ledger.Of(&state), Agent: s.Agent, AgentID: s.AgentID, Session: s.ID,
	}
}

func becomes(s wire.Session, fact wire.FactType, edit func(*wire.Session)) ledger.Change {
	edit(&s)
	change := by(s, fact, wire.KindSession.Key(string(s.ID)), s)
	change.Removed = fact == wire.FactSessionEnded
	return change
}

func ends(s wire.Session, reason wire.Reason, role wire.Service) ledger.Change {
	change := becomes(s, wire.FactSessionEnded, func(s *wire.Session) { s.Reason = reason })
	change.Role = role
	return change
}

func granted(s wire.Session, fence wire.Fence, resource wire.Resource) ledger.Change {
	return by(s, wire.FactLeaseGranted, wire.KindLease.Key(fence.String()), wire.Lease{
		Fence: fence, Resources: []wire.Resource{resource}, Agent: s.Agent, Session: s.ID,
	})
}

// sharing is granted for a lease of that kind, in that slot if it has any.
func sharing(s wire.Session, fence wire.Fence, resource wire.Resource, kind wire.Sharing, slot int) ledger.Change {
	lease := wire.Lease{
		Fence: fence, Resources: []wire.Resource{resource}, Agent: s.Agent, Session: s.ID, Sharing: kind,
	}
	if kind.Slots > 0 {
		lease.Slot = &slot
	}
	return by(s, wire.FactLeaseGranted, wire.KindLease.Key(fence.String()), lease)
}

func removing(change ledger.Change, fact wire.FactType) ledger.Change {
	change.Type, change.Removed = fact, true
	return change
}

func forgeries(s story) []forgery {
	alice, bob, next := s.alice, s.bob, s.state.N+1
	one := func(promise audit.Promise, text string, changes ...ledger.Change) forgery {
		return forgery{promise, text, changes}
	}
	status := func(edit func(*wire.Session)) ledger.Change { return becomes(bob, wire.FactSessionStatus, edit) }
	opens := func(edit func(*wire.Session)) ledger.Change { return becomes(bob, wire.FactSessionOpened, edit) }
	alarm := func(fact wire.FactType) ledger.Change {
		return by(bob, fact, "alarm/bob/x", wire.Alarm{Kind: "x", Agent: "bob", At: s.state.At})
	}
	put := func(s wire.Session, fence wire.Fence, resource wire.Resource, version uint64) ledger.Change {
		return by(s, wire.FactRecordPut, wire.KindRecord.Key(string(resource)), wire.Record{
			Resource: resource, Value: []byte("0"), Version: version, Fence: fence, Session: s.ID,
		})
	}
	removes := func(s wire.Session, version uint64) ledger.Change {
		return removing(put(s, 1, "deploy/prod", version), wire.FactRecordRemoved)
	}
	claims := func(s wire.Session, resource wire.Resource) ledger.Change {
		return by(s, wire.FactClaimTaken, wire.KindClaim.Key(string(resource)),
			wire.Claim{Resource: resource, Agent: s.Agent})
	}
	sweeper := ledger.Change{
		Type: wire.FactRoleGranted, Key: "role/sweeper", State: ledger.Of(new(s.state.Role(wire.ServiceSweeper))),
	}
	killed, unchanged := ends(bob, wire.ReasonKilled, ""), func(*wire.Session) {}
	released := removing(granted(alice, s.lease.Fence, "deploy/prod"), wire.FactLeaseReleased)
	malloryID := s.state.Get("agent/mallory").AgentID
	shared, two := wire.Sharing{Shared: true}, wire.Sharing{Slots: 2}
	reader, slot := sharing(alice, next, "r", shared, 0), sharing(alice, next, "r", two, 0)
	impostor, overdue := bob, bob
	impostor.Agent, overdue.ID, overdue.ExpiresAt = "alice", "overdue", s.state.At
	return []forgery{
		one(audit.OneEnding, "ends, but was not live", killed, killed),
		one(audit.OneEnding, "leaves 1 of its leases held", ends(alice, wire.ReasonSignedOut, "")),
		one(audit.OneEnding, "unknown reason", ends(bob, "bored", "")),
		one(audit.OneEnding, `has reason ""`, ends(bob, "", "")),
		one(audit.FixedExpiry, "is revived", killed, status(unchanged)),
		one(audit.FixedExpiry, "opened a second time", killed, opens(unchanged)),
		one(audit.FixedExpiry, "start or expiry", status(func(s *wire.Session) {
			s.ExpiresAt = s.ExpiresAt.Add(time.Second)
		})),
		one(audit.FixedExpiry, "early", ends(bob, wire.ReasonExpired, wire.ServiceSweeper)),
		one(audit.FixedGrace, "grace or interval", status(func(s *wire.Session) { s.Grace++ })),
		one(audit.FixedGrace, "not 3 times", opens(func(s *wire.Session) { s.ID, s.Grace = "new", 1 })),
		one(audit.OnlySweeper, "as abandoned, but not by the sweeper", ends(bob, wire.ReasonAbandoned, "")),
		one(audit.OnlySweeper, "as expired, but not by the sweeper", ends(bob, wire.ReasonExpired, wire.ServiceEdges)),
		one(audit.OnlySweeper, "nobody held", removing(sweeper, wire.FactRoleReleased),
			ends(bob, wire.ReasonAbandoned, wire.ServiceSweeper)),
		one(audit.OnlySweeper, `not committed by role "notify"`,
			ledger.Change{Type: wire.FactMuteSet, Key: wire.KindMute.Key("bob"), State: ledger.Of(&wire.Mute{})}),
		one(audit.OneAlarm, "raised again", alarm(wire.FactAlarmRaised), alarm(wire.FactAlarmRaised)),
		one(audit.OneAlarm, "outside any window", alarm(wire.FactAlarmSuppressed)),
		one(audit.OneAlarm, "is summarized, but", alarm(wire.FactAlarmRaised), alarm(wire.FactAlarmSummarized)),
		one(audit.OneAlarm, "neither raises nor suppresses", ends(bob, wire.ReasonAbandoned, wire.ServiceSweeper)),
		one(audit.OneHolder, "overlaps lease", granted(bob, next, "deploy/prod/db")),
		one(audit.OneHolder, "overlaps lease", sharing(bob, next, "deploy", shared, 0)),
		one(audit.OneHolder, "overlaps lease", reader, granted(bob, next+1, "r/a")),
		one(audit.OneHolder, "overlaps lease", slot, sharing(bob, next+1, "r", wire.Sharing{Slots: 3}, 1)),
		one(audit.OneHolder, "overlaps lease", slot, sharing(bob, next+1, "r/1", two, 1)),
		one(audit.OneHolder, `is granted slot 0 of "r"`, slot, sharing(bob, next+1, "r", two, 0)),
		one(audit.OneHolder, "does not hold one of 2 slots", sharing(bob, next, "r", two, 2)),
		one(audit.OneHolder, `"r" is written under`, reader, put(alice, next, "r", 1)),
		one(audit.OneHolder, `"r/1" is written under`, slot, put(alice, next, "r/1", 1)),
		one(audit.OneHolder, "a lease was granted fence 1,", granted(bob, 1, "free")),
		one(audit.OneHolder, `role "sweeper" was granted fence`, sweeper),
		one(audit.OneHolder, "was not held", released, released),
		one(audit.OneHolder, "while a restore holds", ledger.Change{
			Type: ledger.FactFleetRestored, Key: ledger.KeyRestore, State: ledger.Of(&ledger.Restore{}),
		}, granted(bob, next+1, "free")),
		one(audit.OneHolder, `of agent "bob" overlaps the claim`, granted(bob, next, "docs/a")),
		one(audit.OneHolder, `"claim/docs/a" of agent`, claims(bob, "docs/a")),
		one(audit.OneHolder, `"deploy/prod" is written under`, released, put(alice, s.lease.Fence, "deploy/prod", 2)),
		one(audit.OneHolder, `"deploy/prod/a" is written under`, put(bob, s.lease.Fence, "deploy/prod/a", 1)),
		one(audit.OneHolder, `"elsewhere" is written under`, put(alice, s.lease.Fence, "elsewhere", 1)),
		one(audit.OneHolder, "from version 1 to 3", put(alice, s.lease.Fence, "deploy/prod", 3)),
		one(audit.OneHolder, "from version 1 to 1", removes(alice, 1), put(alice, s.lease.Fence, "deploy/prod", 1)),
		one(audit.OneHolder, "which has no lease on it", removes(bob, 1)),
		one(audit.OneHolder, "which it was not at", removes(alice, 2)),
		one(audit.OneHolder, "falls below version 1", removes(alice, 1),
			ledger.Change{Type: ledger.FactFloorSet, Key: ledger.KeyFloor, State: ledger.Of(&ledger.Floor{})}),
		one(audit.LiveActor, "does not name its agent", claims(wire.Session{Agent: "bob"}, "free")),
		one(audit.LiveActor, "which was not live", killed, granted(bob, next+1, "free")),
		one(audit.LiveActor, "by session overdue", becomes(overdue, wire.FactSessionOpened, unchanged),
			claims(overdue, "free")),
		one(audit.LiveActor, "edge.added", killed,
			by(bob, wire.FactEdgeAdded, "edge/1", wire.Edge{Kind: wire.EdgeKindPrompt, From: bob.ID})),
		one(audit.LiveActor, `in a session of "bob"`, claims(impostor, "free")),
		one(audit.LiveActor, "passed from agent", status(func(s *wire.Session) { s.Agent = "alice" })),
		one(audit.LiveActor, `"mallory", which is frozen`, opens(func(s *wire.Session) {
			s.ID, s.Agent, s.AgentID = "new", "mallory", malloryID
		})),
		one(audit.LiveActor, `"nobody", which`, opens(func(s *wire.Session) { s.ID, s.Agent = "new", "nobody" })),
	}
}
