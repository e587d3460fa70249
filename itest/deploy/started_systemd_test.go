//go:build linux

package deploy

import (
	"strings"

	"github.com/muster/muster/itest/rig"
)

func followOneMachine(s *site) {
	t := s.t
	s.run(block(t, "One machine", "useradd"))
	s.run(untilOK("4280/readyz"))
	s.await(block(t, "One machine", "creds issue"), "ok +roles")
	s.run("export NATS_CREDS=operator.creds\n" + block(t, "Backups", "muster backup"))

	restart, doctor := splitAt(t, block(t, "One machine", "certificate.sh"), "muster doctor")
	s.run(restart)
	s.await(doctor, "ok +roles")
	s.run("tar -c muster operator.creds -C deploy/certs ca.crt | ssh elsewhere 'tar -x'")
	remote := on("elsewhere", "./muster doctor --server workstation --creds operator.creds --tls-ca ca.crt")
	s.await(remote, "ok +connection")

	s.run(`cat > muster.toml <<'END'
name = "test"
[agent.alice]
command = ["sh", "-c", "touch ~/made && ! ls /var/lib/muster && echo confined as $(id -un); sleep 1000"]
END
		install -m 644 deploy/certs/ca.crt /etc/muster
		echo NATS_CA=/etc/muster/ca.crt > /etc/muster/host.env`)
	s.run(block(t, "Hosts", "useradd"))
	logs := quoted(t, "sudo -Hu muster-host muster logs alice/0 --creds /etc/muster/alice.creds") +
		" --tls-ca /etc/muster/ca.crt"
	s.await(logs, "confined as muster-host")
	s.run("sed -i s/confined/reloaded/ /etc/muster/muster.toml; systemctl reload muster-host")
	s.await(logs, "reloaded as muster-host")
	rig.Same(t, "what everyone can read", s.run("find /etc/muster -type f -perm -o=r"), "/etc/muster/ca.crt\n")

	s.run(quoted(t, "sudo systemctl restart muster"))
	s.await(doctor, "ok +roles")
}

var machines = []string{"n0", "n1", "n2"}

func startThreeMachines(s *site, secure bool) cluster {
	t := s.t
	s.run(block(t, "Three machines", "environment.sh"))
	install := block(t, "Three machines", "enable --now")
	files, _ := splitAt(t, install, "systemctl")
	if secure {
		once, onEach := splitAt(t, block(t, "TLS", "# Three machines"), "sudo")
		s.run(once)
		s.export("NATS_CA=/root/deploy/certs/ca.crt")
		install = onEach + install
	}
	var send, upgrade, upgradeCopies, reload string
	for _, name := range machines {
		send += copyTo(name)
		upgrade += on(name, files+quoted(t, "sudo systemctl restart muster-nats")+"\n"+untilOK("8222/healthz")) + "\n"
		upgradeCopies += on(name, "sudo systemctl restart muster-serve\n"+untilOK("4280/readyz")) + "\n"
		reload += on(name, files+"sudo systemctl reload muster-nats") + "\n"
	}
	s.run(send)
	s.run(on("n0", `sed -i "/^MUSTER_FLAGS=/s/$/ `+quoted(t, "--http :4280 --console-host n0")+`/" deploy/serve.env`))
	for _, name := range machines {
		s.run(on(name, install))
	}
	doctor := block(t, "Three machines", "muster doctor")
	return cluster{
		site: s, secrets: "deploy/nats.env", servers: strings.NewReplacer(), urls: []string{"http://n0:4280"},
		doctor: doctor, upgrade: send + upgrade + upgradeCopies, reload: send + reload,
	}
}

func followMoveToACluster(s *site) {
	t := s.t
	s.run("muster up --data DIR > up.log 2>&1 &\n" + untilOK("4280/readyz") + `
		muster work add 'from one machine'
		kill $!; wait $!
		` + quoted(t, "muster backup FILE --data DIR"))
	s.run(block(t, "Three machines", "environment.sh"))
	servers, copies := splitAt(t, block(t, "Three machines", "enable --now"), "--now muster-serve")
	for _, name := range machines {
		s.run(copyTo(name))
	}
	for _, name := range machines {
		s.run(on(name, servers))
	}
	for _, name := range machines {
		s.run(on(name, untilOK("8222/healthz")))
	}
	s.run(". deploy/serve.env; export NATS_URL\n" + quoted(t, "muster restore FILE --replicas 3"))
	s.run(on("n0", copies))
	c := cluster{site: s, doctor: block(t, "Three machines", "muster doctor")}
	c.awaitDoctor()
	rig.Says(t, s.run(c.muster("muster work ls")), "from one machine")
}

func copyTo(machine string) string {
	return "tar -c muster deploy -C .tools nats-server | " + on(machine, "tar -x") + "\n"
}

// untilOK returns a command that waits for a path on one of this machine's ports.
func untilOK(portAndPath string) string {
	return "curl -fs --retry 60 --retry-delay 1 --retry-all-errors http://127.0.0.1:" + portAndPath
}
