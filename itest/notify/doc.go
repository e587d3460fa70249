// Package notify tests webhooks and mutes against real HTTP receivers, and runs the example agent of docs/examples/shell.
package notify
