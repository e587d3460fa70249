// Package work tests items, attempts, effects, gates, monitors and budgets through the SDK and the protocol.
package work
