package preset

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// codexActs finds the tools that do work, in a call's name or in the script that it runs.
var codexActs = regexp.MustCompile(`\btools\.(exec_command|shell_command|apply_patch|mcp__\w+)\b`)

// sandboxRefusal finds the line in which a command tells that the sandbox stopped it. Codex hides the step of such a
// command only if it ends at once.
var sandboxRefusal = regexp.MustCompile(`(?i).*(read-only file system|operation not permitted|permission denied).*`)

// startStep takes a tool's start.
func (r *codexRun) startStep(thread *codexThread, step codexItem) {
	var name, subject string
	switch step.Type {
	case "commandExecution":
		name, subject = "exec_command", step.Command
	case "fileChange":
		name = "apply_patch"
		for _, change := range step.Changes {
			subject += " " + change.Path
		}
	case "mcpToolCall":
		name, subject = "mcp__"+step.Server+"__"+step.Tool, string(step.Arguments)
	case "webSearch":
		name, subject = "web_search", step.Query
	default:
		return
	}
	r.showLine("> "+name+" ", subject)
	if !bookkeeping(name, step.Arguments) {
		thread.unseen = nil
		r.tools = append(r.tools, toolCall{id: step.ID, name: name})
	}
}

func (r *codexRun) endStep(step codexItem) {
	switch {
	case step.Status != "declined" && step.Status != "failed":
	case step.Type == "commandExecution" && step.Status == "failed":
		refusal := sandboxRefusal.FindString(step.AggregatedOutput)
		if refusal != "" {
			r.deny(step.ID)
		}
		r.showLine("  failed: ", cmp.Or(refusal, fmt.Sprint("exit code ", step.ExitCode)))
	case step.Result.Content != "":
		r.showLine("  failed: ", string(step.Result.Content))
	default:
		r.deny(step.ID)
		r.showLine("  failed: ", cmp.Or(step.Error.Message, "it was not carried out"))
	}
}

// hearRaw finds the calls that the sandbox, the policy or a hook refused, of which Codex makes no step at all.
func (r *codexRun) hearRaw(thread *codexThread, raw codexItem) {
	if strings.HasSuffix(raw.Type, "_call") {
		for _, found := range codexActs.FindAllStringSubmatch("tools."+raw.Name+" "+raw.Input, -1) {
			if found[1] != workTool && found[1] != unreadTool { // Their steps tell what they were for.
				thread.unseen = append(thread.unseen, toolCall{id: raw.CallID, name: found[1], denied: true})
				return
			}
		}
	}
	i := slices.IndexFunc(thread.unseen, func(call toolCall) bool { return call.id == raw.CallID })
	if i < 0 || !strings.HasSuffix(raw.Type, "_output") {
		return
	}
	r.tools = append(r.tools, thread.unseen[i])
	r.showLine("> "+thread.unseen[i].name, "")
	_, output, _ := strings.Cut(string(raw.Output), "Output:\n") // What comes before is the script's timing.
	r.showLine("  failed: ", cmp.Or(output, string(raw.Output)))
	thread.unseen = slices.Delete(thread.unseen, i, i+1)
}
