//go:build unix

package deploy

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// diagnose waits until the doctor has each wanted finding, given as "VERDICT CHECK" or
// "VERDICT CHECK: part of its detail", and fails only if one of those is a failure.
func diagnose(t *testing.T, flags []string, wanted ...string) {
	t.Helper()
	type finding struct{ Check, Verdict, Detail, Mend string }
	code := 0
	if slices.ContainsFunc(wanted, func(want string) bool { return strings.HasPrefix(want, "fail") }) {
		code = 1
	}
	rig.Eventually(t, fmt.Sprintf("the doctor finds %q", wanted), func() error {
		var report struct {
			OK       bool
			Findings []finding
		}
		r := rig.NewShell(t).Run(append([]string{"doctor", "--json"}, flags...)...)
		rig.Check(t, json.Unmarshal([]byte(r.Stdout), &report))
		for _, f := range report.Findings {
			if (f.Verdict == "ok") != (f.Mend == "") || f.Verdict == "fail" && r.Code == 0 ||
				report.OK != (r.Code == 0) || r.Stderr != "" {
				t.Fatalf("%+v does not agree with %+v", f, r)
			}
		}
		for _, want := range wanted {
			head, part, _ := strings.Cut(want, ": ")
			if r.Code != code || !slices.ContainsFunc(report.Findings, func(f finding) bool {
				return f.Verdict+" "+f.Check == head && strings.Contains(f.Detail, part)
			}) {
				return fmt.Errorf("it exited with %d, and said %s", r.Code, r.Stdout)
			}
		}
		return nil
	})
}

func TestDoctorPassesASoundMeshAndWritesNoFact(t *testing.T) {
	t.Parallel()
	m := mustertest.Start(t)
	client, server := m.Client(t), []string{"--server", m.URL()}
	before := rig.Ready(t, client).Cursor
	diagnose(t, server, "ok connection", "ok permissions", "ok version", "ok jetstream", "ok roles", "ok ledger",
		"ok replicas", "ok sync", "ok clock")
	changes, err := client.Changes(rig.Context(t), wire.ChangesRequest{Cursor: before})
	rig.Check(t, err)
	for _, fact := range changes.Facts {
		if fact.Key.Kind() != wire.KindRole { // A starved service bids again.
			t.Errorf("the doctor caused %+v", fact)
		}
	}

	m.StopService(t, wire.ServiceSweeper)
	diagnose(t, server, "fail roles: sweeper")
	if text := rig.NewShell(t).Run("doctor", "--server",
		m.URL()).Stdout; !regexp.MustCompile(`FAIL  roles .*\n +Mend: .*muster serve`).MatchString(text) {
		t.Errorf("it printed:\n%s", text)
	}
	m.StopService(t, wire.ServiceLeases)
	diagnose(t, server, "fail roles: leases", "skip replicas")
	m.Stop(t)
	diagnose(t, server, "fail connection: cannot reach")
}

func TestDoctorFindsAMeshWhoseClockIsWrong(t *testing.T) {
	t.Parallel()
	m := mustertest.Start(t, mustertest.WithClock(func() time.Time { return time.Now().Add(time.Hour) }))
	diagnose(t, []string{"--server", m.URL()}, "fail clock: the mesh is 1h ahead")
}

