package journal_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/muster/muster/itest/conformance/journal"
)

func TestCheckAllowsOnlyWhatIsPromised(t *testing.T) {
	const (
		before = "a started lease 1; a started attempt 2; a acted first; a looking lease 1; a stepped lease 1; "
		look   = "a looking lease 1; "
		step   = "a stepped lease 1; "
		stop   = "a stopped lease 1 lapsed; "
		next   = "b started lease 3; "
	)
	for name, c := range map[string]struct {
		then string
		want error
	}{
		"a stop in time":                 {stop + next + "a wrote lease 1 not_live", nil},
		"a write before any successor":   {stop + "a wrote lease 1 ok; " + next, nil},
		"a death":                        {"a killed; " + next, nil},
		"a pause between look and step":  {look + "a paused; " + next + step + look + stop, nil},
		"steps until the next beat":      {"a evicted; " + next + look + step + stop, nil},
		"a late stop":                    {next + stop, journal.ErrOverlap},
		"a late stop of an attempt":      {stop + next + "b started attempt 4", journal.ErrOverlap},
		"another's pause":                {"b paused; " + next + stop, journal.ErrOverlap},
		"a step after a pause and look":  {"a paused; " + next + look + step + stop, journal.ErrLateStep},
		"a write after a pause":          {"a paused; " + next + stop + "a wrote lease 1 ok", journal.ErrLateWrite},
		"no stop after an operator kill": {"a evicted; " + next, journal.ErrUnaware},
		"the same fence":                 {stop + "b started lease 1", journal.ErrFence},
		"a second action":                {stop + next + "b acted first", journal.ErrRepeat},
		"no successor":                   {stop, journal.ErrNoEvidence},
		"a step without a start":         {stop + next + "b stepped lease 9", journal.ErrMalformed},
	} {
		err := journal.Check(strings.Split(strings.TrimSuffix(before+c.then, "; "), "; "))
		if !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestCheckBitesOnAnEmptyJournal(t *testing.T) {
	if err := journal.Check(nil); !errors.Is(err, journal.ErrNoEvidence) {
		t.Errorf("got %v", err)
	}
}
