//go:build unix

package notify

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

func TestAlarmArrivesSignedAndFitsItsSchemaWhileAnotherWebhookHangs(t *testing.T) {
	t.Parallel()
	hung := newReceiver(t, func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() })
	ops := newReceiver(t, nil)
	rotating := ops.as("ops")
	rotating.Secrets = []string{"whsec_" + strings.Repeat("bmV3", 8), secret}
	f := start(t, hung.as("hung"), rotating)
	f.fail("alice")
	hung.nth(1)
	first := ops.nth(1)
	same(t, "type", first.Type, wire.NotificationRaised)
	same(t, "summary", first.Data, wire.AlarmSummary{
		Fleet: wire.DefaultFleet, Count: 1, Kinds: map[wire.AlarmKind]int{wire.AlarmSessionFailed: 1},
		Sample: must(f.client.Alarms(t.Context(), wire.AlarmsRequest{}))(t).Alarms,
	})
	schema := must(jsonschema.NewCompiler().Compile("../../schemas/notify.json#/$defs/notification"))(t)
	check(t, schema.Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(first.body)))(t)))

	f.fail("bob")
	same(t, "the second", agents(ops.nth(2)), []wire.Agent{"bob"})
	same(t, "failures of the one that still hangs", must(f.client.NotifyStatus(t.Context()))(t).Webhooks[0].Failures, 0)
}

func TestThousandAgentsDyingTogetherAreOneNotification(t *testing.T) {
	t.Parallel()
	ops := newReceiver(t, nil)
	f := startWith(t, func(c *mesh.Config) { c.Webhooks, c.NotifyQuiet = []mesh.Webhook{ops.as("ops")}, 0 })
	f.StopService(t, wire.ServiceNotify) // So that a stall of this machine cannot part the deaths.
	f.crowd(1200, 1200)                  // More than the state keeps.
	until(t, "all have ended", func() bool { return f.status().Counts.Sessions == 0 })
	f.StartService(t, wire.ServiceNotify)
	got := ops.nth(1).Data
	same(t, "kinds", got.Kinds, map[wire.AlarmKind]int{wire.AlarmSessionSilent: 1200})
	same(t, "count and sample", []int{got.Count, len(got.Sample)}, []int{1200, 10})
	same(t, "incomplete", got.Incomplete, false)
	f.awaitDelivered("ops")
	same(t, "notifications", len(ops.all()), 1)

	written := func() []wire.Fact {
		return slices.DeleteFunc(f.facts(), func(fact wire.Fact) bool { return fact.Key.Kind() != ledger.KindWebhook })
	}
	before := written()
	f.StopService(t, wire.ServiceNotify)
	f.StartService(t, wire.ServiceNotify)
	f.awaitDelivered("ops")
	same(t, "what a holder with nothing to do has written", written(), before)
}

func TestAlarmsThatWereTrimmedUnreadAreOwnedUpTo(t *testing.T) {
	t.Parallel()
	if os.Getenv("MUSTER_LONG") == "" {
		t.Skip("it waits for the ledger to be trimmed; set MUSTER_LONG=1")
	}
	ops := newReceiver(t, nil)
	f := start(t, ops.as("ops"))
	f.StopService(t, wire.ServiceNotify)
	f.crowd(1200, 1200)
	until(t, "all have ended", func() bool { return f.status().Counts.Sessions == 0 })
	stream := must(must(jetstream.New(f.conn))(t).Stream(t.Context(), wire.DefaultFleet.LedgerStream()))(t)
	head := stream.CachedInfo().State.LastSeq
	must(f.client.ChangeSettings(t.Context(), wire.SettingsRequest{SettingsChange: wire.SettingsChange{HistoryAge: new(wire.Millis(1000))}}))(t)
	until(t, "their facts are trimmed", func() bool {
		f.fail("last") // An idle fleet takes no checkpoint.
		return must(stream.Info(t.Context()))(t).State.FirstSeq > head
	})
	f.StartService(t, wire.ServiceNotify)
	got := ops.nth(1).Data
	same(t, "count", got.Count, wire.MaxListLimit)
	same(t, "incomplete", got.Incomplete, true)
}

func TestRetriesKeepTheirIDAndBodyAcrossARestartAndLoseNothing(t *testing.T) {
	t.Parallel()
	ops := newReceiver(t, failing)
	f := start(t, ops.as("ops"))
	f.fail("alice")
	first := ops.nth(1)
	f.fail("bob")
	f.fail("carol")
	f.awaitWebhook("ops", "the backlog shows", func(w wire.WebhookStatus) bool { return w.Backlog == 3 && w.Failures >= 2 })
	f.Stop(t)
	ops.mend()
	f.Restart(t)
	f.awaitDelivered("ops")
	until(t, "the rest come", func() bool { return slices.ContainsFunc(ops.all(), func(d delivery) bool { return d.id != first.id }) })
	all := ops.all()
	for _, retry := range all[:len(all)-1] {
		same(t, "a retry", retry.id+retry.body, first.id+first.body)
	}
	same(t, "the rest", agents(all[len(all)-1]), []wire.Agent{"bob", "carol"})
}

