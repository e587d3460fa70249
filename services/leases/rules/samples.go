package rules

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// sample is the names of what a window has held back, once there are as many as it keeps. They then
// move out of its alarm, or every further death of a mass ending would store them all again.
type sample struct {
	Names []wire.HeldAlarm `json:"names"`
}

var kindSample = ledger.Private[sample]("sample")

const (
	factSampleKept      wire.FactType = "sample.kept"
	factSampleForgotten wire.FactType = "sample.forgotten"
)

func sampleKey(alarm *wire.Alarm) wire.Key {
	return kindSample.Key(string(alarm.Agent) + "/" + string(alarm.Kind))
}

// sampleMoved reports whether a window's names are under its sample's key.
func sampleMoved(alarm *wire.Alarm) bool {
	return awaitsSummary(alarm) && len(alarm.HeldBack.Sample) == 0
}

func keepSample(alarm *wire.Alarm) ledger.Change {
	return ledger.Change{
		Type: factSampleKept, Key: sampleKey(alarm), State: ledger.Of(&sample{Names: alarm.HeldBack.Sample}),
	}
}

// forgetSample returns the change that removes an alarm's sample, if it has one.
func (s *State) forgetSample(alarm *wire.Alarm) []ledger.Change {
	key := sampleKey(alarm)
	if s.samples[key] == nil {
		return nil
	}
	return []ledger.Change{{Type: factSampleForgotten, Key: key, State: ledger.Of(&sample{}), Removed: true}}
}
