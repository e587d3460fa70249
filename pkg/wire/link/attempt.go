package link

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// Attempt is all that a process needs to act in an attempt that another keeps.
type Attempt struct {
	Agent   wire.Agent
	Session wire.SessionID
	Item    wire.ItemID
	Fence   wire.Fence
}

// String returns the value of MUSTER_ATTEMPT.
func (a Attempt) String() string {
	return fmt.Sprintf("%s/%s/%s/%d", a.Agent, a.Session, a.Item, a.Fence)
}

// SurroundingAttempt returns the attempt that the environment names for its agent, or a zero one.
// A nested run has a session of its own, so it unsets MUSTER_ITEM and passes on only MUSTER_ATTEMPT.
func SurroundingAttempt() Attempt {
	agent, err := wire.ParseAgent(os.Getenv("MUSTER_AGENT"))
	parts := strings.Split(os.Getenv("MUSTER_ATTEMPT"), "/")
	if item := os.Getenv("MUSTER_ITEM"); item != "" {
		parts = []string{string(agent), os.Getenv("MUSTER_SESSION"), item, os.Getenv("MUSTER_ITEM_FENCE")}
	}
	if err != nil || len(parts) != 4 || parts[0] != string(agent) {
		return Attempt{}
	}
	fence, _ := strconv.ParseUint(parts[3], 10, 63) // Every request refuses a zero.
	return Attempt{agent, wire.SessionID(parts[1]), wire.ItemID(parts[2]), wire.Fence(fence)}
}

// Margin is a tenth of a session's grace, or of its lifetime if that is shorter.
func Margin(session *wire.Session) time.Duration {
	return min(session.Grace.Duration(), session.ExpiresAt.Sub(session.StartedAt)) / 10
}

// StopTime is how long past an item's limit the mesh leaves an attempt by that session, for its work to stop.
func StopTime(session *wire.Session, limit time.Duration) time.Duration {
	return min(limit/10, Margin(session))
}
