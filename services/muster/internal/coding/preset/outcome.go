package preset

import (
	"net/http"
	"time"
)

// Ending is how a run ended.
type Ending int

const (
	// NeverBegan means that the program ended before it took the prompt, which no item can have caused.
	NeverBegan Ending = iota
	// Unfinished means that it took the prompt, and ended without saying how that went.
	Unfinished
	// Answered means that the model gave a final answer.
	Answered
	// Failed means that it met an error, or that every tool that it called was denied.
	Failed
	// RateLimited means that its provider will take no more for now.
	RateLimited
	// Unavailable means that its provider is overloaded, or cannot be reached.
	Unavailable
	// Locked means that its provider will take no more until a person signs in, pays or picks another model.
	Locked
)

// outage reports whether a status of HTTP would meet any item alike. A 500 may be the doing of one, which would then
// be tried for ever.
func outage(status int) bool {
	const overloaded = 529
	return status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout || status == overloaded
}

// Outcome is what became of a run.
type Outcome struct {
	Ending Ending
	// Text is the answer, or else the cause if the program gave one.
	Text string
	// Reset is when a rate limit ends, if the provider said.
	Reset time.Time
}
