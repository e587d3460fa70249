package protocol

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func init() { tours = append(tours, tourRemovals) }

func tourRemovals(f *fleet) {
	l := &labourer{session: f.open("remover")}
	lease := l.hold("tidy")
	l.put(lease, "tidy/a", "1").ok()
	l.put(lease, "tidy/b", "1").ok()
	f.records("tidy").with(`"limit":1`).ok()
	l.remove(lease, "tidy/a").with(`"if_version":1`).ok()
	f.removeRecord("tidy/b").with(`"by":"me","note":"why"`).ok()
	l.asks(wire.WorkAdd, `{$S,"title":"mistake","key":"mistake","queue":"mistakes"}`).ok()
	l.asks(wire.WorkCancel, `{"item":"mistake"}`).ok()
	l.asks(wire.WorkRemove, `{"item":"mistake"}`).ok()
	l.close().with(`"exit_code":0`).ok()
	f.agents().ok()
}

func (s session) remove(lease wire.Lease, resource wire.Resource) call[wire.RecordReply] {
	return newCall[wire.RecordReply](s.f, wire.RecordRemove, s.Agent,
		&wire.RemoveRecordRequest{Session: s.ID, Fence: lease.Fence, Resource: resource})
}

func (f *fleet) removeRecord(resource wire.Resource) call[wire.RecordReply] {
	return newCall[wire.RecordReply](f, wire.AdminRecordRemove, "", &wire.RecordOrder{Resource: resource})
}

func (f *fleet) records(prefix wire.Resource) call[wire.Records] {
	return newCall[wire.Records](f, wire.QueryRecords, "", &wire.RecordsRequest{Prefix: prefix})
}

func TestOnlyTheCurrentHolderOrAnOperatorRemovesARecord(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, bob := f.open("alice"), f.open("bob")
	old := alice.hold("r")
	written := alice.put(old, "r", "1").ok().Record
	alice.release(old).ok()
	reading := alice.acquire("r").with(`"shared":true`).ok().Lease
	alice.remove(reading, "r").refused(wire.CodeStaleFence)
	alice.release(reading).ok()
	lease, elsewhere := bob.hold("r"), alice.hold("other")

	cursor := f.cursor()
	for _, wrong := range []wire.Lease{old, lease, elsewhere} {
		alice.remove(wrong, "r").refused(wire.CodeStaleFence)
	}
	bob.remove(lease, "r").with(`"if_version":2`).refused(wire.CodeConflict)
	f.removeRecord("r").with(`"if_version":0`).refused(wire.CodeConflict)
	bob.remove(lease, "r/none").refused(wire.CodeNotFound)
	f.wantNothingSince(cursor)

	rig.SameJSON(t, "what was removed", bob.remove(lease, "r").with(`"if_version":1`).ok().Record, written)
	f.record("r").refused(wire.CodeNotFound)
	bob.put(lease, "r", "2").ok()
	f.removeRecord("r").with(`"by":"ops"`).ok()
	removals := ofType(f.factsSince(cursor), wire.FactRecordRemoved)
	rig.Same(t, "who removed it", []string{string(removals[0].Agent), removals[1].By}, []string{"bob", "ops"})
	rig.Same(t, "records", f.status().ok().Counts.Records, 0)
	f.Audit()
}

func TestNeitherAnOldVersionNorALateRemovalTouchesARecordThatCameBack(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	lease := alice.hold("r")
	alice.put(lease, "r/low", "1").ok()
	for range 3 {
		alice.put(lease, "r", "1").ok()
	}
	removal := alice.remove(lease, "r").id("once")
	removed := removal.ok().Record
	f.removeRecord("r/low").ok()

	f.restart()
	alice.put(lease, "r", "2").with(`"if_version":3`).refused(wire.CodeConflict)
	again := alice.put(lease, "r", "2").with(`"if_version":0`).ok().Record
	rig.Same(t, "version", again.Version, 4)
	rig.SameJSON(t, "a repeat", removal.ok().Record, removed)
	rig.SameJSON(t, "the record", f.record("r").ok().Record, again)
	f.Audit()
}

func TestRemovingARecordFreesItsLastWritersQuota(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.set(wire.SettingsChange{AgentQuotas: wire.Quotas{Records: 1, Bytes: 3000}}).ok()
	alice, large := f.open("alice"), strconv.Quote(strings.Repeat("x", 2000))
	lease := alice.hold("r")
	alice.put(lease, "r/1", large).ok()
	alice.put(lease, "r/2", "1").refused(wire.CodeFull)
	f.removeRecord("r/1").ok()
	alice.put(lease, "r/2", large).ok()
	alice.put(lease, "r/3", "1").refused(wire.CodeFull)
}

func TestRecordsAreListedAtAndBeneathAPathInPages(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	all := []wire.Resource{"a", "b", "b-x", "b/1", "b/2/deep", "b0", "c"}
	for _, resource := range all {
		alice.put(alice.hold(resource), resource, "1").ok()
	}
	list := func(prefix wire.Resource, limit int) (resources []wire.Resource, pages int) {
		for page := wire.Page(""); pages == 0 || page != ""; pages++ {
			reply := f.records(prefix).with(fmt.Sprintf(`"limit":%d`, limit)).page(page).ok()
			for _, record := range reply.Records {
				resources = append(resources, record.Resource)
			}
			page = reply.NextPage
		}
		return resources, pages
	}
	for prefix, want := range map[wire.Resource][]wire.Resource{
		"": all, "/b/": {"b", "b/1", "b/2/deep"}, "b/2": {"b/2/deep"}, "b/2/de": nil,
	} {
		got, pages := list(prefix, 1)
		rig.Same(t, "records of "+string(prefix), got, want)
		rig.Same(t, "pages", pages, max(1, len(want)))
	}

	lease, large := alice.hold("large"), strconv.Quote(strings.Repeat("x", 60<<10))
	for i := range 20 {
		alice.put(lease, wire.Resource(fmt.Sprint("large/", i)), large).ok()
	}
	got, pages := list("large", wire.MaxListLimit)
	rig.Same(t, "large records, and whether they took several pages", []any{len(got), pages > 1}, []any{20, true})
}
