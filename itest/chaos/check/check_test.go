package check_test

import (
	"errors"
	"testing"
	"time"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

func TestEveryCheckerBitesOnEmptyEvidence(t *testing.T) {
	for _, checker := range check.All() {
		t.Run(checker.Name, func(t *testing.T) {
			if err := checker.Check(&check.Evidence{}); !errors.Is(err, check.ErrNoEvidence) {
				t.Errorf("got %v, want ErrNoEvidence", err)
			}
		})
	}
}

func TestTimedOutWriteMayApplyUntilItsSessionHasEnded(t *testing.T) {
	write := check.Call{
		Endpoint: wire.RecordPut, Session: "s", Resource: "r", Value: 7, Code: wire.CodeUnavailable, InDoubt: true,
	}
	undelivered := write
	undelivered.InDoubt = false
	absent := check.Call{Endpoint: wire.QueryRecord, Resource: "r", Code: wire.CodeNotFound}
	present := check.Call{
		Endpoint: wire.QueryRecord, Resource: "r", Reply: check.Reply{
			Record: &wire.Record{Version: 1, Value: []byte("7")},
		},
	}
	closed := check.Call{
		Endpoint: wire.SessionClose, Reply: check.Reply{Session: &wire.Session{ID: "s", Reason: wire.ReasonSignedOut}},
	}
	for _, test := range []struct {
		name  string
		calls []check.Call
		legal bool
	}{
		{"at once", []check.Call{write, present}, true},
		{"late", []check.Call{write, absent, present}, true},
		{"never", []check.Call{write, closed, absent}, true},
		{"and be undone", []check.Call{write, present, absent}, false},
		{"after the ending", []check.Call{write, closed, absent, present}, false},
		{"without being delivered", []check.Call{undelivered, present}, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			for i := range test.calls {
				at := time.Duration(i) * time.Second
				test.calls[i].Span = check.Span{From: at, To: at + time.Millisecond}
			}
			err := check.RecordsAreLinearizable(&check.Evidence{Calls: test.calls})
			if legal := err == nil || errors.Is(err, check.ErrNoEvidence); legal != test.legal {
				t.Errorf("got %v, want legal to be %v", err, test.legal)
			}
		})
	}
}

func TestResidentOfOneServerIsAbandonedOnlyIfThatWasStruckOrItStoppedBeating(t *testing.T) {
	const s = time.Second
	for _, test := range []struct {
		name     string
		struck   string
		fault    check.Span
		lastBeat time.Duration
		fair     bool
	}{
		{"its server is cut off", "n0", check.Span{From: 10 * s, To: 30 * s}, 20 * s, true},
		{"another is", "n1", check.Span{From: 10 * s, To: 30 * s}, 20 * s, false},
		{"its server was, long before", "n0", check.Span{From: s, To: 2 * s}, 20 * s, false},
		{"it stopped beating", "n1", check.Span{From: 10 * s, To: 30 * s}, 12 * s, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			start := time.Unix(0, 0)
			session := &wire.Session{
				ID: "s", StartedAt: start, Grace: wire.ToMillis(4 * s), Reason: wire.ReasonAbandoned,
			}
			ending := check.Fact{Type: wire.FactSessionEnded, At: start.Add(20 * s), Session: session}
			e := &check.Evidence{
				Start: start, Servers: 3, Residents: []check.Resident{{Session: "s", Server: "n0"}},
				Faults: []check.Fault{{Span: test.fault, Harm: check.Cut, Servers: []string{test.struck}}},
				Frames: []check.Frame{{Facts: []check.Fact{ending}}},
			}
			for at := time.Duration(0); at <= test.lastBeat; at += s {
				beat := check.Call{Span: check.Span{From: at, To: at}, Endpoint: wire.Beat, Session: "s"}
				if at > 10*s {
					beat.Code = wire.CodeUnavailable
				}
				e.Calls = append(e.Calls, beat)
			}
			err := check.PartitionsSpareTheMajority(e)
			if fair := errors.Is(err, check.ErrNoEvidence); fair != test.fair {
				t.Errorf("got %v, want fair to be %v", err, test.fair)
			}
		})
	}
}
