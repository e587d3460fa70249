package cli_test

import (
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestLeaseIsExclusiveUntilReleasedOrRevoked(t *testing.T) {
	f := startFleet(t)
	_, alice := f.open(muster.SessionConfig{Agent: "alice"})
	_, bob := f.open(muster.SessionConfig{Agent: "bob"})
	fence := strings.TrimSpace(alice.OK("lease", "acquire", "/src/", "db"))
	rig.HasLine(t, f.OK("lease", "ls"), fence, "alice", "db, src")
	rig.HasLine(t, f.OK("lease", "who", "src/a.go"), fence, "alice")
	rig.HasLine(t, f.OK("lease", "ls", "--agent", "bob"), "No leases")

	rig.HasLine(t, bob.Exits(75, "lease", "acquire", "src/a.go").Stderr, "alice")
	refused := bob.Start("lease", "acquire", "db", "--wait", "50ms", "--json").Exits(75)
	rig.Same(t, "the holder",
		rig.DecodeLines[wire.Refusal](t, refused.Stdout)[0].Error.Holder.Lease.Fence.String(), fence)

	waiter := bob.Start("lease", "acquire", "db", "--wait", "forever", "--json")
	rig.HasLine(t, alice.OK("lease", "release", fence), "Released", fence)
	next := rig.DecodeLines[wire.LeaseReply](t, waiter.Exits(0).Stdout)[0].Lease
	rig.Same(t, "the next holder", next.Agent, "bob")

	rig.Same(t, "leases revoked",
		len(rig.JSON[wire.LeasesReply](f.Shell, "lease", "revoke", next.Fence.String()).Leases), 1)
	rig.HasLine(t, f.OK("lease", "ls"), "No leases")
}

func TestClaimKeepsOthersOutUntilDroppedOrRevoked(t *testing.T) {
	f := startFleet(t)
	_, alice := f.open(muster.SessionConfig{Agent: "alice"})
	_, bob := f.open(muster.SessionConfig{Agent: "bob"})
	rig.Same(t, "claims taken", len(rig.JSON[wire.ClaimsReply](alice, "claim", "take", "docs", "src").Claims), 2)
	rig.HasLine(t, f.OK("claim", "ls"), "alice", "docs")
	rig.HasLine(t, f.OK("lease", "who", "docs/a.md"), "alice", "docs")
	rig.HasLine(t, bob.Exits(75, "claim", "take", "docs/a.md").Stderr, "alice")

	rig.HasLine(t, alice.OK("claim", "drop", "docs"), "Dropped", "docs")
	rig.HasLine(t, f.OK("claim", "revoke", "src"), "Revoked", "alice", "src")
	rig.HasLine(t, bob.OK("claim", "take", "docs/a.md", "src"), "bob", "src")
}

func TestRecordIsWrittenOnlyUnderItsFenceAndVersion(t *testing.T) {
	f := startFleet(t)
	_, alice := f.open(muster.SessionConfig{Agent: "alice"})
	fence := strings.TrimSpace(alice.OK("lease", "acquire", "job"))
	holder := alice.With("MUSTER_FENCE=" + fence)
	rig.HasLine(t, f.Exits(1, "record", "get", "job").Stderr, "job")

	rig.HasLine(t, holder.OK("record", "put", "job", `{"row": 12345678901234567890}`, "--if-version", "0"), "version 1")
	holder.Exits(1, "record", "put", "job", "2", "--if-version", "0")
	holder.Exits(1, "record", "put", "job", "2", "--fence", "999999")
	rig.Same(t, "the value", f.OK("record", "get", "job"), `{"row":12345678901234567890}`+"\n")

	for name, input := range map[string]string{
		"plain":    `["é"]`,
		"indented": "[\r\n" + strings.Repeat(" ", wire.MaxValueBytes) + "\"é\"\r\n]\r\n",
		"with BOM": "\ufeff[\"é\"]",
		"UTF-16":   "\xff\xfe[\x00\"\x00\xe9\x00\"\x00]\x00",
	} {
		written := rig.JSON[wire.RecordReply](alice.Reading(input), "record", "put", "--fence", fence, "job", "-")
		rig.Same(t, name, string(written.Record.Value), `["é"]`)
	}
	rig.HasLine(t, holder.Reading("\"\xe9\"").Exits(64, "record", "put", "job", "-").Stderr, "UTF-8")
	rig.HasLine(t, holder.Reading(`"`+strings.Repeat("x", wire.MaxValueBytes)+`"`).Exits(64, "record", "put", "job",
		"-").Stderr, "limit")
	rig.Same(t, "the version", rig.JSON[wire.RecordReply](f.Shell, "record", "get", "job").Record.Version, 5)
}

func TestBeatKeepsTheNoteUnlessGivenOne(t *testing.T) {
	f := startFleet(t)
	_, alice := f.open(muster.SessionConfig{Agent: "alice"})
	after := func(status string, args ...string) wire.Session {
		rig.Same(t, "output", alice.OK(append([]string{"beat", "--status", status}, args...)...), "")
		rig.Appears(t, func() string { return f.OK("ls") }, status)
		return rig.JSON[wire.Snapshot](f.Shell, "ls").Sessions[0]
	}
	rig.Same(t, "a new note", after("working", "--note", "step 1").Note, "step 1")
	rig.Same(t, "no note", after("blocked").Note, "step 1")
	rig.Same(t, "an empty note", after("idle", "--note", "").Note, "")
	rig.Same(t, "live", rig.JSON[wire.BeatReply](alice, "beat", "--status", "done").Live, true)
}

func TestCommandsFollowTheSeatToItsNextSession(t *testing.T) {
	f := startFleet(t)
	seat := muster.SessionConfig{Agent: "alice", Seat: "desk"}
	first, alice := f.open(seat)
	rig.Check(t, first.Close(t.Context()))
	alice.Exits(1, "lease", "acquire", "job")
	second, _ := f.open(seat)
	rig.Same(t, "the holder", rig.JSON[wire.LeaseReply](alice, "lease", "acquire", "job").Lease.Session, second.ID())
}

func TestActingOutsideASessionSaysHowToStartOne(t *testing.T) {
	f := startFleet(t)
	for _, command := range []string{
		"beat --status idle", "lease acquire a", "lease release 1", "claim take a", "claim drop a",
		"record put --fence 1 a 1",
	} {
		rig.HasLine(t, f.Exits(64, strings.Fields(command)...).Stderr, "muster run")
	}
}
