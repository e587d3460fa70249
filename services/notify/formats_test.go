package notify

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

const (
	someKey = "0123456789abcdef0123456789abcdef"
	hostile = "**b** [x](https://example.com) <at>all</at> {{DATE(2030-01-01T00:00:00Z)}} ${x} @{y}\n\u202e"
)

// teamsRules follow Microsoft's "Create and send messages" and the Adaptive Card schema, version 1.2.
// They allow no element but the one that shows text as it is.
const teamsRules = `{
"required": ["type", "attachments"], "properties": {"type": {"const": "message"}, "attachments": {
  "type": "array", "minItems": 1, "items": {"required": ["contentType", "contentUrl", "content"], "properties": {
    "contentType": {"const": "application/vnd.microsoft.card.adaptive"}, "contentUrl": {"type": "null"},
    "content": {"required": ["$schema", "type", "version", "body"], "maxProperties": 4, "properties": {
      "type": {"const": "AdaptiveCard"}, "version": {"const": "1.2"},
      "body": {"type": "array", "minItems": 1, "items": {"required": ["type", "inlines"], "properties": {
        "type": {"const": "RichTextBlock"},
        "inlines": {"type": "array", "items": {"required": ["type", "text"], "additionalProperties": false,
          "properties": {"type": {"const": "TextRun"}, "weight": {"enum": ["default", "lighter", "bolder"]},
            "text": {"type": "string", "minLength": 1, "not": {"pattern": "[{<@\\n]|://"}}}}}}}}}}}}}}}`

// pagerRules follow PagerDuty's "Send an Alert Event" and its OpenAPI description of the Events API v2.
const pagerRules = `{
"required": ["routing_key", "event_action", "dedup_key"], "additionalProperties": false,
"if": {"properties": {"event_action": {"const": "trigger"}}}, "then": {"required": ["payload"]},
"properties": {
  "routing_key": {"type": "string", "minLength": 32, "maxLength": 32}, "client": {"type": "string"},
  "event_action": {"enum": ["trigger", "acknowledge", "resolve"]},
  "dedup_key": {"type": "string", "minLength": 1, "maxLength": 255},
  "payload": {"required": ["summary", "source", "severity"], "additionalProperties": false, "properties": {
    "summary": {"type": "string", "minLength": 1, "maxLength": 1024}, "source": {"type": "string", "minLength": 1},
    "severity": {"enum": ["critical", "error", "warning", "info"]}, "timestamp": {"format": "date-time"},
    "component": {"type": "string"}, "class": {"type": "string"}, "custom_details": {"type": "object"}}}}}`

func validate(t *testing.T, rules string, body []byte) error {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(rules))
	if err != nil || compiler.AddResource("rules.json", document) != nil {
		t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(string(body)))
	if err != nil {
		return err
	}
	return compiler.MustCompile("rules.json").Validate(value)
}

// everyShape returns a notification of each type, up to the largest.
func everyShape() (parcels []*ledger.Parcel) {
	long := wire.Agent(strings.Repeat("a", 64))
	alarm := wire.Alarm{Kind: wire.AlarmWorkFailed, Agent: long, At: epoch, Detail: hostile + strings.Repeat("é{", 400)}
	held := wire.HeldBack{Kind: alarm.Kind, Agent: long, Count: 11, Sample: []wire.HeldAlarm{{Detail: hostile}}}
	var most wire.AlarmSummary
	for _, kind := range wire.AlarmKinds() {
		alarm.Kind, held.Kind = kind, kind
		merge(&most, summaryOf(alarm))
		merge(&most, wire.AlarmSummary{Repeats: held.Count, HeldBack: []wire.HeldBack{held}})
	}
	for _, summary := range []wire.AlarmSummary{
		summaryOf(alarm), most, crowded(), {Repeats: 11, HeldBack: []wire.HeldBack{held}}, {Muted: 2}, {SetAside: 1},
		{Incomplete: true},
	} {
		summary.Fleet = wire.Fleet(long)
		parcels = append(parcels, newParcel(typeOf(summary), epoch, summary))
	}
	return append(parcels, newParcel(wire.NotificationTest, epoch, wire.AlarmSummary{Fleet: "f"}))
}

