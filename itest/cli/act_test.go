package cli_test

import (
	"strings"
	"testing"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestLeaseIsExclusiveUntilReleasedOrRevoked(t *testing.T) {
	f := startFleet(t)
	_, alice := f.open(muster.SessionConfig{Agent: "alice"})
	_, bob := f.open(muster.SessionConfig{Agent: "bob"})
	fence := strings.TrimSpace(alice.ok("lease", "acquire", "/src/", "db"))
	hasLine(t, f.ok("lease", "ls"), fence, "alice", "db, src")
	hasLine(t, f.ok("lease", "who", "src/a.go"), fence, "alice")
	hasLine(t, f.ok("lease", "ls", "--agent", "bob"), "No leases")

	hasLine(t, bob.fails(75, "lease", "acquire", "src/a.go"), "alice")
	refused := bob.start("lease", "acquire", "db", "--wait", "50ms", "--json").exits(75)
	equal(t, "the holder", jsonLines[wire.Refusal](t, refused.stdout.String())[0].Error.Holder.Lease.Fence.String(), fence)

	waiter := bob.start("lease", "acquire", "db", "--wait", "forever", "--json")
	hasLine(t, alice.ok("lease", "release", fence), "Released", fence)
	next := jsonLines[wire.LeaseReply](t, waiter.exits(0).stdout.String())[0].Lease
	equal(t, "the next holder", next.Agent, "bob")

	equal(t, "leases revoked", len(reply[wire.LeasesReply](f.shell, "lease", "revoke", next.Fence.String()).Leases), 1)
	hasLine(t, f.ok("lease", "ls"), "No leases")
}

func TestClaimKeepsOthersOutUntilDroppedOrRevoked(t *testing.T) {
	f := startFleet(t)
	_, alice := f.open(muster.SessionConfig{Agent: "alice"})
	_, bob := f.open(muster.SessionConfig{Agent: "bob"})
	equal(t, "claims taken", len(reply[wire.ClaimsReply](alice, "claim", "take", "docs", "src").Claims), 2)
	hasLine(t, f.ok("claim", "ls"), "alice", "docs")
	hasLine(t, f.ok("lease", "who", "docs/a.md"), "alice", "docs")
	hasLine(t, bob.fails(75, "claim", "take", "docs/a.md"), "alice")

	hasLine(t, alice.ok("claim", "drop", "docs"), "Dropped", "docs")
	hasLine(t, f.ok("claim", "revoke", "src"), "Revoked", "alice", "src")
	hasLine(t, bob.ok("claim", "take", "docs/a.md", "src"), "bob", "src")
}

func TestRecordIsWrittenOnlyUnderItsFenceAndVersion(t *testing.T) {
	f := startFleet(t)
	_, alice := f.open(muster.SessionConfig{Agent: "alice"})
	fence := strings.TrimSpace(alice.ok("lease", "acquire", "job"))
	holder := alice.with("MUSTER_FENCE=" + fence)
	hasLine(t, f.fails(1, "record", "get", "job"), "job")

	hasLine(t, holder.ok("record", "put", "job", `{"row": 12345678901234567890}`, "--if-version", "0"), "version 1")
	holder.fails(1, "record", "put", "job", "2", "--if-version", "0")
	holder.fails(1, "record", "put", "job", "2", "--fence", "999999")
	equal(t, "the value", f.ok("record", "get", "job"), `{"row":12345678901234567890}`+"\n")

	for name, input := range map[string]string{
		"plain":    `["é"]`,
		"indented": "[\r\n" + strings.Repeat(" ", wire.MaxValueBytes) + "\"é\"\r\n]\r\n",
		"with BOM": "\ufeff[\"é\"]",
		"UTF-16":   "\xff\xfe[\x00\"\x00\xe9\x00\"\x00]\x00",
	} {
		written := reply[wire.RecordReply](alice.piping(input), "record", "put", "--fence", fence, "job", "-")
		equal(t, name, string(written.Record.Value), `["é"]`)
	}
	hasLine(t, holder.piping("\"\xe9\"").fails(64, "record", "put", "job", "-"), "UTF-8")
	hasLine(t, holder.piping(`"`+strings.Repeat("x", wire.MaxValueBytes)+`"`).fails(64, "record", "put", "job", "-"), "limit")
	equal(t, "the version", reply[wire.RecordReply](f.shell, "record", "get", "job").Record.Version, 5)
}

func TestBeatKeepsTheNoteUnlessGivenOne(t *testing.T) {
	f := startFleet(t)
	_, alice := f.open(muster.SessionConfig{Agent: "alice"})
	after := func(status string, args ...string) wire.Session {
		equal(t, "output", alice.ok(append([]string{"beat", "--status", status}, args...)...), "")
		eventually(t, func() string { return f.ok("ls") }, status)
		return reply[wire.Snapshot](f.shell, "ls").Sessions[0]
	}
	equal(t, "a new note", after("working", "--note", "step 1").Note, "step 1")
	equal(t, "no note", after("blocked").Note, "step 1")
	equal(t, "an empty note", after("idle", "--note", "").Note, "")
	equal(t, "live", reply[wire.BeatReply](alice, "beat", "--status", "done").Live, true)
}

func TestCommandsFollowTheSeatToItsNextSession(t *testing.T) {
	f := startFleet(t)
	seat := muster.SessionConfig{Agent: "alice", Seat: "desk"}
	first, alice := f.open(seat)
	check(t, first.Close(t.Context()))
	alice.fails(1, "lease", "acquire", "job")
	second, _ := f.open(seat)
	equal(t, "the holder", reply[wire.LeaseReply](alice, "lease", "acquire", "job").Lease.Session, second.ID())
}

func TestActingOutsideASessionSaysHowToStartOne(t *testing.T) {
	f := startFleet(t)
	for _, command := range []string{"beat --status idle", "lease acquire a", "lease release 1", "claim take a", "claim drop a", "record put --fence 1 a 1"} {
		hasLine(t, f.fails(64, strings.Fields(command)...), "muster run")
	}
}
