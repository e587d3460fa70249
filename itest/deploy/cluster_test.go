//go:build unix

package deploy

import (
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/internal/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// shipped is three servers that run deploy/nats/nats.conf where it lies.
type shipped struct {
	rig.Cluster
	secrets []string
}

func newSecrets(t *testing.T) []string {
	t.Helper()
	out, err := exec.Command(root + "/deploy/nats/secrets.sh").Output()
	check(t, err)
	return strings.Fields(string(out))
}

// variables returns what a server needs besides its secrets.
func variables(t *testing.T, name string, s *rig.Server, route string, routes []string) []string {
	return []string{
		"MUSTER_TEST_NATS_CONFIG=" + root + "/deploy/nats/nats.conf", "NATS_NAME=" + name, "NATS_STORE=" + t.TempDir(), "NATS_MAX_STORE=1GB",
		"NATS_LISTEN=" + strings.TrimPrefix(s.URL, "nats://"), "NATS_MONITOR_LISTEN=" + strings.TrimPrefix(s.Monitor, "http://"),
		"NATS_CLUSTER_LISTEN=" + route, `NATS_ROUTES=["` + strings.Join(routes, `", "`) + `"]`,
	}
}

func freeServer(t *testing.T) *rig.Server {
	return &rig.Server{URL: "nats://" + rig.FreeAddr(t), Monitor: "http://" + rig.FreeAddr(t)}
}

func startShipped(t *testing.T) *shipped {
	c := &shipped{secrets: newSecrets(t)}
	listens := []string{rig.FreeAddr(t), rig.FreeAddr(t), rig.FreeAddr(t)}
	var routes []string
	for _, listen := range listens {
		routes = append(routes, "nats://route:"+c.password("route")+"@"+listen)
	}
	for i, listen := range listens {
		name, s := fmt.Sprint("n", i), freeServer(t)
		s.Process = rig.Self(t, name, slices.Concat(c.secrets, variables(t, name, s, listen, routes))...)
		c.Cluster = append(c.Cluster, s)
	}
	return c
}

func (c *shipped) password(user string) string {
	prefix := "NATS_" + strings.ToUpper(user) + "_PASSWORD="
	return strings.TrimPrefix(c.secrets[slices.IndexFunc(c.secrets, func(s string) bool { return strings.HasPrefix(s, prefix) })], prefix)
}

func (c *shipped) as(user string) string {
	return strings.ReplaceAll(c.URLs(), "nats://", "nats://"+user+":"+c.password(user)+"@")
}

func TestShippedConfigurationServesAFleetAndConfinesAnAgent(t *testing.T) {
	t.Parallel()
	c, addrs := startShipped(t), []string{rig.FreeAddr(t), rig.FreeAddr(t)}
	var copies []*rig.Process
	for _, addr := range addrs {
		// The later --http and --nats-monitor are for this machine. The rest is the manifest's.
		args := slices.DeleteFunc(matches(t, `(?m)^ +- (serve|--\S+)$`, read(t, "deploy/kubernetes/muster.yaml")),
			func(arg string) bool {
				return strings.HasPrefix(arg, "--http=") || strings.HasPrefix(arg, "--nats-monitor=")
			})
		copies = append(copies, rig.Muster(t, append(args, "--server", c.as("service"), "--http", addr, "--nats-monitor", c.Monitors())...))
	}
	operator := rig.Connect(t, c.as("operator"))
	rig.Ready(t, operator)
	for _, s := range c.Cluster {
		for _, probe := range matches(t, `path: "?(/healthz[^",]*)`, read(t, "deploy/kubernetes/nats.yaml")) {
			awaitCode(t, s.Monitor+probe, http.StatusOK)
		}
	}
	for _, addr := range addrs {
		awaitCode(t, "http://"+addr+"/readyz", http.StatusOK)
	}

	worker := rig.Connect(t, c.as("worker"), nats.CustomInboxPrefix("_INBOX_default.worker"))
	session := open(t, worker, "worker")
	lease, err := session.Acquire(patient(t), "deploy/prod")
	check(t, err)
	_, asAnother := worker.Open(patient(t), muster.SessionConfig{Agent: "other"})
	_, asOperator := worker.Freeze(patient(t), wire.FreezeRequest{Agent: "other"})
	_, asNobody := muster.Connect(patient(t), muster.Config{Server: c.URLs()})
	for what, err := range map[string]error{"acting as another agent": asAnother, "freezing": asOperator, "connecting with no password": asNobody} {
		if !errors.Is(err, muster.ErrDenied) {
			t.Errorf("%s gave %v, want a denial", what, err)
		}
	}
	succeed(t, "backup", filepath.Join(t.TempDir(), "fleet.backup"), "--server", c.as("operator"))

	asWorker := []string{"--server", c.as("worker"), "--inbox-prefix", "_INBOX_default.worker"}
	diagnose(t, asWorker, "ok permissions: can query, act as agent worker; cannot act as another agent, operate, read the streams, run the services",
		"ok sync", "ok replicas: 3", "ok clock")
	diagnose(t, []string{"--server", c.as("viewer"), "--inbox-prefix", "_INBOX_default._viewer"}, "ok permissions: can query; cannot act as any agent")
	diagnose(t, []string{"--server", c.as("operator"), "--nats-monitor", c.Monitors()},
		"ok permissions: can query, act as any agent, operate, read the streams; cannot run the services", `ok sync: server "n2"`, "ok storage")
	diagnose(t, []string{"--server", c.as("worker")}, "fail permissions: inbox prefix", "skip roles")
	diagnose(t, append(asWorker, "--fleet", "other"), `fail permissions: cannot query fleet "other"`)
	diagnose(t, []string{"--server", c.URLs()}, "fail connection: credentials")

	// An upgrade stops one copy and one server at a time.
	held := awaitMetrics(t, addrs[0], samples{"muster_ledger_replicas": 3, "muster_ledger_replicas_online": 3, "muster_leases": 1})
	active := 1 - int(held["muster_role_held{service=leases}"])
	awaitMetrics(t, addrs[1-active], samples{"muster_role_held{service=leases}": 0})
	copies[active].Signal(syscall.SIGTERM)
	awaitMetrics(t, addrs[1-active], samples{"muster_role_held{service=leases}": 1, "muster_role_held{service=presence}": 1})
	c.Cluster[0].Signal(syscall.SIGTERM)
	awaitMetrics(t, addrs[1-active], samples{"muster_ledger_replicas_online": 2, "muster_presence_listening": 1})
	diagnose(t, asWorker, `fail replicas: "n0" is offline`, "ok roles")
	if current, err := operator.CheckFence(patient(t), "deploy/prod", lease.Fence()); !current || lease.Context().Err() != nil {
		t.Errorf("the lease was lost: %v", err)
	}
	for _, p := range copies {
		if log := p.Output(); strings.Contains(log, c.password("service")) || strings.Contains(log, "Violation") {
			t.Errorf("a copy logged its password, or was refused something:\n%s", log)
		}
	}
}

func TestShippedConfigurationHasNoDefaultPassword(t *testing.T) {
	t.Parallel()
	secrets := newSecrets(t)
	if again := newSecrets(t); slices.ContainsFunc(again, func(s string) bool { return slices.Contains(secrets, s) }) {
		t.Errorf("secrets.sh gave %q and then %q", secrets, again)
	}
	if users := matches(t, `password: (\S+)`, read(t, "deploy/nats/nats.conf")); len(users) != len(secrets) {
		t.Errorf("the passwords are %q, and secrets.sh made %d", users, len(secrets))
	}
	for i, secret := range secrets {
		name, _, _ := strings.Cut(secret, "=")
		route := rig.FreeAddr(t)
		server := rig.Self(t, "a server without "+name, slices.Concat(secrets[:i], secrets[i+1:], variables(t, "n0", freeServer(t), route, []string{"nats://" + route}))...)
		if server.Exit() == 0 || !strings.Contains(server.Output(), name) {
			t.Errorf("without %s, the server said: %s", name, server.Output())
		}
	}
}
