//go:build linux

package deploy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
)

func startKubernetes(s *site, secure bool) cluster {
	t := s.t
	if secure {
		s.run(block(t, "TLS", "# Kubernetes"))
		s.export("NATS_CA=/root/deploy/kubernetes/tls/certs/ca.crt")
	}
	start, doctor := splitAt(t, block(t, "Kubernetes", "kubectl"), "muster doctor")
	s.run(start + "kubectl -n muster rollout status statefulset/nats")
	const timedOut = 28
	outsider := s.try("curl --max-time 1 http://nats-0.nats.muster:8222/varz")
	rig.Same(t, "curl's exit code from another namespace, on the port with no password", outsider.Code, timedOut)

	_, recreate := splitAt(t, start, "create secret")
	rig.Says(t, recreate, quoted(t, "kubectl apply -k deploy/kubernetes"))
	var servers []string
	for i := range 3 {
		servers = append(servers, fmt.Sprintf("@n%d:", i), fmt.Sprintf("@nats-%d.nats.muster:", i))
	}
	return cluster{
		site: s, secrets: "deploy/.env", servers: strings.NewReplacer(servers...),
		urls: []string{
			quoted(t, "http://muster-api.muster:4280"), "http://muster-api:4280",
			"http://muster-api.muster.svc:4280", "http://muster-api.muster.svc.cluster.local:4280",
		},
		doctor: doctor, upgrade: "kubectl -n muster delete secret muster\n" + recreate,
	}
}

const composeUpgrade = "(set -e; for s in n0 n1 n2 muster0 muster1; do " +
	"docker compose up --build --wait --force-recreate $s; done)"

// A site's scripts stop at any failure, which a terminal does not.
func TestComposeUpgradeLeavesTheRestRunningIfAServerFails(t *testing.T) {
	t.Parallel()
	const failingDocker = `PATH=; docker() { echo "${!#}"; return 1; }; `
	upgrade := rig.NewShell(t).Program("bash").Exits(1, "-c", failingDocker+quoted(t, composeUpgrade))
	rig.Same(t, "what it replaced", upgrade.Stdout, "n0\n")
}

func startCompose(s *site, secure bool) cluster {
	t := s.t
	if secure {
		s.run(block(t, "TLS", "# Compose"))
		s.export("NATS_CA=/root/deploy/certs/ca.crt")
	}
	// A clone is a person's, so a container's root, which has no capabilities, reads only what everyone may.
	const disown = "chown -R 1000:1000 /root/deploy\n"
	start, doctor := splitAt(t, block(t, "Compose", "docker"), "muster doctor")
	s.run(disown + start)
	return cluster{
		site: s, secrets: "deploy/.env",
		servers: strings.NewReplacer(
			"n0:4222", "127.0.0.1:4222", "n1:4222", "127.0.0.1:4223", "n2:4222", "127.0.0.1:4224"),
		urls: []string{
			"http://127.0.0.1:4280", "http://127.0.0.1:4281", "http://muster0:4280", "http://muster1:4280",
		},
		doctor:  "cd deploy\n" + doctor,
		upgrade: disown + "cd deploy\n" + quoted(t, composeUpgrade),
	}
}
