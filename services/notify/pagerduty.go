package notify

import (
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

const maxSummaryBytes = 1024

// pagerEvent is a request to PagerDuty's Events API v2. The routing key is added as it is sent, and never stored.
type pagerEvent struct {
	RoutingKey string        `json:"routing_key"`
	Action     string        `json:"event_action"`
	DedupKey   string        `json:"dedup_key"`
	Client     string        `json:"client,omitzero"`
	Payload    *pagerPayload `json:"payload,omitzero"`
}

type pagerPayload struct {
	Summary   string       `json:"summary"`
	Source    string       `json:"source"`
	Severity  string       `json:"severity"`
	Timestamp time.Time    `json:"timestamp"`
	Component wire.Agent   `json:"component,omitzero"`
	Class     string       `json:"class,omitzero"`
	Details   pagerDetails `json:"custom_details"`
}

type pagerDetails struct {
	Alarms   []string `json:"alarms,omitempty"`
	Resolves string   `json:"resolves"`
}

// dedupKey is at most 7 + 64 + 1 bytes and a name, within PagerDuty's 255.
func dedupKey(fleet wire.Fleet, name string) string { return "muster/" + string(fleet) + "/" + name }

// notificationEvent is for alarms that nothing will clear. Those of one agent and kind join its open incident.
// Any other notification has an incident of its own, which a retry finds again.
func notificationEvent(parcel *ledger.Parcel) pagerEvent {
	data, name := parcel.Data, parcel.ID
	payload := newPayload(parcel.Notification, "when a person resolves it in PagerDuty")
	switch {
	case data.Count == 1 && data.Repeats == 0:
		payload.Component, payload.Class = data.Sample[0].Agent, string(data.Sample[0].Kind)
	case data.Count == 0 && len(data.HeldBack) == 1 && data.HeldBack[0].Count == data.Repeats:
		payload.Component, payload.Class = data.HeldBack[0].Agent, string(data.HeldBack[0].Kind)
	}
	if payload.Class != "" {
		name = payload.Class + "/" + string(payload.Component)
	}
	return trigger(dedupKey(data.Fleet, name), payload)
}

// incidentEvent is what an incident waits to have sent.
func incidentEvent(fleet wire.Fleet, incident ledger.Incident) pagerEvent {
	key := dedupKey(fleet, incident.ID)
	if incident.Cleared {
		return pagerEvent{Action: "resolve", DedupKey: key}
	}
	alarm := *incident.Alarm
	n := wire.Notification{Type: wire.NotificationRaised, Timestamp: alarm.At, Data: summaryOf(alarm)}
	n.Data.Fleet = fleet
	payload := newPayload(n, "by itself, when the cause is gone")
	payload.Component, payload.Class = alarm.Agent, string(alarm.Kind)
	return trigger(key, payload)
}

func testEvent(test wire.Notification) pagerEvent {
	return trigger(dedupKey(test.Data.Fleet, testIncident), newPayload(test, "by itself, at once"))
}

func trigger(key string, payload *pagerPayload) pagerEvent {
	return pagerEvent{Action: "trigger", DedupKey: key, Client: "Muster", Payload: payload}
}

func newPayload(n wire.Notification, resolves string) *pagerPayload {
	summary := headline(n)
	if n.Data.Count == 1 && n.Data.Sample[0].Detail != "" {
		summary += ": " + inert(n.Data.Sample[0].Detail)
	}
	return &pagerPayload{
		Summary: wire.CutText(summary, maxSummaryBytes), Source: "muster/" + string(n.Data.Fleet),
		Severity: severity(n.Data), Timestamp: n.Timestamp,
		Details: pagerDetails{Alarms: paragraphs(n.Data), Resolves: resolves},
	}
}

// warnings are the kinds that ask for a person before anything has failed.
var warnings = []wire.AlarmKind{
	wire.AlarmBudgetLow, wire.AlarmGateWaiting, wire.AlarmAgentBlocked, wire.AlarmOperatorMessaged,
}

// severity is that of the worst kind in a summary.
func severity(summary wire.AlarmSummary) string {
	kinds := slices.Collect(maps.Keys(summary.Kinds))
	for _, held := range summary.HeldBack {
		kinds = append(kinds, held.Kind)
	}
	switch {
	case slices.ContainsFunc(kinds, func(kind wire.AlarmKind) bool { return !slices.Contains(warnings, kind) }):
		return "error"
	case len(kinds) > 0 || summary.Incomplete || summary.SetAside > 0:
		return "warning"
	}
	return "info"
}
