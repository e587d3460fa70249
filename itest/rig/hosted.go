package rig

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

// Start hosts a fleet in the test's process, and returns once it serves.
func Start(t testing.TB, options ...mustertest.Option) *Fleet {
	t.Helper()
	var clock Clock
	var name wire.Fleet
	options = append([]mustertest.Option{mustertest.WithClock(clock.Now)}, options...)
	hosted := mustertest.Start(t, append(options, func(c *mesh.Config) { name = c.Fleet })...)
	f := Join(t, hosted.URL(), name)
	f.Mesh, f.Clock = hosted, &clock
	return f
}

// Beats has sessions beat at that interval, and be abandoned after that grace.
func Beats(interval, grace time.Duration) mustertest.Option {
	return func(c *mesh.Config) {
		c.Settings.Interval, c.Settings.MissedBeats = new(wire.ToMillis(interval)), new(int(grace/interval))
	}
}

// NoBeats lets sessions outlast any test without a beat.
func NoBeats(c *mesh.Config) { c.Settings.Interval = new(wire.ToMillis(time.Hour)) }

// FailOver has a service of a fleet from [Start] begin a new term, with nothing but the ledger.
func (f *Fleet) FailOver(service wire.Service) {
	f.T.Helper()
	f.Mesh.StopService(f.T, service)
	f.Mesh.StartService(f.T, service)
}

// Clock is the real wall clock, off by as much as a test has stepped it.
type Clock struct{ offset atomic.Int64 }

// Now returns the time by this clock.
func (c *Clock) Now() time.Time {
	if offset := c.offset.Load(); offset != 0 {
		return time.Now().Round(0).Add(time.Duration(offset)) // A monotonic reading would hide a step.
	}
	return time.Now()
}

// Step moves the clock on, or back.
func (c *Clock) Step(by time.Duration) { c.offset.Add(int64(by)) }
