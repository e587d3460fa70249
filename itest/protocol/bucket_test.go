package protocol

import (
	"maps"
	"slices"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

const bucketName = "muster_default_sessions"

// awaitBucket waits until the bucket holds exactly these sessions, each under its id.
func (f *fleet) awaitBucket(want ...session) map[wire.SessionID]wire.Session {
	f.T.Helper()
	var held map[wire.SessionID]wire.Session
	rig.Until(f.T, "the bucket matches the roster", func() bool {
		values := f.bucketValues()
		held = map[wire.SessionID]wire.Session{}
		for _, s := range want {
			var value wire.Session
			if wire.Unmarshal(values[s.ID], &value) != nil || value.ID != s.ID || value.Agent != s.Agent {
				return false
			}
			f.tap.inspect(bucketSchema, values[s.ID])
			held[s.ID] = value
		}
		return slices.Equal(slices.Sorted(maps.Keys(values)), slices.Sorted(maps.Keys(held)))
	})
	return held
}

func TestBucketHasOneKeyPerLiveSessionAndShowsItsBeats(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, bob := f.open("alice", `"title":"first"`), f.open("bob")
	rig.SameJSON(t, "value", f.awaitBucket(alice, bob)[alice.ID], alice.Session)

	for range 2 { // The second beat changes no status.
		before := f.awaitBucket(alice, bob)[alice.ID].LastBeatAt
		alice.beat().with(`"status":"working"`).ok()
		rig.Until(f.T, "the bucket shows the beat", func() bool {
			shown := f.awaitBucket(alice, bob)[alice.ID]
			return shown.Status == wire.StatusWorking && shown.LastBeatAt.After(before)
		})
	}
	alice.close().ok()
	f.awaitBucket(bob)
}

func TestDeletedBucketIsRebuilt(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	f.awaitBucket(alice)
	rig.Check(t, f.js.DeleteKeyValue(t.Context(), bucketName))
	rig.SameJSON(t, "value", f.awaitBucket(alice)[alice.ID], alice.Session)
	f.awaitBucket(alice, f.open("bob"))
}

func TestTamperedBucketIsRepairedAndDecidesNothing(t *testing.T) {
	t.Parallel()
	f := start(t)
	deleted, overwritten := f.open("alice"), f.open("bob")
	f.awaitBucket(deleted, overwritten)
	cursor := f.cursor()

	bucket := rig.Must(f.js.KeyValue(t.Context(), bucketName))(t)
	forged := deleted.Session
	forged.ID = nobody
	rig.Check(t, bucket.Delete(t.Context(), string(deleted.ID)))
	rig.Must(bucket.Put(t.Context(), string(overwritten.ID), []byte("not a session")))(t)
	rig.Must(bucket.Put(t.Context(), string(nobody), rig.Encode(t, forged)))(t)

	f.stranger("alice").beat().refused(wire.CodeNotLive)
	f.wantRoster(deleted, overwritten)
	f.awaitBucket(deleted, overwritten)
	f.wantNothingSince(cursor)
}