func TestDoctorFindsWhatIsWrongWithAServer(t *testing.T) {
	t.Parallel()
	s := rig.StartNATS(t, 1, "max_file_store: 256KB")[0]
	server := []string{"--server", s.URL}
	monitored := []string{"--server", s.URL, "--nats-monitor", s.Monitor}
	diagnose(t, server, "fail roles: nothing answers", "ok jetstream: no ledger", "skip sync", "skip clock")
	diagnose(t, monitored, `fail sync: "n0"`, "ok storage", "ok clock")
	diagnose(t, []string{"--server", s.URL, "--nats-monitor", "http://" + rig.FreeAddr(t)}, "fail monitor")
	diagnose(t, []string{"--server", s.URL, "--creds", "absent.creds"}, "fail connection: absent.creds")

	// A server can be given neither another version nor another clock, so these two are altered on the way.
	diagnose(t, []string{"--server", withVersion(t, s.URL, "2.10.29")}, "fail version: 2.10.29")
	diagnose(t, []string{"--server", withVersion(t, s.URL, "2.12.0")}, "warn version: 2.12.0", "fail roles")
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, body, _ := get(s.Monitor + r.URL.Path) // The doctor would report a failure.
		fmt.Fprint(w, regexp.MustCompile(`"now": ?"\d{4}`).ReplaceAllString(body, `"now":"2001`))
	}))
	defer slow.Close()
	diagnose(t, []string{"--server", s.URL, "--nats-monitor", slow.URL}, "fail clock: behind")

	unaware := rig.Muster(t, "serve", "--server", s.URL)
	diagnose(t, server, "warn sync", "ok roles")
	unaware.Signal(os.Interrupt)
	unaware.Exit()
	addr := rig.FreeAddr(t)
	rig.Muster(t, append([]string{"serve", "--http", addr}, monitored...)...)
	diagnose(t, server, `fail sync: "n0"`, "ok roles")

	for n := 0; rig.NewShell(t).Run("work", "add", "filler", "--body", strings.Repeat("x", 20<<10), "--server", s.URL,
		"--timeout", "1s").Code == 0; n++ {
		if n > 100 {
			t.Fatal("the store does not fill")
		}
	}
	diagnose(t, monitored, "warn storage", "fail ledger")
	awaitMetrics(t, addr, samples{"muster_ledger_available": 0})
}

func TestDoctorFindsJetStreamMissing(t *testing.T) {
	t.Parallel()
	for want, rest := range map[string]string{
		"fail jetstream: the server has no": "",
		"fail jetstream: account has no": fmt.Sprintf(
			"jetstream {store_dir: %q}\naccounts {A {users: [{user: u, password: p}]}}", t.TempDir()),
	} {
		addr, path := rig.FreeAddr(t), filepath.Join(t.TempDir(), "nats.conf")
		rig.Check(t, os.WriteFile(path, fmt.Appendf(nil, "listen: %q\n%s\n", addr, rest), 0o600))
		rig.Self(t, "nats", "MUSTER_TEST_NATS_CONFIG="+path)
		diagnose(t, []string{"--server", "nats://u:p@" + addr}, want)
	}
}

func TestDoctorFindsOneReplicaInACluster(t *testing.T) {
	rig.Long(t, "it starts servers and copies of the mesh")
	t.Parallel()
	c := rig.StartNATS(t, 2, "sync_interval: always")
	rig.Muster(t, "serve", "--server", c.URLs())
	diagnose(t, []string{"--server", c.URLs()}, "fail replicas: has 1 in a cluster")
}

func TestDoctorFindsAReplicaThatWasKilled(t *testing.T) {
	rig.Long(t, "it waits out an election and five seconds of silence")
	t.Parallel()
	c := rig.StartNATS(t, 3, "sync_interval: always")
	rig.Muster(t, "serve", "--server", c.URLs(), "--replicas", "3")
	servers := rig.Ready(t, rig.Connect(t, c.URLs())).Ledger.Servers
	follower := servers[len(servers)-1].Name
	c[follower[1]-'0'].Kill()
	diagnose(t, []string{"--server", c.URLs()}, fmt.Sprintf("fail replicas: %q is offline", follower))
}

// withVersion relays to a server, whose greeting it gives another version.
func withVersion(t *testing.T, url, version string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close() //nolint:errcheck // The doctor reports whatever goes wrong here.
		server, err := net.Dial("tcp", strings.TrimPrefix(url, "nats://"))
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(server, client)
			_ = server.Close()
		}()
		for lines := bufio.NewScanner(server); lines.Scan(); {
			fmt.Fprint(client,
				regexp.MustCompile(`^(INFO .*"version":")[^"]*`).ReplaceAllString(lines.Text(), "${1}"+version), "\r\n")
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return "nats://" + listener.Addr().String()
}
