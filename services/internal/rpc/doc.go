// Package rpc is how a service takes requests: its endpoints, and the queue and
// throttle that give each asker a fair turn.
package rpc
