package wire

import (
	"cmp"
	"slices"
	"time"
)

// The endpoints of notify.
const (
	// NotifyMute keeps alarms out of notifications for a time. It replaces any mute of the same agent and kind.
	//
	// Alarms from before it are still sent. It also holds back the summary of a dedupe window that ends while it lasts.
	// It survives a restart.
	NotifyMute Endpoint = "admin.notify.mute"
	// NotifyUnmute lifts the mute of exactly that agent and kind, and is refused as [CodeNotFound] if there is none.
	NotifyUnmute Endpoint = "admin.notify.unmute"
	// NotifyTest has one test notification sent. Its outcome is the webhook's last test in [QueryNotify].
	NotifyTest Endpoint = "admin.notify.test"
	// NotifyForget drops the progress of a webhook that is no longer configured. Any other is a [CodeConflict].
	NotifyForget Endpoint = "admin.notify.forget"
	// QueryNotify lists the webhooks and the mutes.
	QueryNotify Endpoint = "query.notify"
)

// The kind of key that holds a [Mute].
const (
	KindMute Kind = "mute" // mute/<agent>/<kind>
)

// The types of fact about mutes.
const (
	FactMuteSet     FactType = "mute.set"
	FactMuteLifted  FactType = "mute.lifted"  //schema:fact removes
	FactMuteExpired FactType = "mute.expired" //schema:fact removes
)

// The limits of mutes.
const (
	MinMute  = time.Second         // How long a mute lasts.
	MaxMute  = 30 * 24 * time.Hour // How long a mute lasts.
	MaxMutes = 256                 // A fleet's mutes.
)

// AlarmKinds lists the kinds of alarm that this version raises.
func AlarmKinds() []AlarmKind {
	return []AlarmKind{
		AlarmSessionSilent, AlarmSessionFailed, AlarmWorkFailed, AlarmBudgetLow, AlarmBudgetExhausted,
		AlarmMessageUnanswered, AlarmAgentStalled, AlarmGoalStuck, AlarmSpendCapped, AlarmGateWaiting,
		AlarmEffectUnknown, AlarmMonitorUnattended, AlarmQueueUnserved, AlarmAgentBlocked, AlarmAgentAbsent,
		AlarmScheduleRefused, AlarmOperatorMessaged,
	}
}

// MuteScope selects alarms. A field that is empty selects any.
type MuteScope struct {
	Agent Agent     `json:"agent,omitzero"`
	Kind  AlarmKind `json:"kind,omitzero"`
}

// Check refuses a kind that is never raised, since a mute of it would quiet nothing.
func (s MuteScope) Check() error {
	if s.Kind != "" && !slices.Contains(AlarmKinds(), s.Kind) {
		return Errorf(CodeInvalid, "there is no alarm of kind %s; the kinds are %v",
			quote(string(s.Kind)), AlarmKinds())
	}
	return checkOptionalName("agent", s.Agent)
}

// Key returns the key of the scope's one mute.
func (s MuteScope) Key() Key {
	return KindMute.Key(string(cmp.Or(s.Agent, "_")) + "/" + string(cmp.Or(s.Kind, "_")))
}

// Mute keeps the alarms that are raised while it lasts out of notifications.
type Mute struct {
	MuteScope
	At    time.Time `json:"at"`
	Until time.Time `json:"until"`
	By    string    `json:"by,omitzero" schema:"max=MaxByBytes"`
	Note  string    `json:"note,omitzero" schema:"max=MaxNoteBytes"`
	// ETag is only in replies.
	ETag ETag `json:"etag,omitzero"`
}

// MuteRequest is sent to [NotifyMute], and answered with a [MuteReply]. It replaces any mute of the same scope.
type MuteRequest struct {
	Order
	MuteScope
	Duration Millis `json:"duration_ms" schema:"min=MinMute max=MaxMute"`
	// IfMatch is the [ETag] of the mute that it replaces.
	IfMatch ETag `json:"if_match,omitzero"`
}

