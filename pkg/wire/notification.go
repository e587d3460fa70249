package wire

import "time"

// NotificationType says why a notification was sent. Receivers must accept types that they do not know.
//
//schema:is examples
type NotificationType string

// The types of notification.
const (
	NotificationRaised NotificationType = "alarms.raised"
	// NotificationMuted has no alarm, and only counts those that a mute held back.
	NotificationMuted NotificationType = "alarms.muted"
	// NotificationHeldBack has no new alarm, and tells what dedupe windows held back.
	NotificationHeldBack NotificationType = "alarms.held_back"
	// NotificationSetAside has no alarm, and only counts those that the receiver refused.
	NotificationSetAside NotificationType = "alarms.set_aside"
	NotificationTest     NotificationType = "webhook.test"
)

// Notification is the body of a webhook, in the form that Standard Webhooks recommends.
//
// Its headers are `webhook-id`, `webhook-timestamp` and `webhook-signature`. Any 2xx within 15s accepts it, and
// anything else is a failure, also a redirect. It is retried with the same id and body after 1s, and then twice as long
// each time, up to about 5m. `Retry-After` is honoured up to an hour. Meanwhile later alarms are summed up in one
// further notification, with exact counts.
//
// An answer of 400, 413 or 422 without `Retry-After` refuses the body. A refused notification is split into one for
// each alarm, with new ids, and later ones go first. It is set aside for good only if the receiver accepts another and
// then refuses it again, so a receiver that refuses everything loses nothing.
//
// A notification holds 60KiB. Beyond that, each of `held_back` names only one alarm, and then details are left out.
type Notification struct {
	Type NotificationType `json:"type"`
	// Timestamp is when it was made. A retry keeps it.
	Timestamp time.Time    `json:"timestamp"`
	Data      AlarmSummary `json:"data"`
}

// AlarmSummary stands for any number of alarms, in bounded space.
type AlarmSummary struct {
	Fleet Fleet             `json:"fleet"`
	Count int               `json:"count"`
	Kinds map[AlarmKind]int `json:"kinds"`
	// Sample is the first ten, and the first of each other kind. Beyond seventeen in all, repeats of a kind give way.
	Sample []Alarm `json:"sample"`
	// Repeats counts the alarms, beside these, that were held back by dedupe windows which have now ended.
	Repeats int `json:"repeats,omitzero"`
	// HeldBack is the first ten of those windows, and the first of each other kind.
	HeldBack []HeldBack `json:"held_back,omitempty"`
	// SetAside counts the alarms, beside these, whose notifications the receiver refused.
	SetAside int `json:"set_aside,omitzero"`
	// Muted counts the alarms, beside these, that were held back by mutes which have now ended.
	Muted int `json:"muted,omitzero"`
	// Incomplete says that the ledger was trimmed of facts that notify had not read, so there may have been more.
	Incomplete bool `json:"incomplete,omitzero"`
}
