// Package notify tests webhooks and mutes against real HTTP receivers, and runs the agent in docs/examples/shell.
package notify
