//go:build unix

package console

import (
	"fmt"
	"slices"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// routesWithStandbys send every request to the first copy while it lives, and then to the others in turn.
const routesWithStandbys = `
http:
  routers: {muster: {rule: 'Host("muster.localhost")', service: muster, tls: {}}}
  services:
    muster: {failover: {service: first, fallback: others}}
    first:
      loadBalancer:
        servers: [{url: "http://%s"}]
        healthCheck: {path: /healthz, interval: 2s, timeout: 1m}
    others: {loadBalancer: {servers: [{url: "http://%s"}, {url: "http://%s"}]}}
`

// watchForLies notes whatever the page draws that asks for the token, or that is wrong and does not say Stale.
const watchForLies = `
	window.lies = new Set();
	new MutationObserver(() => {
		const stale = document.querySelector('#state').textContent === 'Stale', text = document.body.innerText;
		const right = text.includes('1 live session') && text.includes('sent before');
		if (document.querySelector('[name=token]') || !stale && !right) lies.add(text);
	}).observe(document.body, {subtree: true, childList: true, characterData: true});`

func TestAnOpenPageOutlivesTheCopyThatServesItAndTheLedgersLeader(t *testing.T) {
	rig.Long(t, "it drives a browser, and needs Traefik")
	t.Parallel()
	proxy, ctx := newTLSProxy(t), t.Context()
	f := &fleet{Fleet: rig.StartNATS(t, 3, "").Fleet(t)}
	addrs := []string{rig.FreeAddr(t), rig.FreeAddr(t), rig.FreeAddr(t)}
	for _, addr := range addrs {
		f.Serve(append(proxy.consoleFlags(addr), "--replicas", "3")...)
		f.Ready() // The first thus takes every role.
	}
	proxy.start(fmt.Sprintf(routesWithStandbys, addrs[0], addrs[1], addrs[2]), "/")
	alice := f.agent("alice")
	rig.Must(f.Mail("").Send(ctx, wire.Draft{To: "alice", Text: "sent before"}))(t)

	b := browse(t, "https://"+proxy.host+"/#token="+token)
	b.state("Live")
	b.goTo("#/agent/alice?write=1")
	b.sees("1 live session", "sent before")
	b.until("document.activeElement.name === 'text'")
	b.press("begun before,")
	b.run(watchForLies)

	f.Servers.AwaitReplicas(t)
	leader := ledgersLeader(f.Fleet)
	if holder, _ := f.Serving(wire.ServiceLeases); holder != f.Copies[0] {
		t.Fatal("the copy that serves the page does not hold the roles")
	}
	f.Copies[0].Kill()
	leader.Kill()
	b.state("Stale")
	b.press(" sent during")
	b.activate("Send")
	rig.Until(t, "the message is sent", func() bool {
		if valueOf[bool](b, "document.body.innerText.includes('No answer came')") {
			b.activate("Send")
		}
		return valueOf[bool](b, "document.querySelector('textarea').value === ''")
	})

	f.Ready()
	rig.Check(t, alice.SetStatus(ctx, wire.StatusWorking, "news from after"))
	b.sees("news from after")
	b.state("Live")
	var sent []string
	for _, message := range rig.Must(f.Mail("").List(ctx, wire.MessagesQuery{To: "alice"}))(t).Messages {
		sent = append(sent, message.Text)
	}
	rig.Same(t, "alice's mail", sent, []string{"sent before", "begun before, sent during"})
	rig.Same(t, "what the page should not have drawn", valueOf[[]string](b, "[...lies]"), []string{})
}

func ledgersLeader(f *rig.Fleet) *rig.Server {
	replicas := f.Ready().Ledger.Servers
	leader := replicas[slices.IndexFunc(replicas, func(s wire.ServerStatus) bool { return s.Leader })]
	return f.Servers[slices.IndexFunc(f.Servers, func(s *rig.Server) bool { return s.Name == leader.Name })]
}
