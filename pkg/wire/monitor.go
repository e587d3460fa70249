package wire

import (
	"cmp"
	"time"
)

// MonitorSpec describes something outside the mesh for an item to wait on.
//
//schema:given name=monitor_spec
type MonitorSpec struct {
	// Target tells the observer what to look at.
	Target string `json:"target" schema:"min=1 max=MaxTargetBytes"`
	// Seen is what the attempt last saw there, by default what the item's last monitor of this target and revision did.
	// Without it, the first observation takes its place, and a change before that goes unnoticed.
	Seen *string `json:"seen,omitzero" schema:"max=MaxObservationBytes"`
	// Interval, 10s by default, doubles with each unchanged observation up to
	// MaxInterval, by default 10 minutes or the interval.
	Interval    *Millis `json:"interval_ms,omitzero" schema:"min=minMonitorTime max=MaxLifetime"`
	MaxInterval *Millis `json:"max_interval_ms,omitzero" schema:"min=minMonitorTime max=MaxLifetime"`
	// Deadline is after how long the item wakes anyway; a day by default.
	Deadline *Millis `json:"deadline_ms,omitzero" schema:"min=minMonitorTime max=MaxLifetime"`
}

// Check implements [Request].
func (s *MonitorSpec) Check() error {
	if s.Interval != nil && s.MaxInterval != nil && *s.MaxInterval < *s.Interval {
		return Errorf(CodeInvalid, "max_interval_ms must be at least interval_ms")
	}
	return cmp.Or(checkRequiredIdentifier("target", s.Target, MaxTargetBytes),
		checkText("seen", *cmp.Or(s.Seen, new("")), MaxObservationBytes),
		checkMillis("interval_ms", s.Interval, minMonitorTime, MaxLifetime),
		checkMillis("max_interval_ms", s.MaxInterval, minMonitorTime, MaxLifetime),
		checkMillis("deadline_ms", s.Deadline, minMonitorTime, MaxLifetime))
}

// MonitorState is where a monitor stands.
//
//schema:is enum
type MonitorState string

// The states of a monitor.
const (
	MonitorWatching MonitorState = "watching"
	MonitorChanged  MonitorState = "changed"
	MonitorExpired  MonitorState = "expired" // It reached its deadline.
	MonitorStopped  MonitorState = "stopped" // An operator cancelled or woke its item.
)

// Monitor is an item's wait for something outside to change. Agents do the observing.
type Monitor struct {
	Item     ItemID       `json:"item"`
	Queue    Queue        `json:"queue"`
	State    MonitorState `json:"state"`
	Target   string       `json:"target" schema:"min=1 max=MaxTargetBytes"`
	Revision Revision     `json:"revision,omitzero"`
	// Observation is the last good one of that revision.
	Observation *string   `json:"observation,omitzero" schema:"max=MaxObservationBytes"`
	ObservedAt  time.Time `json:"observed_at,omitzero"`
	// Unchanged counts such observations in a row. Replan is set from the fifth on.
	Unchanged int  `json:"unchanged"`
	Replan    bool `json:"replan,omitzero"`
	// Problem says why the last read told nothing.
	Problem     string    `json:"problem,omitzero"`
	Interval    Millis    `json:"interval_ms" schema:"min=minMonitorTime max=MaxLifetime"`
	MaxInterval Millis    `json:"max_interval_ms" schema:"min=minMonitorTime max=MaxLifetime"`
	DueAt       time.Time `json:"due_at"`
	Deadline    time.Time `json:"deadline"`
	Observer    *Observer `json:"observer,omitzero"`
	// SignalAt is the time of the last signal that it has taken into account.
	SignalAt time.Time `json:"signal_at,omitzero"`
	// Unattended is set if it is due and nobody has taken it. Facts do not have it.
	Unattended bool `json:"unattended,omitzero"`
}

// Observer is the session that is reading a monitor's target.
type Observer struct {
	Agent   Agent     `json:"agent"`
	Session SessionID `json:"session"`
	Fence   Fence     `json:"fence"`
	Until   time.Time `json:"until"`
}

// TakeMonitorRequest is sent to [MonitorTake], and answered with a [MonitorReply].
// With no queue it takes from all. Asking again before reporting returns the same monitor.
type TakeMonitorRequest struct{ TakeRequest }

// MonitorReply carries one monitor, or none if none was due.
type MonitorReply struct {
	Monitor *Monitor `json:"monitor,omitzero"`
}

// Reading is what an observer found.
type Reading struct {
	Observation string `json:"observation,omitzero" schema:"max=MaxObservationBytes"`
	// Revision is the one that the observation is of, if the observer can tell.
	Revision Revision `json:"revision,omitzero"`
	// Final wakes the item even if the observation is the first, or unchanged.
	Final bool `json:"final,omitzero"`
	// Error says why the read failed. The other fields then mean nothing.
	Error string `json:"error,omitzero" schema:"max=MaxNoteBytes"`
}

// ReportRequest is sent to [MonitorReport] with the observer's fence, and answered with a [MonitorReply].
type ReportRequest struct {
	AttemptRequest
	Reading
}

// Check implements [Request].
func (r *ReportRequest) Check() error {
	return cmp.Or(r.AttemptRequest.Check(), checkText("observation", r.Observation, MaxObservationBytes),
		checkIdentifier("revision", r.Revision, MaxRevisionBytes), checkSize("error", len(r.Error), MaxNoteBytes))
}

// MonitorsRequest is sent to [QueryMonitors], and answered with [Monitors].
type MonitorsRequest struct {
	Queue Queue `json:"queue,omitzero"`
	Page  Page  `json:"page,omitzero"`
}

// Check implements [Request].
func (r *MonitorsRequest) Check() error { return checkOptionalName("queue", r.Queue) }

// Monitors carries those that are watching, in the order of their items.
type Monitors struct {
	Monitors []Monitor `json:"monitors" schema:"max=MaxListLimit"`
	NextPage Page      `json:"next_page,omitzero"`
}
