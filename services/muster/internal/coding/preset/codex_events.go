package preset

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"
)

// codexNotice has the parameters that matter here, of every notification.
type codexNotice struct {
	ThreadID string
	Item     codexItem
	// Usage is one response's, as soon as it has ended. TokenUsage follows once its tools have run.
	Usage      codexUsage
	TokenUsage struct{ Total, Last codexUsage }
	RateLimits codexLimits
	Turn       struct {
		Status string
		Error  codexError
	}
	Error     codexError
	WillRetry bool
}

// codexItem is a step of a turn, or a raw part of a model's request or response.
type codexItem struct {
	Type, ID, Status, Text string
	Command, Query         string
	Server, Tool           string
	Arguments              json.RawMessage
	Changes                []struct{ Path string }
	ExitCode               int
	AggregatedOutput       string
	Error                  codexError
	Result                 struct{ Content blockText }

	// The rest are a raw one's.
	CallID      string `json:"call_id"`
	Name, Input string
	Output      blockText
}

type codexUsage struct{ TotalTokens int64 }

type codexLimits struct{ Primary, Secondary codexWindow }

type codexWindow struct {
	UsedPercent float64
	ResetsAt    int64
}

// reset returns when every window that is used up has ended, or zero if none is.
func (l codexLimits) reset() (last time.Time) {
	for _, window := range []codexWindow{l.Primary, l.Secondary} {
		if at := time.Unix(window.ResetsAt, 0); window.UsedPercent >= 100 && window.ResetsAt > 0 && at.After(last) {
			last = at
		}
	}
	return last
}

type codexError struct {
	Message string
	// Info is a word, or an object whose one member has a status of HTTP.
	Info json.RawMessage `json:"codexErrorInfo"`
}

// codexLocks are the errors that only a person can mend.
var codexLocks = []string{
	"unauthorized", "modelNotFound", "apiKeySpendLimitExceeded", "projectSpendLimitExceeded",
	"organizationSpendLimitExceeded",
}

func (e codexError) ending() Ending {
	kind, _ := decode[string](e.Info)
	members, _ := decode[map[string]struct{ HTTPStatusCode int }](e.Info)
	var status int
	for _, member := range members {
		status = member.HTTPStatusCode
	}
	switch {
	case kind == "usageLimitExceeded", kind == "rateLimitExceeded", status == http.StatusTooManyRequests:
		return RateLimited
	case kind == "serverOverloaded", outage(status):
		return Unavailable
	case slices.Contains(codexLocks, kind), status == http.StatusUnauthorized:
		return Locked
	}
	return Failed
}
