package wire

import (
	"cmp"
	"time"
)

// What is asked about expectations.
const (
	// ExpectSet says what is expected of an agent, in place of what was. The agent need not exist yet.
	ExpectSet Endpoint = "admin.expect.set"
	// ExpectRemove expects nothing more of an agent, and clears its alarm.
	ExpectRemove Endpoint = "admin.expect.remove"
	// QueryExpectations lists expectations in the order of their agents' names.
	QueryExpectations Endpoint = "query.expectations"
)

// KindExpectation is the kind of key that holds what is expected of an agent.
const KindExpectation Kind = "expectation" // expectation/<agent>

// The types of fact about expectations.
const (
	FactExpectationSet FactType = "expectation.set"
	// FactExpectationMet records a success. Those that come close together share one.
	FactExpectationMet     FactType = "expectation.met"
	FactExpectationRemoved FactType = "expectation.removed" //schema:fact removes
)

// AlarmAgentAbsent stands while an expectation is not met.
const AlarmAgentAbsent AlarmKind = "agent_absent"

// DefaultAbsenceGrace is the grace of an expectation that gives none.
const DefaultAbsenceGrace = time.Minute

// ExpectationSpec says what is expected of an agent: Live, SucceedsEvery or both. Time counts only while the mesh
// is listening.
type ExpectationSpec struct {
	Agent Agent `json:"agent"`
	// Live is how many live sessions it should have, at the least.
	Live int `json:"live,omitzero" schema:"max=maxRunning"`
	// SucceedsEvery is the longest time between its successes. It succeeds when a session of it signs out with exit
	// code 0, when it completes an item, and when an item of the schedule of its name is done.
	SucceedsEvery Millis `json:"succeeds_every_ms,omitzero" schema:"min=minWindow max=MaxLifetime"`
	// Grace is for how long it may fall short before the alarm; a minute by default.
	Grace *Millis `json:"grace_ms,omitzero" schema:"max=MaxLifetime default=60000"`
}

// Check implements [Request].
func (s *ExpectationSpec) Check() error {
	if s.Live == 0 && s.SucceedsEvery == 0 {
		return Errorf(CodeInvalid, "give live, which is at least 1, or succeeds_every")
	}
	err := cmp.Or(s.Agent.Check(), checkRange("live", &s.Live, 0, maxRunning),
		checkMillis("grace_ms", s.Grace, 0, MaxLifetime))
	if s.SucceedsEvery != 0 {
		err = cmp.Or(err, checkMillis("succeeds_every_ms", &s.SucceedsEvery, minWindow, MaxLifetime))
	}
	return err
}

// Expectation is what is expected of an agent.
//
//schema:like ExpectationSpec
type Expectation struct {
	Agent         Agent  `json:"agent"`
	Live          int    `json:"live,omitzero"`
	SucceedsEvery Millis `json:"succeeds_every_ms,omitzero"`
	Grace         Millis `json:"grace_ms"`
	Owner         Owner  `json:"owner,omitzero"`
	// Since is when successes were first expected, and SucceededAt is the last after that.
	Since       time.Time `json:"since,omitzero"`
	SucceededAt time.Time `json:"succeeded_at,omitzero"`
	// CountedFrom is bookkeeping: how long the mesh had listened by the later of those.
	CountedFrom Millis `json:"counted_from_ms,omitzero"`
}

// ExpectationStatus is how an expected agent is doing.
type ExpectationStatus struct {
	Expectation
	// Sessions counts its live sessions.
	Sessions int `json:"sessions"`
	// AbsentSince is when its alarm was raised, while that stands.
	AbsentSince time.Time `json:"absent_since,omitzero"`
	// AlarmAt is when the alarm comes if nothing changes.
	AlarmAt time.Time `json:"alarm_at,omitzero"`
}

// ExpectRequest is sent to [ExpectSet], and answered with an [ExpectationReply].
type ExpectRequest struct {
	Order
	ExpectationSpec
}

// Check implements [Request].
func (r *ExpectRequest) Check() error { return cmp.Or(r.Order.Check(), r.ExpectationSpec.Check()) }

// ExpectationOrder is sent to [ExpectRemove], and answered with an [ExpectationReply].
type ExpectationOrder struct {
	Order
	Agent Agent `json:"agent"`
}

// Check implements [Request].
func (r *ExpectationOrder) Check() error { return cmp.Or(r.Order.Check(), r.Agent.Check()) }

// ExpectationReply carries an expectation as an order left it.
type ExpectationReply struct {
	Expectation Expectation `json:"expectation"`
}

// ExpectationsRequest is sent to [QueryExpectations], and answered with [Expectations].
type ExpectationsRequest struct {
	Page Page `json:"page,omitzero"`
}

// Check implements [Request].
func (*ExpectationsRequest) Check() error { return nil }

// Expectations carries expectations in the order of their agents' names.
type Expectations struct {
	Expectations []ExpectationStatus `json:"expectations" schema:"max=MaxListLimit"`
	NextPage     Page                `json:"next_page,omitzero"`
}
