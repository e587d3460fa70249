//go:build linux

package agents

import (
	"encoding/json"
	"fmt"
	"strings"
)

// anthropic is the Messages API, with Claude Code's tools.
type anthropic struct{}

func (anthropic) read(body []byte) (shown []passage, aside bool) {
	var r struct {
		System   content
		Tools    []json.RawMessage
		Messages []struct {
			Role    string
			Content content
		}
	}
	err := json.Unmarshal(body, &r)
	shown = r.System.passages("system")
	for _, message := range r.Messages {
		shown = append(shown, message.Content.passages(message.Role)...)
	}
	return shown, err != nil || len(r.Tools) == 0
}

func (anthropic) message(block, delta, stop string) string {
	return event("message_start", `,"message":{"id":%q,"type":"message","role":"assistant","model":"scripted",`+
		`"content":[],"usage":{"input_tokens":%d,"output_tokens":1}}`, newID("msg_"), tokensIn) +
		event("content_block_start", `,"index":0,"content_block":%s`, block) +
		event("content_block_delta", `,"index":0,"delta":%s`, delta) +
		event("content_block_stop", `,"index":0`) +
		event("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, stop, tokensOut) +
		event("message_stop", "")
}

func (a anthropic) say(text string) string {
	return a.message(`{"type":"text","text":""}`, `{"type":"text_delta","text":`+quote(text)+`}`, "end_turn")
}

func (a anthropic) call(tool, input string) string {
	return a.message(fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, newID("toolu_"), tool),
		`{"type":"input_json_delta","partial_json":`+quote(input)+`}`, "tool_use")
}

func (a anthropic) write(path, content string) string {
	return a.call("Write", `{"file_path":`+quote(path)+`,"content":`+quote(content+"\n")+`}`)
}

func (a anthropic) shell(command string) string {
	return a.call("Bash", `{"command":`+quote(command)+`}`)
}

func (a anthropic) muster(tool, arguments string) string {
	return a.call("mcp__muster__"+tool, arguments)
}

func (a anthropic) delegate(task string) string {
	return a.call("Agent", `{"description":"Help","run_in_background":true,"prompt":`+quote(task)+`}`)
}

// openAI is the Responses API, with Codex's tools.
type openAI struct{}

func (openAI) read(body []byte) (shown []passage, aside bool) {
	var r struct {
		Instructions string
		Text         struct{ Format json.RawMessage }
		Input        []struct {
			Type, Role      string
			Content, Output content
		}
	}
	err := json.Unmarshal(body, &r)
	shown = []passage{{"system", r.Instructions}}
	for _, item := range r.Input {
		if strings.HasSuffix(item.Type, "_call") {
			shown = append(shown, passage{role: "assistant"})
		}
		shown = append(append(shown, item.Content.passages(item.Role)...), item.Output.passages("tool")...)
	}
	return shown, err != nil || r.Text.Format != nil
}

func (openAI) response(item string) string {
	id := newID("resp_")
	return event("response.created", `,"response":{"id":%q}`, id) +
		event("response.output_item.done", `,"item":%s`, item) +
		event("response.completed", `,"response":{"id":%q,"usage":{"input_tokens":%d,"output_tokens":%d,`+
			`"total_tokens":%d}}`, id, tokensIn, tokensOut, tokensIn+tokensOut)
}

func (o openAI) say(text string) string {
	return o.response(fmt.Sprintf(`{"type":"message","role":"assistant","id":%q,`+
		`"content":[{"type":"output_text","text":%s}]}`, newID("msg_"), quote(text)))
}

// call runs a tool by the script that Codex takes for it.
func (o openAI) call(tool, argument string) string {
	return o.response(fmt.Sprintf(`{"type":"custom_tool_call","name":"exec","call_id":%q,"input":%s}`,
		newID("call_"), quote("text(await tools."+tool+"("+argument+"))")))
}

func (o openAI) write(path, content string) string {
	return o.call("apply_patch", quote("*** Begin Patch\n*** Add File: "+path+"\n+"+content+"\n*** End Patch"))
}

func (o openAI) shell(command string) string {
	return o.call("exec_command", `{"cmd":`+quote(command)+`}`)
}

func (o openAI) muster(tool, arguments string) string {
	return o.call("mcp__muster__"+tool, arguments)
}

func (o openAI) delegate(task string) string {
	return o.response(fmt.Sprintf(
		`{"type":"function_call","namespace":"collaboration","name":"spawn_agent","call_id":%q,"arguments":%s}`,
		newID("call_"), quote(`{"task_name":"help","message":`+quote(task)+`}`)))
}
