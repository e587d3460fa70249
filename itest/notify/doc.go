// Package notify tests webhooks and mutes against real HTTP receivers, and runs the example agents of docs/examples.
package notify