// Check implements [Request].
func (r *MuteRequest) Check() error {
	return cmp.Or(r.Order.Check(), r.MuteScope.Check(), r.IfMatch.check(),
		checkMillis("duration_ms", &r.Duration, MinMute, MaxMute))
}

// MuteReply carries a mute.
type MuteReply struct {
	Mute Mute `json:"mute"`
}

// UnmuteRequest is sent to [NotifyUnmute], and answered with an [EmptyReply]. It lifts the mute of
// exactly that scope, or all.
type UnmuteRequest struct {
	Order
	MuteScope
	All bool `json:"all,omitzero"`
	// IfMatch is the mute's [ETag]. It cannot go with All.
	IfMatch ETag `json:"if_match,omitzero"`
}

// Check implements [Request].
func (r *UnmuteRequest) Check() error {
	if r.All && r.MuteScope != (MuteScope{}) {
		return Errorf(CodeInvalid, "give all, or an agent or a kind, but not both")
	}
	if r.All && r.IfMatch != "" {
		return Errorf(CodeInvalid, "if_match names one mute, so it cannot go with all; lift each by its agent and kind")
	}
	return cmp.Or(r.Order.Check(), r.MuteScope.Check(), r.IfMatch.check())
}

// WebhookName is all that a fleet knows of a webhook's configuration.
//
//schema:like Agent
type WebhookName string

// Check refuses a name that breaks the naming rule.
func (n WebhookName) Check() error { return checkName("webhook", string(n)) }

// WebhookRequest is sent to [NotifyTest] for a [TestReply], and to [NotifyForget] for an [EmptyReply].
type WebhookRequest struct {
	Order
	Webhook WebhookName `json:"webhook"`
}

// Check implements [Request].
func (r *WebhookRequest) Check() error { return cmp.Or(r.Order.Check(), r.Webhook.Check()) }

// TestReply says that a test will be sent. It is over once the webhook's last test has this serial, or a higher one.
type TestReply struct {
	Serial uint64 `json:"serial" schema:"min=1"`
}

// NotifyRequest is sent to [QueryNotify], and answered with a [NotifyStatus].
type NotifyRequest struct{}

// Check implements [Request].
func (*NotifyRequest) Check() error { return nil }

// NotifyStatus says where alarms go, and which are muted.
type NotifyStatus struct {
	Webhooks []WebhookStatus `json:"webhooks"`
	Mutes    []Mute          `json:"mutes"`
}

// WebhookStatus says how delivery to one webhook is going.
//
//schema:is name=webhook
type WebhookStatus struct {
	Name WebhookName `json:"name"`
	// Absent is set if the copy of notify that serves was not given this webhook.
	Absent bool `json:"absent,omitzero"`
	// Backlog counts the alarms that it has yet to be told of. It stands still while the webhook is absent.
	Backlog     int       `json:"backlog"`
	LastSuccess time.Time `json:"last_success_at,omitzero"`
	// Failures counts the attempts since then.
	Failures    int          `json:"failures"`
	LastError   string       `json:"last_error,omitzero"`
	LastErrorAt time.Time    `json:"last_error_at,omitzero"`
	RetryAt     time.Time    `json:"retry_at,omitzero"`
	LastTest    *WebhookTest `json:"last_test,omitzero"`
	SetAside    *SetAside    `json:"set_aside,omitzero"`
	// Warning says why what it accepts may reach nobody.
	Warning string `json:"warning,omitzero"`
}

// SetAside counts the notifications that a webhook refused while it accepted others. They are not tried again.
type SetAside struct {
	Notifications int `json:"notifications"`
	Alarms        int `json:"alarms"`
	// The rest is about the last of them. ID is its webhook-id.
	At    time.Time    `json:"at"`
	Error string       `json:"error"`
	ID    string       `json:"id"`
	Last  Notification `json:"last"`
}

// WebhookTest is the outcome of a test notification.
type WebhookTest struct {
	Serial uint64    `json:"serial" schema:"min=1"`
	At     time.Time `json:"at"`
	Error  string    `json:"error,omitzero"`
}
