// Package monitors has the rules for waiting on something outside the mesh. It
// serves the mesh alone, and its API may change.
package monitors

import (
	"cmp"
	"fmt"
	"time"

	"github.com/muster/muster/pkg/wire"
)

const (
	// replanAfter is how many unchanged observations in a row suggest another plan.
	replanAfter = 5
	// unattendedAfter leaves an observer the time to come back for the next one.
	unattendedAfter = time.Second
)

// Start returns an item's new monitor, due at once. If its last one was of the
// same target and revision, this goes on from what that saw.
func Start(item *wire.Item, spec *wire.MonitorSpec, last *wire.Monitor, now time.Time) *wire.Monitor {
	interval := *cmp.Or(spec.Interval,
		new(min(wire.ToMillis(10*time.Second), *cmp.Or(spec.MaxInterval, new(wire.ToMillis(time.Hour))))))
	m := &wire.Monitor{
		Item: item.ID, Queue: item.Queue, State: wire.MonitorWatching, Target: spec.Target, Revision: item.Revision,
		Observation: spec.Seen,
		Interval:    interval,
		MaxInterval: *cmp.Or(spec.MaxInterval, new(max(interval, wire.ToMillis(10*time.Minute)))),
		DueAt:       now, Deadline: now.Add(cmp.Or(spec.Deadline, new(wire.ToMillis(24*time.Hour))).Duration()),
	}
	if spec.Seen == nil && last != nil && last.Target == m.Target && last.Revision == m.Revision {
		m.Observation, m.ObservedAt = last.Observation, last.ObservedAt
	}
	return m
}

// Catch has a monitor that was just started pass over its target's last signal, if there is one, unless that is news:
// it came during the attempt, or there is something to compare it with. What an observer read since is newer.
func Catch(m *wire.Monitor, signal *wire.Signal, last *wire.Monitor, attemptBegan time.Time) {
	if signal == nil {
		return
	}
	news := m.Observation != nil || !signal.At.Before(attemptBegan)
	if last != nil && last.Target == m.Target {
		had := !signal.At.After(last.SignalAt)
		news = !last.ObservedAt.After(signal.At) && (!had || signal.Observation != "" && m.Observation != nil)
	}
	if !news {
		m.SignalAt = signal.At
	}
}

// Signal returns the monitor as a signal leaves it. It has changed, unless it last saw that very observation.
func Signal(m wire.Monitor, signal *wire.Signal) *wire.Monitor {
	m.SignalAt = signal.At
	if signal.Observation == "" {
		m.Unchanged, m.Replan, m.Problem = 0, false, ""
		return End(m, wire.MonitorChanged)
	}
	return Observe(m, wire.Reading{Observation: signal.Observation, Final: m.Observation == nil}, signal.At)
}

// Observe returns the monitor as a reading leaves it.
func Observe(m wire.Monitor, reading wire.Reading, now time.Time) *wire.Monitor {
	m.Observer, m.Problem = nil, ""
	switch {
	case reading.Error != "":
		m.Unchanged, m.Problem = 0, "the read failed: "+wire.CutText(reading.Error, 1<<10)
	case reading.Revision != "" && m.Revision != "" && reading.Revision != m.Revision:
		m.Unchanged, m.Problem = 0, fmt.Sprintf("the read was of revision %q", reading.Revision)
	case reading.Final || m.Observation != nil && *m.Observation != reading.Observation:
		m.Unchanged, m.State = 0, wire.MonitorChanged
	case m.Observation != nil:
		m.Unchanged++
	}
	if m.Problem == "" {
		m.Observation, m.ObservedAt = &reading.Observation, now
	}
	pause := m.Interval
	for i := 0; i < m.Unchanged && pause < m.MaxInterval; i++ {
		pause *= 2
	}
	m.Replan, m.DueAt = m.Unchanged >= replanAfter, now.Add(min(pause, m.MaxInterval).Duration())
	return &m
}

// End returns the monitor in a state other than watching.
func End(m wire.Monitor, state wire.MonitorState) *wire.Monitor {
	m.State, m.Observer = state, nil
	return &m
}

// Free reports whether an agent may take the monitor once it is due.
func Free(m *wire.Monitor) bool {
	return m != nil && m.State == wire.MonitorWatching && m.Observer == nil
}

// View returns the monitor, if there is one, as a reply shows it.
func View(m *wire.Monitor, now time.Time) *wire.Monitor {
	if !Free(m) || now.Sub(m.DueAt) < unattendedAfter {
		return m
	}
	shown := *m
	shown.Unattended = true
	return &shown
}
