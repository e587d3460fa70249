// Package notify is the service that tells people of alarms, by webhook. It serves
// the mesh alone, and its API may change.
//
// It owns the keys webhook/<name> and mute/<agent>/<kind>. URLs, secrets and keys are the
// hosting process's, and reach no fact, reply or log line.
//
// Each webhook has a sender, which follows the ledger by itself, so that none waits
// for another. A sender sums alarms up, commits the sum as a notification, and only
// then sends it, until it is accepted. What comes meanwhile is summed up for the next,
// so an outage of any length takes the same space. One that the webhook refuses while
// it accepts others is split, and only the alarm at fault is set aside.
//
// For PagerDuty, an alarm that stands until it is cleared is not summed up. It has an
// incident of its own, which the outbox follows until its resolution is accepted.
//
// While no copy runs, alarms are raised and nobody is told. The next holder reads
// them from the ledger, and says so if some may have been trimmed.
package notify
