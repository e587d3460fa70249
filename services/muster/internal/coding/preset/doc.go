// Package preset has Claude Code or Codex do one item, unattended.
//
// It says how to start the program, writes the prompt, and reads what the program reports: its steps, its usage,
// and how it ended. It starts no process and never reaches the mesh, so a recorded run can be replayed through it.
//
// It adds Muster's MCP server, under the name that setup uses and so in place of that one. It adds no hook.
//
//	claude   claude --print, with stream-json both ways, --permission-mode acceptEdits and --allowedTools mcp__muster
//	codex    codex app-server, with the workspace-write sandbox, no approvals, and Muster's tools approved
//
// The result is the first 16KiB of the final answer. One tool that is let through is enough for an answer to count,
// but a note of progress or a look at the mail is not. What the model uses after it has ended its own attempt counts
// against its agent's budget, and not the item's cap. The output tokens of Claude Code's subagents are counted when
// the run ends.
package preset
