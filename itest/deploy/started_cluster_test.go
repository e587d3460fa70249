//go:build linux

package deploy

import (
	"fmt"
	"strings"

	"github.com/muster/muster/itest/rig"
)

// cluster is three servers and their copies, however they were deployed.
type cluster struct {
	*site
	// secrets is the file that secrets.sh wrote.
	secrets string
	// servers turns the manual's n0, n1 and n2 into the servers' addresses.
	servers *strings.Replacer
	// urls are those of HTTP.
	urls []string
	// doctor and upgrade are scripts, from the manual.
	doctor, upgrade string
	// reload is one that has the servers read nats.conf again, if they can.
	reload string
}

// awaitDoctor waits until no check fails, the main ones give no warning, and there are those findings too.
func (c cluster) awaitDoctor(more ...string) {
	c.t.Helper()
	c.await(c.doctor, append(more, "ok +permissions", "ok +roles", "ok +ledger", "ok +sync", "ok +replicas +3,")...)
}

// muster returns a script that runs a command where the doctor is run.
func (c cluster) muster(command string) string {
	return strings.Replace(c.doctor, "muster doctor", command, 1)
}

// agentScript returns the manual's first agent, under any name.
func (c cluster) agentScript(name string) string {
	script := c.servers.Replace(block(c.t, "Users", "muster run"))
	return ". " + c.secrets + "\n" +
		strings.NewReplacer("worker", name, "WORKER", strings.ToUpper(name)).Replace(script)
}

func (c cluster) checkFirstAgent() {
	c.run(c.agentScript("worker"))
	rig.Says(c.t, c.run(c.muster("muster history worker")), "signed")
}

func (c cluster) checkUntrustingClient() {
	r := c.try("unset NATS_CA\n" + c.agentScript("worker"))
	rig.Says(c.t, r.Stderr, "certificate")
}

func (c cluster) checkHTTP() {
	token := strings.TrimSpace(c.run(c.muster(quoted(c.t, "muster creds issue --http --agent alice"))))
	for _, url := range c.urls {
		for _, call := range []struct{ path, token, host, status string }{
			{"agent/alice/session/open", token, "", "200"},
			{"query/status", "$MUSTER_CONSOLE_TOKEN", "", "200"},
			{"agent/bob/session/open", token, "", "403"},
			{"query/status", token, "other.example.com", "403"},
			{"query/status", "", "", "401"},
			{"agent/alice/session/open", "", "", "401"},
		} {
			curl := `curl -sS -w '\nstatus %{http_code}' --json {} ` + url + "/v1/" + call.path
			if call.token != "" {
				curl += ` -H "Authorization: Bearer ` + call.token + `"`
			}
			if call.host != "" {
				curl += " -H 'Host: " + call.host + "'"
			}
			// A copy honours a token once it has read of it in the ledger.
			c.await(". "+c.secrets+"\n"+curl, "status "+call.status)
		}
	}
}

// checkUpgradeThatAddsAnAgent takes the manual's four steps, with the strictest umask, and loses nothing by them.
func (c cluster) checkUpgradeThatAddsAnAgent() {
	c.run(c.muster("muster work add 'from before'"))
	c.run(fmt.Sprintf(`umask 077; cd deploy/nats
		%s
		chmod a+r agent-alice.conf
		sed -i 's/agent-worker.conf/&, agent-alice.conf/' kustomization.yaml
		sed -i '/user: worker,/{p; s/worker/alice/g; s/WORKER/ALICE/}' nats.conf
		./secrets.sh | grep ALICE >> ../../%s`,
		quoted(c.t, "muster creds permissions --agent alice > agent-alice.conf"), c.secrets))
	c.run(c.upgrade)
	c.awaitDoctor()
	c.run(c.agentScript("alice"))
	c.checkFirstAgent()
	rig.Says(c.t, c.run(c.muster("muster work ls")), "from before")
}

func (c cluster) checkReloadThatRevokesHer() {
	c.run("sed -i '/user: alice,/d' deploy/nats/nats.conf\n" + c.reload)
	const denied = "^77\n"
	c.await("("+c.agentScript("alice")+") || echo $?", denied)
	c.checkFirstAgent()
}
