//go:build unix

package deploy

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func open(t *testing.T, client *muster.Client, agent wire.Agent) *muster.Session {
	t.Helper()
	return rig.Open(t, client, muster.SessionConfig{Agent: agent})
}

func startUp(t *testing.T, flags ...string) (up *rig.Up, client *muster.Client, addr string) {
	addr = rig.FreeAddr(t)
	up = rig.StartUp(t, append(flags, "--http", addr)...)
	client = rig.Connect(t, up.URL)
	rig.Ready(t, client)
	return up, client, addr
}

func TestMetricsFollowTheFleetAndSurviveARestart(t *testing.T) {
	t.Parallel()
	up, client, addr := startUp(t)
	before := awaitMetrics(t, addr, samples{
		"muster_presence_listening": 1, "muster_ledger_available": 1, "muster_role_vacant{role=work,service=work}": 0,
		"muster_role_lag_facts{role=work,service=work}": 0,
	})
	muster := func(args ...string) {
		t.Log(args, rig.NewShell(t).Run(append([]string{"--server", up.URL}, args...)...))
	}

	alice := open(t, client, "alice")
	_, err := alice.Acquire(rig.Context(t), "db")
	rig.Check(t, err)
	open(t, client, "bob")
	open(t, client, "carol")
	muster("freeze", "carol")
	muster("run", "--agent", "dave", "--", "false")
	muster("run", "--agent", "dave", "--", "false")
	muster("work", "add", "first", "--key", "first")
	muster("work", "add", "second")
	muster("work", "cancel", "first")
	muster("work", "add", "third", "--queue", "gated")
	muster("work", "serve", "--agent", "erin", "--queue", "gated", "--limit=1", "--", binary.Path(), "work", "wait",
		"--gate", "may I?")
	muster("work", "add", "fourth", "--queue", "lost")
	muster("work", "serve", "--agent", "erin", "--queue", "lost", "--limit=1", "--", binary.Path(), "effect", "mail",
		"--", "false")
	muster("send", "bob", "hello", "--deadline", "1s")

	state := samples{
		"muster_sessions{status=starting}": 2, "muster_sessions{status=working}": 0, "muster_leases": 1,
		"muster_agents": 5, "muster_agents_frozen": 1,
		"muster_work_items{state=ready}": 2, "muster_work_items{state=cancelled}": 1,
		"muster_work_items{state=running}": 0,
		"muster_work_gated_items":          1, "muster_work_unknown_effects": 1, "muster_messages{state=pending}": 1,
		"muster_messages_overdue": 1,
	}
	awaitMetrics(t, addr, state)
	after := awaitMetrics(t, addr, samples{
		"muster_session_endings_total{reason=killed}": 1, "muster_session_endings_total{reason=signed_out}": 4,
		"muster_role_held{role=leases,service=leases}":              1,
		"muster_alarms_total{kind=agent_session_failed}":            1,
		"muster_alarms_suppressed_total{kind=agent_session_failed}": 1,
		"muster_presence_listening":                                 1, "muster_ledger_available": 1,
		"muster_role_vacant{role=work,service=work}": 0,
	})
	if after["muster_facts_total"] <= before["muster_facts_total"] ||
		after["muster_ledger_bytes"] <= before["muster_ledger_bytes"] {
		t.Errorf("the ledger did not seem to grow: %v", after)
	}
	for series := range after {
		if _, was := before[series]; !was && !strings.HasPrefix(series, "muster_role_lag") {
			t.Errorf("%s came with what the fleet did, so the series are not bounded", series)
		}
	}

	up.Signal(syscall.SIGTERM)
	up.Exit()
	up.Start()
	state["muster_session_endings_total{reason=killed}"] = 0
	awaitMetrics(t, addr, state)
}

func TestAlertsAndTheManualUseExactlyTheMetricsThatExist(t *testing.T) {
	t.Parallel()
	_, _, addr := startUp(t)
	got := awaitMetrics(t, addr, samples{
		"muster_ledger_available": 1, "muster_role_vacant{role=leases,service=leases}": 0,
	})
	manual, names := read(t, "docs/reference/metrics.md"), map[string]bool{}
	for series := range got {
		name, _, _ := strings.Cut(series, "{")
		names[name] = true
		if !strings.HasPrefix(name, "muster_") {
			t.Errorf("%s lacks the prefix", name)
		}
		if !strings.Contains(manual, "`"+name+"`") && !strings.HasPrefix(name, "muster_go_") &&
			!strings.HasPrefix(name, "muster_process_") {
			t.Errorf("docs/reference/metrics.md lacks %s", name)
		}
	}
	rules := read(t, "deploy/prometheus/alerts.yaml")
	for _, name := range slices.Concat(matches(t, `(muster_\w+)`, rules), matches(t, "`(muster_\\w+)`", manual)) {
		if !names[name] {
			t.Errorf("there is no metric %s, only %v", name, slices.Sorted(maps.Keys(names)))
		}
	}
	want := matches(t, `(muster_\w+\{.*?\})`, rules)
	for _, kind := range alarmKinds(t) { // Or increase() would miss the first of its kind.
		want = append(want, "muster_alarms_total{kind="+kind+"}")
	}
	for _, series := range want {
		if _, ok := got[bare.Replace(series)]; !ok {
			t.Errorf("there is no series %s", series)
		}
	}
}

