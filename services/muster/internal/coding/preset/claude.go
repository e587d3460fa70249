package preset

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

func claudeArgs(muster string) []string {
	return []string{
		"--mcp-config", `{"mcpServers":{"muster":{"command":` + quote(muster) + `,"args":["mcp"]}}}`,
		"--allowedTools", "mcp__muster", "--permission-mode", "acceptEdits",
		"--print", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
		// Without these, a response's output tokens and a subagent's last response are told only at the end.
		"--include-partial-messages", "--forward-subagent-text",
	}
}

// claudeChores are the tools that do nothing by themselves, so that a run is not done for having been allowed them.
var claudeChores = []string{
	"ToolSearch", "Skill", "Agent", "Task", "TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet",
}

// claudeWithheld begins the result of a tool that the user has disallowed, which is not listed among the denials.
const claudeWithheld = "<tool_use_error>Error: No such tool available"

// claudeLocks are the errors that only a person can mend.
var claudeLocks = []string{"authentication_failed", "oauth_org_not_allowed", "billing_error", "model_not_found"}

// claudeRun speaks Claude Code's stream-json.
type claudeRun struct {
	*conversation
	// responses has the usage of each, by its id. Streaming is the id of the one that is arriving.
	responses map[string]claudeUsage
	streaming string
	// apiError is the kind of error that the last response was, and reset that of a limit which has been reached.
	apiError string
	reset    time.Time
}

func (r *claudeRun) begin() {
	// Unless it is marked as composed, each @path in it is replaced by that file, with no permission asked.
	r.sendLong(`{"type":"user","client_composed":true,"message":{"role":"user","content":` + quote(r.prompt) + `}}`)
}

func (r *claudeRun) hear(line []byte) {
	e, ok := decode[claudeEvent](line)
	if !ok {
		return
	}
	switch e.Type {
	case "system":
		r.hearSystem(e)
	case "stream_event":
		r.hearStream(e)
	case "assistant":
		r.hearResponse(e)
	case "user":
		r.hearToolResults(e)
	case "rate_limit_event":
		r.reset = time.Time{}
		if e.Limit.Status == "rejected" && e.Limit.ResetsAt > 0 {
			r.reset = time.Unix(e.Limit.ResetsAt, 0)
		}
	case "control_request":
		r.hearRequest(e)
	case "control_cancel_request":
		r.watcher.Blocked("")
	case "result":
		r.hearResult(e)
	}
}

// end counts a response that was cut short.
func (r *claudeRun) end() { r.spend() }

func (r *claudeRun) hearSystem(e claudeEvent) {
	switch e.Subtype {
	case "init":
		r.outcome.Ending = max(r.outcome.Ending, Unfinished)
	case "api_retry":
		r.showLine("  trying the provider again after: ", e.Error)
	}
}

func (r *claudeRun) hearStream(e claudeEvent) {
	switch e.Event.Type {
	case "message_start":
		r.streaming = e.Event.Message.ID
		r.count(r.streaming, e.Event.Message.Usage)
	case "message_delta":
		r.count(r.streaming, e.Event.Usage)
		r.spend()
	}
}

// hearResponse takes one block of a response, which comes before that response's last usage.
func (r *claudeRun) hearResponse(e claudeEvent) {
	if e.Parent == "" {
		r.apiError = e.Error
	}
	for _, block := range e.Message.Content {
		switch {
		case block.Type == "text" && e.Parent == "":
			r.showText(block.Text)
		case block.Type == "tool_use":
			r.showLine("> "+block.Name+" ", claudeSubject(block.Input))
			if !slices.Contains(claudeChores, block.Name) && !bookkeeping(block.Name, block.Input) {
				r.tools = append(r.tools, toolCall{id: block.ID, name: block.Name})
			}
		}
	}
	r.count(e.Message.ID, e.Message.Usage)
	if e.Message.ID != r.streaming { // A subagent's is not streamed.
		r.spend()
	}
}

// claudeSubject returns what a call is about, without the content that it writes.
func claudeSubject(input json.RawMessage) string {
	about, _ := decode[struct {
		Command  string
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
	}](input)
	return cmp.Or(about.Command, about.File, about.Notebook, string(input))
}

func (r *claudeRun) hearToolResults(e claudeEvent) {
	for _, block := range e.Message.Content {
		if block.Type != "tool_result" || !block.IsError {
			continue
		}
		r.showLine("  failed: ", string(block.Content))
		if strings.HasPrefix(string(block.Content), claudeWithheld) {
			r.deny(block.CallID)
		}
	}
}

func (r *claudeRun) hearRequest(e claudeEvent) {
	switch e.Request.Subtype {
	case "can_use_tool":
		r.waitForPerson("permission to use " + e.Request.Tool)
	case "elicitation":
		r.waitForPerson("an answer")
	default:
		r.send(`{"type":"control_response","response":{"subtype":"error","request_id":` + quote(e.RequestID) +
			`,"error":"not supported"}}`)
	}
}

// hearResult takes the end of a turn. Work in the background may bring another, and then the last one counts.
func (r *claudeRun) hearResult(e claudeEvent) {
	var total int64
	for _, model := range e.ModelUsage {
		total += model.InputTokens + model.CacheCreationInputTokens + model.CacheReadInputTokens + model.OutputTokens
	}
	r.spendUpTo(total)
	for _, denial := range e.Denials {
		r.deny(denial.ID)
	}
	cause := cmp.Or(e.Result, strings.Join(e.Errors, "; "), e.Subtype)
	switch {
	case !e.IsError:
		r.finish(Outcome{Ending: Answered, Text: e.Result})
	case r.apiError == "rate_limit":
		r.finish(Outcome{Ending: RateLimited, Text: cause, Reset: r.reset})
	case e.APIError == "connection_failed", outage(e.APIStatus):
		r.finish(Outcome{Ending: Unavailable, Text: cause})
	case slices.Contains(claudeLocks, r.apiError):
		r.finish(Outcome{Ending: Locked, Text: cause})
	default:
		r.finish(Outcome{Ending: Failed, Text: cause})
	}
}

// count takes what has been told of a response. Each figure is its total so far, or else is left out.
func (r *claudeRun) count(id string, told claudeUsage) {
	had := r.responses[id]
	r.responses[id] = claudeUsage{
		Input: max(had.Input, told.Input), Output: max(had.Output, told.Output),
		CacheWrite: max(had.CacheWrite, told.CacheWrite), CacheRead: max(had.CacheRead, told.CacheRead),
	}
}

func (r *claudeRun) spend() {
	var total int64
	for _, usage := range r.responses {
		total += usage.Input + usage.CacheWrite + usage.CacheRead + usage.Output
	}
	r.spendUpTo(total)
}
