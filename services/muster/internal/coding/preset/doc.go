// Package preset has Claude Code or Codex do one item, unattended.
//
// It says how to start the program, writes the prompt, and reads what the program reports: its steps, its usage,
// and how it ended. It starts no process and never reaches the mesh, so a recorded run can be replayed through it.
//
// It adds Muster's MCP server, under the name that setup uses and so in place of that one. It adds no hook.
package preset