func TestRetryAfterBindsTheNextHolderToo(t *testing.T) {
	t.Parallel()
	ops := newReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	f := start(t, ops.as("ops"))
	f.fail("alice")
	f.awaitWebhook("ops", "it has failed", func(w wire.WebhookStatus) bool { return w.Failures > 0 })
	f.StopService(t, wire.ServiceNotify)
	f.StartService(t, wire.ServiceNotify)
	if gap := ops.nth(2).at.Sub(ops.nth(1).at); gap < 3*time.Second {
		t.Errorf("it was tried again after %v", gap)
	}
}

func TestNewWebhookGetsNoHistoryAndAnAbsentOneKeepsItsPlace(t *testing.T) {
	t.Parallel()
	ops, late := newReceiver(t, nil), newReceiver(t, nil)
	f := start(t)
	restart := func(webhooks ...mesh.Webhook) {
		f.config.Webhooks = webhooks
		f.Restart(t)
	}
	f.fail("early")
	if slices.ContainsFunc(f.facts(), func(fact wire.Fact) bool { return fact.Key.Kind() == ledger.KindWebhook }) {
		t.Error("notify wrote to the ledger with no webhook")
	}
	restart(ops.as("ops"))
	restart(late.as("late"))
	f.fail("alice")
	same(t, "what the new one gets", agents(late.nth(1)), []wire.Agent{"alice"})
	expect(t, 0, "muster notify forget ops", "status", "--server", f.URL())
	restart(ops.as("ops"))
	same(t, "what the one that was absent gets", agents(ops.nth(1)), []wire.Agent{"alice"})
	expect(t, 1, "still configured", "notify", "forget", "ops", "--server", f.URL())
	expect(t, 0, "forgotten", "notify", "forget", "late", "--server", f.URL())
	same(t, "warnings", strings.Contains(strings.Join(f.status().Warnings, ""), "webhook"), false)
}

func TestRestoreResendsNothingAndMissesNothingNew(t *testing.T) {
	t.Parallel()
	ops := newReceiver(t, nil)
	f := start(t, ops.as("ops"))
	f.fail("old")
	f.awaitDelivered("ops")
	f.Stop(t)
	file, data := filepath.Join(t.TempDir(), "backup"), mesh.Config{Data: f.config.Data}
	must(mesh.Backup(t.Context(), data, file))(t)
	must(mesh.Restore(t.Context(), data, file, mesh.RestoreOptions{Force: true}))(t)
	f.config.Webhooks = nil // The new life's first alarm comes before any sender.
	f.Restart(t)
	f.fail("new")
	f.config.Webhooks = []mesh.Webhook{ops.as("ops")}
	f.Restart(t)
	same(t, "after the restore", agents(ops.nth(2)), []wire.Agent{"new"})
}

func TestMuteOutlastsARestartHidesNoAlarmAndIsSummedUp(t *testing.T) {
	t.Parallel()
	ops := newReceiver(t, nil)
	f := start(t, ops.as("ops"))
	expect(t, 0, "muster unmute --agent ci", "mute", "1h", "--agent", "CI", "--note", "flaky \x1b[2J", "--server", f.URL())
	f.Restart(t)
	f.fail("ci")
	f.fail("alice")
	same(t, "what is sent", agents(ops.nth(1)), []wire.Agent{"alice"})
	same(t, "alarms", len(must(f.client.Alarms(t.Context(), wire.AlarmsRequest{}))(t).Alarms), 2)
	expect(t, 0, `flaky \x1b[2J`, "notify", "ls", "--server", f.URL())
	expect(t, 1, "unmute --all", "unmute", "--server", f.URL())
	expect(t, 64, "agent_session_silent", "mute", "1h", "--kind", "silent")

	f.awaitDelivered("ops")
	f.Restart(t)
	must(f.client.Mute(t.Context(), wire.MuteRequest{MuteScope: wire.MuteScope{Agent: "ci"}, Duration: 1000}))(t)
	sum := ops.nth(2)
	same(t, "type", sum.Type, wire.NotificationMuted)
	same(t, "muted and count", []int{sum.Data.Muted, sum.Data.Count}, []int{1, 0})
	same(t, "mutes", len(must(f.client.NotifyStatus(t.Context()))(t).Mutes), 0)
}
