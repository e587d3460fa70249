package preset

import "encoding/json"

// claudeEvent has the fields that matter here, of every type of line.
type claudeEvent struct {
	Type, Subtype string
	// Parent is set inside a subagent.
	Parent  string `json:"parent_tool_use_id"`
	Message claudeMessage
	Error   string
	// Event is the provider's own.
	Event struct {
		Type    string
		Message claudeMessage
		Usage   claudeUsage
	}
	Limit struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`

	RequestID string `json:"request_id"`
	Request   struct {
		Subtype string
		Tool    string `json:"tool_name"`
	}

	// The rest are a result's.
	Result  string
	IsError bool `json:"is_error"`
	Errors  []string
	Denials []struct {
		ID string `json:"tool_use_id"`
	} `json:"permission_denials"`
	// APIStatus is the status of HTTP with which the provider refused. APIError says why there was none.
	APIStatus int    `json:"api_error_status"`
	APIError  string `json:"api_error"`
	// ModelUsage is the whole run's, with what no response told of, such as compaction.
	ModelUsage map[string]struct {
		InputTokens, CacheCreationInputTokens, CacheReadInputTokens, OutputTokens int64
	}
}

type claudeMessage struct {
	ID      string
	Usage   claudeUsage
	Content []struct {
		Type, Text, ID, Name string
		Input                json.RawMessage
		Content              blockText
		CallID               string `json:"tool_use_id"`
		IsError              bool   `json:"is_error"`
	}
}

type claudeUsage struct {
	Input      int64 `json:"input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	Output     int64 `json:"output_tokens"`
}