func TestPrometheusOperatorRenamesOnlyALabelThatIsRepeated(t *testing.T) {
	t.Parallel()
	_, _, addr := startUp(t)
	taken := []string{"container", "endpoint", "instance", "job", "namespace", "node", "pod", "service"}
	for series := range awaitMetrics(t, addr, samples{"muster_role_lag_facts{role=work,service=work}": 0}) {
		_, list, _ := strings.Cut(strings.TrimSuffix(series, "}"), "{")
		labels := map[string]string{}
		for label := range strings.SplitSeq(list, ",") {
			name, value, _ := strings.Cut(label, "=")
			labels[name] = value
		}
		for name, value := range labels {
			if slices.Contains(taken, name) && (name != "service" || labels["role"] != value) {
				t.Errorf("%s would lose its %s", series, name)
			}
		}
	}
}

func TestIdleMeshThatIsScrapedAppendsAndLogsNothing(t *testing.T) {
	t.Parallel()
	up, client, addr := startUp(t, "--log-format", "json", "--log-level", "debug")
	open(t, client, "alice")
	rig.Eventually(t, "it says that it is up", func() error {
		if !strings.Contains(up.Output(), "the fleet is up") {
			return fmt.Errorf("it has logged: %s", up.Output())
		}
		return nil
	})
	// Each scrape waits for a digest, so these span a few seconds and every periodic task.
	// A starved process may lose a role, and is then not idle.
	rig.Eventually(t, "thirty scrapes change nothing", func() error {
		before, logged := awaitMetrics(t, addr, samples{"muster_ledger_available": 1}), up.Output()
		for range 30 {
			now := awaitMetrics(t, addr, samples{"muster_ledger_available": 1})
			if now["muster_frames_total"] != before["muster_frames_total"] ||
				now["muster_ledger_bytes"] != before["muster_ledger_bytes"] || up.Output() != logged {
				return fmt.Errorf("frames went from %v to %v, and it logged %q", before["muster_frames_total"],
					now["muster_frames_total"], up.Output()[len(logged):])
			}
		}
		return nil
	})

	second := rig.NewShell(t).Run("up", "--data", up.Data, "--listen", "127.0.0.1:0", "--http", "off",
		"--log-format", "json")
	if second.Code != 1 || !strings.Contains(second.Stderr, "in use") ||
		!strings.Contains(up.Output(), `"level":"DEBUG"`) {
		t.Errorf("a second up gave %+v, and the first logged %s", second, up.Output())
	}
	for line := range strings.Lines(up.Output() + second.Stdout + second.Stderr) {
		var record struct{ Time, Level, Msg string }
		if err := json.Unmarshal([]byte(line), &record); err != nil || record.Time == "" || record.Level == "" ||
			record.Msg == "" {
			t.Errorf("this is no record: %s", line)
		}
	}
}

func TestProbesAndMetricsTellWhatIsDown(t *testing.T) {
	t.Parallel()
	server, addr := rig.StartNATS(t, 1, "")[0], rig.FreeAddr(t)
	server.Kill()
	rig.Muster(t, "serve", "snapshot", "--server", server.URL, "--http", addr)
	rig.AwaitHTTP(t, "http://"+addr+"/healthz", http.StatusOK)
	rig.AwaitHTTP(t, "http://"+addr+"/readyz", http.StatusServiceUnavailable)
	awaitMetrics(t, addr, samples{"muster_connected": 0, "muster_loaded": 0})

	server.Start()
	leases := rig.Muster(t, "serve", "leases", "--server", server.URL)
	rig.AwaitHTTP(t, "http://"+addr+"/readyz", http.StatusOK)
	open(t, rig.Connect(t, server.URL), "alice")
	awaitMetrics(t, addr, samples{
		"muster_role_held{role=snapshot,service=snapshot}": 1, "muster_role_vacant{role=leases,service=leases}": 0,
		"muster_role_vacant{role=presence,service=presence}": 1, "muster_presence_listening": 0,
	})
	leases.Kill()
	awaitMetrics(t, addr, samples{"muster_role_vacant{role=leases,service=leases}": 1})

	server.Kill()
	awaitMetrics(t, addr, samples{
		"muster_connected": 0, "muster_loaded": 1, "muster_sessions{status=starting}": 1,
		"muster_role_held{role=snapshot,service=snapshot}": 0,
	})
	rig.AwaitHTTP(t, "http://"+addr+"/readyz", http.StatusServiceUnavailable)
	rig.AwaitHTTP(t, "http://"+addr+"/healthz", http.StatusOK)
}
