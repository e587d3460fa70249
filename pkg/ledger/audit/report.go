package audit

import (
	"errors"
	"fmt"

	"github.com/muster/muster/pkg/wire"
)

// ErrEmpty means that there was no fact to check, which proves nothing.
var ErrEmpty = errors.New("the ledger has no facts to check")

// Promise is the number of one of Muster's guarantees.
type Promise string

// The promises that a ledger can show to be broken.
const (
	OneEnding   Promise = "P1" // A session ends once, for one reason, and frees its leases in the same frame.
	FixedExpiry Promise = "P2" // Nothing extends or revives a session.
	FixedGrace  Promise = "P3" // Grace is derived, and fixed at open.
	OnlySweeper Promise = "P5" // Only the sweeper abandons and expires, and only a role's holder acts for it.
	OneAlarm    Promise = "P6" // One alarm per agent and kind per window.
	OneHolder   Promise = "P7" // One holder at a time, rising fences, and records only under a lease.
	LiveActor   Promise = "P8" // Every action carries an identity and a live session.
	Unbroken    Promise = "P9" // One life, numbered without gaps, in order of time, and true to its checkpoints.
	OneAttempt  Promise = "W1" // One current attempt per item and per session, with rising fences, and only it writes.
	// An effect is begun again only if it is known to be absent, and none is unsettled at a completion.
	OneEffect Promise = "W2"
)

// Violation is one broken promise.
type Violation struct {
	Promise Promise `json:"promise"`
	// N is the fact that broke it, or else the last fact before it showed. It is 0 if there is none.
	N    wire.Fence `json:"n"`
	Text string     `json:"text"`
}

func (v Violation) String() string {
	if v.N == 0 {
		return fmt.Sprintf("%s: %s", v.Promise, v.Text)
	}
	return fmt.Sprintf("%s at fact %d: %s", v.Promise, v.N, v.Text)
}

// maxViolations keeps the report of a ledger that is wrong throughout readable.
const maxViolations = 1000

// Report says how much was checked, and what was wrong.
type Report struct {
	Life   wire.Life `json:"life"`
	Frames int       `json:"frames"`
	// Foreign counts the messages that no writer made, which are skipped.
	Foreign int        `json:"foreign"`
	Facts   int        `json:"facts"`
	First   wire.Fence `json:"first"`
	Last    wire.Fence `json:"last"`
	// Partial counts the facts that were checked without knowing all that came before them.
	Partial     int `json:"partial"`
	Checkpoints int `json:"checkpoints"`
	Endings     int `json:"endings"`
	Grants      int `json:"grants"`
	Records     int `json:"records"`
	Alarms      int `json:"alarms"`
	Attempts    int `json:"attempts"`
	Effects     int `json:"effects"`

	Violations []Violation `json:"violations"`
	// Omitted counts the violations beyond those listed.
	Omitted int `json:"omitted,omitzero"`
}

// Add records a violation.
func (r *Report) Add(promise Promise, n wire.Fence, format string, args ...any) {
	if len(r.Violations) == maxViolations {
		r.Omitted++
		return
	}
	r.Violations = append(r.Violations, Violation{Promise: promise, N: n, Text: fmt.Sprintf(format, args...)})
}
