package notify

import (
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// published is the secret of the example that Standard Webhooks tests its libraries with.
const published = "whsec_" + "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestSignatureIsThePublishedOne(t *testing.T) {
	got := Webhook{
		Secrets: []string{published},
	}.sign("msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330", []byte(`{"test": 2432232314}`))
	same(t, "signature", got, "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=")
}

// gather raises alarms a gap apart, and returns each notification and how long after the first alarm it was made.
func gather(
	t *testing.T, n int, gap time.Duration, nth func(int) (wire.FactType, wire.Alarm),
) (sent []wire.AlarmSummary, after []time.Duration) {
	g := newGatherer(ledger.Outbox{}, DefaultQuiet, ledger.NewState("life"), epoch)
	g.interval = wire.DefaultSettings().Interval.Duration()
	sealBy := func(now time.Time) {
		if at := g.ripe(); !at.IsZero() && !at.After(now) {
			g.seal("fleet", at)
			sent, after = append(sent, g.box.Sending.Data), append(after, at.Sub(epoch))
		}
	}
	for i := range n {
		now := epoch.Add(time.Duration(i) * gap)
		sealBy(now)
		fact, alarm := nth(i)
		e, err := ledger.Change{Type: fact, Key: "alarm/a/k", State: ledger.Of(&alarm)}.Number(wire.Fence(i+1), now)
		if err != nil {
			t.Fatal(err)
		}
		g.apply(&ledger.Frame{Entries: []*ledger.Entry{e}}, now)
	}
	sealBy(epoch.Add(time.Hour))
	return sent, after
}

func silent(i int) (wire.FactType, wire.Alarm) {
	return wire.FactAlarmRaised, wire.Alarm{Kind: wire.AlarmSessionSilent, Agent: wire.Agent(fmt.Sprint("a", i))}
}

func TestLoneAlarmIsPromptAndATrickleIsCutOff(t *testing.T) {
	_, after := gather(t, 1, 0, silent)
	same(t, "a lone alarm", after, []time.Duration{2 * time.Second})
	_, after = gather(t, 70, time.Second, silent)
	same(t, "a trickle", after, []time.Duration{30 * time.Second, 60 * time.Second, 71 * time.Second})
}

func TestDeathsOverABeatIntervalAreOneNotificationThatShowsEveryKind(t *testing.T) {
	sent, _ := gather(t, 1001, 10*time.Millisecond, func(i int) (wire.FactType, wire.Alarm) {
		if i == 500 {
			return wire.FactAlarmRaised, wire.Alarm{Kind: wire.AlarmBudgetLow, Agent: "rare"}
		}
		return silent(i)
	})
	same(t, "notifications", len(sent), 1)
	same(t, "kinds", sent[0].Kinds, map[wire.AlarmKind]int{wire.AlarmSessionSilent: 1000, wire.AlarmBudgetLow: 1})
	same(t, "the sample beyond ten", sent[0].Sample[sampleSize:],
		[]wire.Alarm{{Kind: wire.AlarmBudgetLow, Agent: "rare"}})
}

func TestManySessionsOfOneAgentAreCountedOnItsOneAlarm(t *testing.T) {
	sent, _ := gather(t, 1000, 10*time.Millisecond, func(i int) (wire.FactType, wire.Alarm) {
		fact, alarm := silent(0)
		alarm.Since = i
		if i > 0 {
			fact = wire.FactAlarmSuppressed
		}
		return fact, alarm
	})
	same(t, "notifications, alarms and repeats", []int{len(sent), sent[0].Count, sent[0].Sample[0].Since},
		[]int{1, 1, 999})
}

func TestAgentsTextIsInertInSlack(t *testing.T) {
	alarm := wire.Alarm{
		Kind: wire.AlarmWorkFailed, Agent: "ci",
		Detail: "*hostile* <!channel> @here <https://example.com|x>\n\u202e" + strings.Repeat("x", 4000),
	}
	message := forSlack(wire.Notification{Data: wire.AlarmSummary{Fleet: "f", Count: 1, Sample: []wire.Alarm{alarm}}})
	same(t, "text", message.Text, "Muster fleet f: work_failed for agent ci")
	shown := message.Blocks[1].Text
	if shown.Type != "plain_text" || len(shown.Text) > 3000 || !strings.Contains(shown.Text, "hostile") ||
		strings.ContainsAny(shown.Text, "<>@\n\u202e") || strings.Contains(shown.Text, "://") {
		t.Errorf("it is shown as %.200v", shown)
	}
}

func TestRetryAfterIsReadInBothFormsAndBounded(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "120": 2 * time.Minute, "99999999999999999999": time.Hour,
		epoch.Add(time.Minute).Format(http.TimeFormat): time.Minute, epoch.Add(-time.Minute).Format(http.TimeFormat): 0,
	} {
		same(t, value, parseRetryAfter(value, epoch), want)
	}
}

func TestEnvironmentOverridesTheFile(t *testing.T) {
	got, err := Parse("export MUSTER_WEBHOOK_ON_CALL_URL='http://file'\nMUSTER_WEBHOOK_URL=http://chat\n",
		[]string{
			"HOME=/", "MUSTER_WEBHOOK_FORMAT=Slack", "MUSTER_WEBHOOK_ON_CALL_URL=http://env?a=b",
			"MUSTER_WEBHOOK_ON_CALL_SECRET=" + published + "\n",
		})
	same(t, "error", err, nil)
	same(t, "webhooks", got, []Webhook{
		{Name: "default", URL: "http://chat", Format: FormatSlack}, {
			Name: "on_call", URL: "http://env?a=b", Secrets: []string{published},
		},
	})
}

func TestBadConfigurationIsNamedButNotQuoted(t *testing.T) {
	const url = "MUSTER_WEBHOOK_A_URL=https://host/private\n"
	for file, want := range map[string]string{
		"https://host/private?a=b":              "line 1",
		url + "MUSTER_WEBHOOK_A_SECERT=private": "line 2",
		url:                                     "needs a SECRET",
		url + "MUSTER_WEBHOOK_A_SECRET=whsec_private": "24 to 64 bytes",
		url + "MUSTER_WEBHOOK_A_FORMAT=private":       "standard, slack, teams or pagerduty",
		"MUSTER_WEBHOOK_A_URL=https://private:port/":  "needs a URL",
	} {
		if _, err := Parse(file, nil); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "private") {
			t.Errorf("%q gave %v; want %q", file, err, want)
		}
	}
}
