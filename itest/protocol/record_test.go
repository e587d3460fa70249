package protocol

import (
	"encoding/json"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestRecordCountsItsWritesAndHonoursIfVersion(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	lease := alice.hold("job")
	f.record("job/state").refused(wire.CodeNotFound)
	alice.put(lease, "job/state", "0").with(`"if_version":1`).refused(wire.CodeConflict)

	const value = `{"big":12345678901234567890,"text":"a\nb"}`
	first := alice.put(lease, "/job/state", value).with(`"if_version":0`).ok().Record
	rig.SameJSON(t, "record", first, wire.Record{
		Resource: "job/state", Value: json.RawMessage(value), Version: 1, Fence: lease.Fence, Agent: "alice",
		Session: alice.ID, At: first.At,
	})
	alice.put(lease, "job/state", "0").with(`"if_version":0`).refused(wire.CodeConflict)
	rig.SameJSON(t, "read back", f.record("job/state").ok().Record, first)

	rig.SameJSON(t, "version", alice.put(lease, "job/state", "null").ok().Record.Version, 2)
	rig.SameJSON(t, "value", string(f.record("job/state").ok().Record.Value), "null")
	f.record("job").refused(wire.CodeNotFound)
}

func TestWriteWithTheFirstFenceIsRefusedOnceAnotherHolds(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, bob := f.open("alice"), f.open("bob")
	first := alice.hold("r")
	written := alice.put(first, "r", `"alice"`).ok().Record
	alice.release(first).ok()
	second := bob.hold("r")

	alice.put(first, "r", `"late"`).refused(wire.CodeStaleFence)
	alice.put(second, "r", `"borrowed"`).refused(wire.CodeStaleFence)
	bob.put(first, "r", `"old"`).refused(wire.CodeStaleFence)
	rig.SameJSON(t, "the first fence is current", f.fence("r", first).ok().Current, false)
	rig.SameJSON(t, "the second fence is current", f.fence("r", second).ok().Current, true)
	rig.SameJSON(t, "the next holder's starting point", f.record("r").ok().Record, written)
	rig.SameJSON(t, "version", bob.put(second, "r", `"bob"`).ok().Record.Version, 2)
}

func TestFenceAuthorisesOnlyWhatItsLeaseCoversAndAClaimNothing(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	alice.claim("mine").ok()
	lease := alice.hold("src/pkg")
	rig.SameJSON(t, "current beneath the lease", f.fence("src/pkg/a.go", lease).ok().Current, true)
	cursor := f.cursor()
	for _, resource := range []wire.Resource{"src", "src/pkg2", "mine"} {
		alice.put(lease, resource, "1").refused(wire.CodeStaleFence)
		rig.SameJSON(t, "current for "+string(resource), f.fence(resource, lease).ok().Current, false)
	}
	f.wantNothingSince(cursor)
}
