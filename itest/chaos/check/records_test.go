package check_test

import (
	"errors"
	"testing"
	"time"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

func TestRemovedRecordComesBackOnlyAtAHigherVersion(t *testing.T) {
	at := func(endpoint wire.Endpoint, version uint64) check.Call {
		record := &wire.Record{Version: version, Value: []byte("7")}
		return check.Call{Endpoint: endpoint, Resource: "r", Value: 7, Reply: check.Reply{Record: record}}
	}
	put, removed := at(wire.RecordPut, 1), at(wire.RecordRemove, 1)
	absent := check.Call{Endpoint: wire.QueryRecord, Resource: "r", Code: wire.CodeNotFound}
	for _, test := range []struct {
		name  string
		calls []check.Call
		legal bool
	}{
		{"the next version", []check.Call{put, removed, absent, at(wire.RecordPut, 2)}, true},
		{"above another's", []check.Call{put, removed, at(wire.RecordPut, 9), at(wire.RecordPut, 10)}, true},
		{"a version again", []check.Call{put, removed, put}, false},
		{"read after its removal", []check.Call{put, removed, at(wire.QueryRecord, 1)}, false},
		{"removed twice", []check.Call{put, removed, removed}, false},
		{"a leap with no removal", []check.Call{put, at(wire.RecordPut, 9)}, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			for i := range test.calls {
				from := time.Duration(i) * time.Second
				test.calls[i].Span = check.Span{From: from, To: from + time.Millisecond}
			}
			err := check.RecordsAreLinearizable(&check.Evidence{Calls: test.calls})
			if legal := err == nil || errors.Is(err, check.ErrNoEvidence); legal != test.legal {
				t.Errorf("got %v, want legal to be %v", err, test.legal)
			}
		})
	}
}
