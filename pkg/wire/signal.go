package wire

import (
	"cmp"
	"time"
)

// How an observation is pushed to the monitors of its target.
const (
	// SignalSend wakes each item that waits on the target, unless the observation is what that last saw there.
	//
	// A target's last signal is kept for [SignalKept]. A new monitor gets it if it came during the attempt or differs
	// from `seen`, unless an observer has read the target for that item since.
	SignalSend Endpoint = "agent.signal.send"
	// AdminSignalSend is [SignalSend] as the operator.
	AdminSignalSend Endpoint = "admin.signal.send"
)

// KindSignal is the kind of key that holds a target's last signal.
const KindSignal Kind = "signal" // signal/<digest of the target>

// The types of fact about signals.
const (
	FactSignalSent      FactType = "signal.sent"
	FactSignalForgotten FactType = "signal.forgotten" //schema:fact removes
)

// SignalKept is how long a target's last signal is kept, for a wait that begins after it.
const SignalKept = 24 * time.Hour

// SignalSpec is news of something outside the mesh.
type SignalSpec struct {
	Target string `json:"target" schema:"min=1 max=MaxTargetBytes"`
	// Observation is what the target shows now. Without one, every item that waits on the target wakes.
	Observation string `json:"observation,omitzero" schema:"max=MaxObservationBytes"`
}

// Check implements [Request].
func (s *SignalSpec) Check() error {
	return cmp.Or(checkRequiredIdentifier("target", s.Target, MaxTargetBytes),
		checkText("observation", s.Observation, MaxObservationBytes))
}

// Signal is the last news of a target.
type Signal struct {
	SignalSpec
	// Agent is absent if an operator sent it.
	Agent Agent     `json:"agent,omitzero"`
	At    time.Time `json:"at"`
}

// SignalRequest is sent to [SignalSend], and answered with a [SignalReply].
type SignalRequest struct {
	Acting
	SignalSpec
}

// Check implements [Request].
func (r *SignalRequest) Check() error { return cmp.Or(r.Acting.Check(), r.SignalSpec.Check()) }

// AdminSignalRequest is sent to [AdminSignalSend], and answered with a [SignalReply].
type AdminSignalRequest struct {
	Order
	SignalSpec
}

// Check implements [Request].
func (r *AdminSignalRequest) Check() error { return cmp.Or(r.Order.Check(), r.SignalSpec.Check()) }

// SignalReply carries a signal as it is kept.
type SignalReply struct {
	Signal Signal `json:"signal"`
	// Monitors counts those that were watching its target. It is 0 in the reply to a repeat.
	Monitors int `json:"monitors"`
}
