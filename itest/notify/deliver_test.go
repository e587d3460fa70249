//go:build unix

package notify

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/muster/muster/itest/rig"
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
	rig.Same(t, "type", first.Type, wire.NotificationRaised)
	rig.Same(t, "summary", first.Data, wire.AlarmSummary{
		Fleet: wire.DefaultFleet, Count: 1, Kinds: map[wire.AlarmKind]int{wire.AlarmSessionFailed: 1},
		Sample: rig.Must(f.Alarms(t.Context(), wire.AlarmsRequest{}))(t).Alarms,
	})
	schema := rig.Must(jsonschema.NewCompiler().Compile("../../schemas/notify.json#/$defs/notification"))(t)
	rig.Check(t, schema.Validate(rig.Must(jsonschema.UnmarshalJSON(strings.NewReader(first.body)))(t)))

	f.fail("bob")
	rig.Same(t, "the second", agents(ops.nth(2)), []wire.Agent{"bob"})
	rig.Same(t, "failures of the one that still hangs",
		rig.Must(f.NotifyStatus(t.Context()))(t).Webhooks[0].Failures, 0)
}

func TestThousandAgentsDyingTogetherAreOneNotification(t *testing.T) {
	t.Parallel()
	ops := newReceiver(t, nil)
	f := startWith(t, func(c *mesh.Config) { c.Webhooks, c.NotifyQuiet = []mesh.Webhook{ops.as("ops")}, 0 })
	f.Mesh.StopService(t, wire.ServiceNotify) // So that a stall of this machine cannot part the deaths.
	f.crowd(1200, 1200)                       // More than the state keeps.
	rig.Until(t, "all have ended", func() bool { return f.status().Counts.Sessions == 0 })
	f.Mesh.StartService(t, wire.ServiceNotify)
	got := ops.nth(1).Data
	rig.Same(t, "kinds", got.Kinds, map[wire.AlarmKind]int{wire.AlarmSessionSilent: 1200})
	rig.Same(t, "count and sample", []int{got.Count, len(got.Sample)}, []int{1200, 10})
	rig.Same(t, "incomplete", got.Incomplete, false)
	f.awaitDelivered("ops")
	rig.Same(t, "notifications", len(ops.all()), 1)

	written := func() []wire.Fact {
		return slices.DeleteFunc(f.Facts(), func(fact wire.Fact) bool { return fact.Key.Kind() != ledger.KindWebhook })
	}
	before := written()
	f.Mesh.StopService(t, wire.ServiceNotify)
	f.Mesh.StartService(t, wire.ServiceNotify)
	f.awaitDelivered("ops")
	rig.Same(t, "what a holder with nothing to do has written", written(), before)
}

func TestAlarmsThatWereTrimmedUnreadAreOwnedUpTo(t *testing.T) {
	t.Parallel()
	rig.Long(t, "it waits for the ledger to be trimmed")
	ops := newReceiver(t, nil)
	f := start(t, ops.as("ops"))
	f.Mesh.StopService(t, wire.ServiceNotify)
	f.crowd(1200, 1200)
	rig.Until(t, "all have ended", func() bool { return f.status().Counts.Sessions == 0 })
	stream := rig.Must(rig.Must(jetstream.New(f.Conn))(t).Stream(t.Context(), wire.DefaultFleet.LedgerStream()))(t)
	head := stream.CachedInfo().State.LastSeq
	rig.Must(f.ChangeSettings(t.Context(), wire.SettingsRequest{
		SettingsChange: wire.SettingsChange{HistoryAge: new(wire.Millis(1000))},
	}))(t)
	rig.Until(t, "their facts are trimmed", func() bool {
		f.fail("last") // An idle fleet takes no checkpoint.
		return rig.Must(stream.Info(t.Context()))(t).State.FirstSeq > head
	})
	f.Mesh.StartService(t, wire.ServiceNotify)
	got := ops.nth(1).Data
	rig.Same(t, "count", got.Count, wire.MaxListLimit)
	rig.Same(t, "incomplete", got.Incomplete, true)
}

