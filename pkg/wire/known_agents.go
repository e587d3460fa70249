package wire

import "time"

// QueryAgents lists every agent that the fleet remembers, live or not, in the order of their names.
const QueryAgents Endpoint = "query.agents"

// AgentsRequest is sent to [QueryAgents], and answered with [KnownAgents].
type AgentsRequest struct {
	// Limit is the most to list; 100 if absent.
	Limit *int `json:"limit,omitzero" schema:"min=1 max=MaxListLimit default=100"`
	Page  Page `json:"page,omitzero"`
}

// Check implements [Request].
func (r *AgentsRequest) Check() error { return checkRange("limit", r.Limit, 1, MaxListLimit) }

// KnownAgents carries one page of agents.
type KnownAgents struct {
	Agents   []KnownAgent `json:"agents"`
	Stale    bool         `json:"stale"`
	NextPage Page         `json:"next_page,omitzero"`
}

// KnownAgent is an agent that the fleet remembers. It is forgotten once it has been unused for as long as history is
// kept.
type KnownAgent struct {
	Name      Agent     `json:"name"`
	CreatedAt time.Time `json:"created_at"`
	Frozen    bool      `json:"frozen,omitzero"`
	// Live counts its live sessions.
	Live int `json:"live"`
	// EndedAt, Reason and ExitCode are those of its last session to end, as far as they are known. A restore keeps
	// only recent endings, and an older version's checkpoint only the time of the others.
	EndedAt  time.Time `json:"ended_at,omitzero"`
	Reason   Reason    `json:"reason,omitzero"`
	ExitCode *int      `json:"exit_code,omitzero" schema:"signed"`
}
