package ledger

import (
	"time"

	"github.com/muster/muster/pkg/wire"
)

// The kinds of notify that are not in the protocol. Snapshot reads a webhook's too, to warn of it.
const (
	KindWebhook wire.Kind = "webhook" // [Outbox]
	KindProbe   wire.Kind = "probe"   // [wire.TestReply], and never live.
)

// Notify's own types of fact.
const (
	FactWebhookAdded     wire.FactType = "webhook.added"
	FactWebhookAbsent    wire.FactType = "webhook.absent"
	FactWebhookQueued    wire.FactType = "webhook.queued"
	FactWebhookDelivered wire.FactType = "webhook.delivered"
	FactWebhookFailed    wire.FactType = "webhook.failed"
	FactWebhookSetAside  wire.FactType = "webhook.set_aside"
	FactWebhookTested    wire.FactType = "webhook.tested"
	FactWebhookForgotten wire.FactType = "webhook.forgotten"
	FactProbeAsked       wire.FactType = "probe.asked"
)

// Outbox is one webhook's progress. Anyone may read it, so it must hold nothing of the webhook's URL or secret.
type Outbox struct {
	wire.WebhookStatus
	// Read is how far alarms have been taken. Each is counted in one of the fields below, or was delivered.
	Read Bookmark `json:"read"`
	// Sending is fixed before its first attempt, so that every attempt is the same.
	Sending *Parcel `json:"sending,omitzero"`
	// Queued has what follows Sending: notifications that the webhook refused, and the parts of one that was split.
	Queued []*Parcel `json:"queued,omitempty"`
	// Incidents are for a webhook that resolves them. Each is kept until that has been accepted.
	Incidents []Incident        `json:"incidents,omitempty"`
	Waiting   wire.AlarmSummary `json:"waiting"`
	// Unqueued is set in a stored outbox whose Waiting also counts Queued and Incidents, and is what waits beside.
	Unqueued *wire.AlarmSummary `json:"unqueued,omitzero"`
	// Held counts the alarms of each mute that has not ended.
	Held map[wire.Key]int `json:"held,omitempty"`
	// Accepted counts the notifications that the webhook has accepted, tests included.
	Accepted uint64 `json:"accepted,omitzero"`
	// Deferred is set if the receiver asked for RetryAt, which then binds a new holder too.
	Deferred bool `json:"deferred,omitzero"`
}

// Failing reports whether it has failed often enough in a row for a person to be told.
func (o *Outbox) Failing() bool { return o.Failures >= 3 }

// Bookmark is a place among a life's alarms.
type Bookmark struct {
	Life wire.Life  `json:"life"`
	Seq  uint64     `json:"seq"`
	N    wire.Fence `json:"n"`
	// Restored is the time of the facts with which a restore began the life. Their alarms are old.
	Restored time.Time `json:"restored_at,omitzero"`
}

// Covers reports whether a fact is at or before the bookmark.
func (b Bookmark) Covers(e *Entry) bool { return e.N <= b.N || !e.At.After(b.Restored) }

// Parcel is a notification and its webhook-id.
type Parcel struct {
	ID string `json:"id"`
	// Refusal is the webhook's last of this body, or of the one that it was split from.
	Refusal *Refusal `json:"refusal,omitzero"`
	wire.Notification
}

// Incident is what a webhook knows, or is to be told, of one alarm that stands.
type Incident struct {
	ID string `json:"id"`
	// Alarm is kept until the webhook has accepted it, or it is cleared.
	Alarm *wire.Alarm `json:"alarm,omitzero"`
	// Tried is set before the first attempt, from when the incident may be open.
	Tried   bool `json:"tried,omitzero"`
	Cleared bool `json:"cleared,omitzero"`
}

// Refusal is a webhook's answer that it will not take a body.
type Refusal struct {
	// Accepted is what [Outbox.Accepted] was then.
	Accepted uint64 `json:"accepted"`
	// OfWhole is set in a part that has yet to be tried by itself.
	OfWhole bool `json:"of_whole,omitzero"`
}
