// Package soak runs one `muster up` through spells of churn and rest, with a
// kill -9 midway. `go test` runs it briefly; for longer:
//
//	task soak TIME=30m
package soak
