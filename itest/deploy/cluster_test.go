//go:build unix

package deploy

import (
	"errors"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestShippedConfigurationServesAFleetAndConfinesAnAgent(t *testing.T) {
	rig.Long(t, "it starts servers and copies of the mesh")
	t.Parallel()
	c, addrs := rig.StartShipped(t), []string{rig.FreeAddr(t), rig.FreeAddr(t)}
	var copies []*rig.Process
	for _, addr := range addrs {
		// The later --http and --nats-monitor are for this machine. The rest is the manifest's.
		args := slices.DeleteFunc(matches(t, `(?m)^ +- (serve|--\S+)$`, read(t, "deploy/kubernetes/muster.yaml")),
			func(arg string) bool {
				return strings.HasPrefix(arg, "--http=") || strings.HasPrefix(arg, "--nats-monitor=")
			})
		copies = append(copies,
			rig.Muster(t, append(args, "--server", c.As("service"), "--http", addr, "--nats-monitor", c.Monitors())...))
	}
	operator := rig.Connect(t, c.As("operator"))
	rig.Ready(t, operator)
	for _, s := range c.Cluster {
		for _, probe := range matches(t, `path: "?(/healthz[^",]*)`, read(t, "deploy/kubernetes/nats.yaml")) {
			rig.AwaitHTTP(t, s.Monitor+probe, http.StatusOK)
		}
	}
	for _, addr := range addrs {
		rig.AwaitHTTP(t, "http://"+addr+"/readyz", http.StatusOK)
	}

	worker := rig.Connect(t, c.As("worker"), nats.CustomInboxPrefix("_INBOX_default.worker"))
	session := open(t, worker, "worker")
	lease, err := session.Acquire(rig.Context(t), "deploy/prod")
	rig.Check(t, err)
	_, asAnother := worker.Open(rig.Context(t), muster.SessionConfig{Agent: "other"})
	_, asOperator := worker.Freeze(rig.Context(t), wire.FreezeRequest{Agent: "other"})
	_, asNobody := muster.Connect(rig.Context(t), muster.Config{Server: c.URLs()})
	for what, err := range map[string]error{
		"acting as another agent": asAnother, "freezing": asOperator, "connecting with no password": asNobody,
	} {
		if !errors.Is(err, muster.ErrDenied) {
			t.Errorf("%s gave %v, want a denial", what, err)
		}
	}
	rig.NewShell(t).OK("backup", filepath.Join(t.TempDir(), "fleet.backup"), "--server", c.As("operator"))

	asWorker := []string{"--server", c.As("worker"), "--inbox-prefix", "_INBOX_default.worker"}
	diagnose(t, asWorker,
		"ok permissions: can query, act as agent worker; cannot act as another agent, operate, read the streams, "+
			"run the services",
		"ok sync", "ok replicas: 3", "ok clock")
	diagnose(t, []string{"--server", c.As("viewer"), "--inbox-prefix", "_INBOX_default._viewer"},
		"ok permissions: can query; cannot act as any agent")
	diagnose(t, []string{"--server", c.As("operator"), "--nats-monitor", c.Monitors()},
		"ok permissions: can query, act as any agent, operate, read the streams; cannot run the services",
		`ok sync: server "n2"`, "ok storage")
	diagnose(t, []string{"--server", c.As("worker")}, "fail permissions: inbox prefix", "skip roles")
	diagnose(t, append(asWorker, "--fleet", "other"), `fail permissions: cannot query fleet "other"`)
	diagnose(t, []string{"--server", c.URLs()}, "fail connection: credentials")

	// An upgrade stops one copy and one server at a time.
	held := awaitMetrics(t, addrs[0], samples{
		"muster_ledger_replicas": 3, "muster_ledger_replicas_online": 3, "muster_leases": 1,
	})
	active := 1 - int(held["muster_role_held{role=leases,service=leases}"])
	awaitMetrics(t, addrs[1-active], samples{"muster_role_held{role=leases,service=leases}": 0})
	copies[active].Signal(syscall.SIGTERM)
	awaitMetrics(t, addrs[1-active], samples{
		"muster_role_held{role=leases,service=leases}": 1, "muster_role_held{role=presence,service=presence}": 1,
	})
	c.Cluster[0].Signal(syscall.SIGTERM)
	awaitMetrics(t, addrs[1-active], samples{"muster_ledger_replicas_online": 2, "muster_presence_listening": 1})
	diagnose(t, asWorker, `fail replicas: "n0" is offline`, "ok roles")
	if current, err := operator.CheckFence(rig.Context(t), "deploy/prod", lease.Fence()); !current ||
		lease.Context().Err() != nil {
		t.Errorf("the lease was lost: %v", err)
	}
	for _, p := range copies {
		if log := p.Output(); strings.Contains(log, c.Password("service")) || strings.Contains(log, "Violation") {
			t.Errorf("a copy logged its password, or was refused something:\n%s", log)
		}
	}
}

func TestShippedConfigurationHasNoDefaultPassword(t *testing.T) {
	t.Parallel()
	secrets := rig.NewSecrets(t)
	if again := rig.NewSecrets(t); slices.ContainsFunc(again, func(s string) bool {
		return slices.Contains(secrets, s)
	}) {
		t.Errorf("secrets.sh gave %q and then %q", secrets, again)
	}
	secrets = slices.DeleteFunc(secrets, func(s string) bool { return strings.HasPrefix(s, "MUSTER_CONSOLE_TOKEN=") })
	if users := matches(t, `password: (\S+)`, read(t, "deploy/nats/nats.conf")); len(users) != len(secrets) {
		t.Errorf("the passwords are %q, and secrets.sh made %d", users, len(secrets))
	}
	for i, secret := range secrets {
		name, _, _ := strings.Cut(secret, "=")
		server := rig.StartShippedWith(t, 1, slices.Concat(secrets[:i], secrets[i+1:])).Cluster[0]
		if server.Exit() == 0 || !strings.Contains(server.Output(), name) {
			t.Errorf("without %s, the server said: %s", name, server.Output())
		}
	}
}