func TestEveryBodyKeepsItsServicesRulesAndSlacksDoesNot(t *testing.T) {
	for _, service := range []struct {
		format   Format
		rules    string
		maxBytes int
	}{{FormatTeams, teamsRules, 28 << 10 / 2}, {FormatPagerDuty, pagerRules, 512_000}} {
		for _, parcel := range everyShape() {
			body, err := Webhook{Format: service.format, RoutingKey: someKey}.body(parcel)
			same(t, "encoding", err, nil)
			if err := validate(t, service.rules, body); err != nil || len(body) > service.maxBytes {
				t.Errorf("%s, %d bytes: %v\n%.500s", service.format, len(body), err, body)
			}
		}
		slack, _ := Webhook{Format: FormatSlack}.body(everyShape()[0])
		same(t, "the rules refuse Slack's form", validate(t, service.rules, slack) != nil, true)
	}
	alarm := everyShape()[0].Data.Sample[0]
	for _, incident := range []ledger.Incident{{ID: incidentID(&alarm), Alarm: &alarm}, {ID: "x", Cleared: true}} {
		body, _ := Webhook{RoutingKey: someKey}.eventBody(incidentEvent("f", incident))
		same(t, "an incident's event", validate(t, pagerRules, body), nil)
	}
}

func TestACardShowsAnAgentsTextAsItIs(t *testing.T) {
	var message teamsMessage
	body, _ := teamsBody(everyShape()[0].Notification)
	same(t, "decoding", json.Unmarshal(body, &message), nil)
	if text := message.Attachments[0].Content.Body[1].Inlines[0].Text; !strings.Contains(text, "**b** [x](https") {
		t.Errorf("it shows %q", text)
	}
}

func TestRepeatsJoinTheIncidentOfTheirAgentAndKind(t *testing.T) {
	shapes := everyShape()
	lone, many, repeats := notificationEvent(shapes[0]), notificationEvent(shapes[1]), notificationEvent(shapes[3])
	same(t, "the repeats' key", repeats.DedupKey, lone.DedupKey)
	same(t, "a burst has its own", strings.HasSuffix(many.DedupKey, shapes[1].ID), true)
	same(t, "severities", []string{lone.Payload.Severity, many.Payload.Severity, severity(shapes[4].Data)},
		[]string{"warning", "error", "info"})
}

func TestAnAddressThatTakesAnotherFormatIsToldSoAndStillStarts(t *testing.T) {
	for host, want := range map[string]Format{
		"prod-1.westus.logic.azure.com:443": FormatTeams, "a.b.environment.api.powerplatform.com": FormatTeams,
		"A.Webhook.Office.com": FormatTeams, "events.eu.pagerduty.com": FormatPagerDuty,
		"events.pagerduty.com": FormatPagerDuty, "events.pagerduty.com.example": "", "hooks.slack.com": "",
	} {
		for _, format := range []Format{"", FormatSlack} {
			w := Webhook{Name: "a", URL: "https://" + host + "/private", Format: format, Secrets: []string{published}}
			same(t, "checking "+host, Check([]Webhook{w}), nil)
			c := sender{webhook: w}
			c.show()
			got := c.shown.Load().Warning
			if (got == "") != (want == "") || !strings.Contains(got, string(want)) || strings.Contains(got, "private") {
				t.Errorf("%s as %q: %q", host, format, got)
			}
			w.Format = want
			same(t, "the warning in the right format", w.misfit(), "")
		}
	}
}

func TestAFaultInTheFileIsNamedWithItsLine(t *testing.T) {
	const url, format = "MUSTER_WEBHOOK_A_URL=https://host/private", "MUSTER_WEBHOOK_A_FORMAT="
	for second, want := range map[string]string{
		format + "slack # private":                    "a comment after its value",
		format + `"slack"# private`:                   "a comment after its value",
		format + "slack\r" + url:                      "carriage return",
		format + "sl\rack":                            "carriage return",
		"# private\r" + format + "slack":              "carriage return",
		format + "“slack”":                            "curly quote",
		format + `"slack`:                             "a quote that is unmatched",
		strings.ToLower(format) + "slack":             "capitals",
		format + "pagerduty":                          "needs a ROUTING_KEY",
		"MUSTER_WEBHOOK_A_ROUTING_KEY=private":        "needs the FORMAT pagerduty",
		"MUSTER_WEBHOOK_A_SECRET=" + published + " #": "a comment after its value",
	} {
		_, err := Parse(url+"\r\n"+second+"\r\n", nil)
		if text := fmt.Sprint(err); !strings.Contains(text, "line 2 ") || !strings.Contains(text, want) ||
			strings.Contains(text, "private") || strings.Contains(text, published) {
			t.Errorf("%q gave %v; want %q", second, err, want)
		}
	}
	for _, end := range []string{"\n", "\r\n", "\r", "\r\r\n"} {
		got, err := Parse(strings.Join([]string{
			"\ufeff# Pager", url + "#part", format + "PagerDuty", "MUSTER_WEBHOOK_A_ROUTING_KEY='" + someKey + "'", "",
		}, end), nil)
		same(t, "error", err, nil)
		same(t, "webhooks", got,
			[]Webhook{{Name: "a", URL: "https://host/private#part", Format: FormatPagerDuty, RoutingKey: someKey}})
	}
}
