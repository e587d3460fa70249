package wire

import "time"

// NotificationType says why a notification was sent. Receivers must accept types that they do not know.
type NotificationType string

// The types of notification.
const (
	NotificationRaised NotificationType = "alarms.raised"
	// NotificationMuted has no alarm, and only counts those that a mute held back.
	NotificationMuted NotificationType = "alarms.muted"
	NotificationTest  NotificationType = "webhook.test"
)

// Notification is the body of a webhook, in the form that Standard Webhooks recommends.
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
	// Sample is the first ten, and the first of each other kind.
	Sample []Alarm `json:"sample"`
	// Muted counts the alarms, beside these, that were held back by mutes which have now ended.
	Muted int `json:"muted,omitzero"`
	// Incomplete says that the ledger was trimmed of facts that notify had not read, so there may have been more.
	Incomplete bool `json:"incomplete,omitzero"`
}
