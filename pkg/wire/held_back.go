package wire

import "time"

// HeldBack stands for the alarms of one agent and kind that a dedupe window held back.
type HeldBack struct {
	Kind  AlarmKind `json:"kind"`
	Agent Agent     `json:"agent"`
	Count int       `json:"count"`
	// Sample names the first ten things that they concern. In an alarm.suppressed fact after those ten, it is empty.
	Sample []HeldAlarm `json:"sample"`
	// SummarizedAt is when the window was found to have ended. It is zero until then.
	SummarizedAt time.Time `json:"summarized_at,omitzero"`
}

// HeldAlarm is what is kept of an [Alarm] that was held back. Its detail is cut short.
type HeldAlarm struct {
	At      time.Time `json:"at"`
	Session SessionID `json:"session,omitzero"`
	About   Key       `json:"about,omitzero"`
	Detail  string    `json:"detail,omitzero"`
}
