// Package viewer gives a run's Codex an app-server of its own, of which its terminal is only a viewer.
//
//	run ──▶ guard ──▶ codex-viewer ──▶ codex app-server ──▶ hooks, muster mcp, the model's commands
//	                             └───▶ codex --remote
//
// So all that the conversation does is the run's to stop, and the run can wake it through that server.
//
// Codex does not allow --profile, --add-dir or --worktree with such a server, so with those the run uses --no-daemon.
package viewer