func TestRetriesKeepTheirIDAndBodyAcrossARestartAndLoseNothing(t *testing.T) {
	t.Parallel()
	ops := newReceiver(t, failing)
	f := start(t, ops.as("ops"))
	f.fail("alice")
	first := ops.nth(1)
	f.fail("bob")
	f.fail("carol")
	f.awaitWebhook("ops", "the backlog shows", func(w wire.WebhookStatus) bool {
		return w.Backlog == 3 && w.Failures >= 2
	})
	f.Mesh.Stop(t)
	ops.mend()
	f.Mesh.Restart(t)
	f.awaitDelivered("ops")
	rig.Until(t, "the rest come", func() bool {
		return slices.ContainsFunc(ops.all(), func(d delivery) bool { return d.id != first.id })
	})
	all := ops.all()
	for _, retry := range all[:len(all)-1] {
		rig.Same(t, "a retry", retry.id+retry.body, first.id+first.body)
	}
	rig.Same(t, "the rest", agents(all[len(all)-1]), []wire.Agent{"bob", "carol"})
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
	f.Mesh.StopService(t, wire.ServiceNotify)
	f.Mesh.StartService(t, wire.ServiceNotify)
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
		f.Mesh.Restart(t)
	}
	f.fail("early")
	if slices.ContainsFunc(f.Facts(), func(fact wire.Fact) bool { return fact.Key.Kind() == ledger.KindWebhook }) {
		t.Error("notify wrote to the ledger with no webhook")
	}
	restart(ops.as("ops"))
	restart(late.as("late"))
	f.fail("alice")
	rig.Same(t, "what the new one gets", agents(late.nth(1)), []wire.Agent{"alice"})
	expect(t, 0, "muster notify forget ops", "status", "--server", f.URL)
	restart(ops.as("ops"))
	rig.Same(t, "what the one that was absent gets", agents(ops.nth(1)), []wire.Agent{"alice"})
	expect(t, 1, "still configured", "notify", "forget", "ops", "--server", f.URL)
	expect(t, 0, "forgotten", "notify", "forget", "late", "--server", f.URL)
	rig.Same(t, "warnings", strings.Contains(strings.Join(f.status().Warnings, ""), "webhook"), false)
}

func TestRestoreResendsNothingAndMissesNothingNew(t *testing.T) {
	t.Parallel()
	ops := newReceiver(t, nil)
	f := start(t, ops.as("ops"))
	f.fail("old")
	f.awaitDelivered("ops")
	f.Mesh.Stop(t)
	file, data := filepath.Join(t.TempDir(), "backup"), mesh.Config{Data: f.config.Data}
	rig.Must(mesh.Backup(t.Context(), data, file))(t)
	rig.Must(mesh.Restore(t.Context(), data, file, mesh.RestoreOptions{Force: true}))(t)
	f.config.Webhooks = nil // The new life's first alarm comes before any sender.
	f.Mesh.Restart(t)
	f.fail("new")
	f.config.Webhooks = []mesh.Webhook{ops.as("ops")}
	f.Mesh.Restart(t)
	rig.Same(t, "after the restore", agents(ops.nth(2)), []wire.Agent{"new"})
}

func TestMuteOutlastsARestartHidesNoAlarmAndIsSummedUp(t *testing.T) {
	t.Parallel()
	ops := newReceiver(t, nil)
	f := start(t, ops.as("ops"))
	expect(t, 0, "muster unmute --agent ci", "mute", "1h", "--agent", "CI", "--note", "flaky \x1b[2J",
		"--server", f.URL)
	f.Mesh.Restart(t)
	f.fail("ci")
	f.fail("alice")
	rig.Same(t, "what is sent", agents(ops.nth(1)), []wire.Agent{"alice"})
	rig.Same(t, "alarms", len(rig.Must(f.Alarms(t.Context(), wire.AlarmsRequest{}))(t).Alarms), 2)
	expect(t, 0, `flaky \x1b[2J`, "notify", "ls", "--server", f.URL)
	expect(t, 1, "unmute --all", "unmute", "--server", f.URL)
	expect(t, 64, "agent_session_silent", "mute", "1h", "--kind", "silent")

	f.awaitDelivered("ops")
	f.Mesh.Restart(t)
	rig.Must(f.Mute(t.Context(), wire.MuteRequest{MuteScope: wire.MuteScope{Agent: "ci"}, Duration: 1000}))(t)
	sum := ops.nth(2)
	rig.Same(t, "type", sum.Type, wire.NotificationMuted)
	rig.Same(t, "muted and count", []int{sum.Data.Muted, sum.Data.Count}, []int{1, 0})
	rig.Same(t, "mutes", len(rig.Must(f.NotifyStatus(t.Context()))(t).Mutes), 0)
}
