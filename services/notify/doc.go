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
//
// A notification is made once no alarm has come for the quiet period. A steady trickle is cut off after 15 such periods
// or two of the fleet's beat intervals, whichever is longer; an interval counts as a minute at most. All that waits for
// one webhook takes about 160 KiB, and more than 16 refused notifications become one. Alarms that a refused
// notification only counted share the fate of the last of their kind that it named. Counts are exact unless over 1,000
// alarms were unread and the ledger was trimmed past them. A restore sends no old alarm, except what was summed up and
// undelivered at the backup.
//
// An older copy that takes over sends a pending notification again under the same id, without repeats, held_back and
// set_aside. It may also leave dedupe summaries untold, and join queued notifications into one.
//
// # Other formats
//
// Slack and Teams get a headline and a line for each sampled alarm, and neither drops repeats. An agent's text goes
// only where no markup is read, with what could mention or link changed. A card for Teams is cut to 14 KiB.
//
// At PagerDuty, a lone alarm and its repeats share an incident for their agent and kind. The severity is error, but
// warning for budget_low, gate_waiting, agent_blocked and operator_messaged, and info for a test or the end of a mute.
// An alarm that is muted, or cleared before its first attempt, opens no incident. Up to 100 standing alarms have their
// own, which is never set aside; further ones are summed up.
package notify
