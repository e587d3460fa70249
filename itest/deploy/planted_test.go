//go:build linux

package deploy

import (
	"testing"

	"github.com/muster/muster/itest/rig"
)

// checkPlantedFaults shows that the stand-ins hold a process to the modes of files, and pass over no setting.
func checkPlantedFaults(t *testing.T, tools string) {
	const untilItExits = "for _ in $(seq 600); do systemctl is-active muster-nats; sleep 0.1; done"
	certificate, installCertificate := splitAt(t, block(t, "TLS", "# Three machines"), "sudo")
	units := block(t, "Three machines", "environment.sh") + "cp .tools/nats-server .\n" +
		certificate + installCertificate + block(t, "Three machines", "enable --now") + untilItExits
	compose := block(t, "Compose", "docker")
	kubernetes, _ := splitAt(t, block(t, "TLS", "# Kubernetes")+block(t, "Kubernetes", "kubectl"), "rollout")
	kubernetes += "kubectl -n muster rollout status statefulset/nats"
	for name, c := range map[string]struct{ script, complaint string }{
		"an unknown setting of a unit": {
			"sed -i '/^UMask/a RootDirectory=/srv' deploy/systemd/muster-nats.service\n" + units,
			"RootDirectory is not understood",
		},
		"an unknown setting of Compose": {
			"sed -i 's/^  read_only: true/&\\n  init: true/' deploy/compose.yaml\n" + compose, "field init not found",
		},
		"an unknown setting of a pod": {
			"sed -i 's/^      enableServiceLinks.*/&\\n      hostNetwork: true/' deploy/kubernetes/nats.yaml\n" +
				kubernetes, "field hostNetwork not found",
		},
		"root's key, for a dynamic user": {
			"sed -i 's|/run/credentials/%n/tls.key|/etc/muster/certs/tls.key|' deploy/systemd/tls/*/tls.conf\n" + units,
			"tls.key: permission denied",
		},
		"a person's key, for Compose": {
			block(t, "TLS", "# Compose") + "chmod 600 deploy/certs/tls.key; chown -R 1000 deploy\n" + compose,
			"tls.key: permission denied",
		},
		"root's secret, for a pod with no fsGroup": {
			"sed -i /fsGroup/d deploy/kubernetes/nats.yaml\n" + kubernetes, "/etc/certs/tls.crt: permission denied",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, tools)
			started := s.try(c.script)
			if started.Code == 0 {
				t.Fatalf("it started: %+v", started)
			}
			rig.Says(t, started.Stderr, c.complaint)
		})
	}
}
