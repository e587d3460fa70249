//go:build unix

package chaos_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
)

// relays are one client's or copy's proxies, one for each server that it knows.
type relays []*proxy.Proxy

func startRelays(t *testing.T, servers rig.Cluster) (started relays) {
	for _, server := range servers {
		started = append(started, proxy.Start(t, server.URL))
	}
	return started
}

func (rs relays) urls() string {
	var urls []string
	for _, p := range rs {
		urls = append(urls, p.URL())
	}
	return strings.Join(urls, ",")
}

// harm cuts or deafens them all, until heal.
func (rs relays) harm(harm check.Harm) {
	for _, p := range rs {
		if harm == check.Cut {
			p.Cut()
		} else {
			p.DropReplies()
		}
	}
}

func (rs relays) heal() {
	for _, p := range rs {
		p.Heal()
	}
}

func (r *run) harmClients(clients []*client, steps []step) {
	for _, s := range steps {
		r.sleep(s.calm)
		victim := clients[s.pick%len(clients)]
		if s.harm == check.LoseReply {
			victim.loss.Store(&s)
			r.sleep(s.hold)
		} else {
			victim.suffer(s.harm, func() { r.sleep(s.hold) })
		}
	}
}

// suffer harms a client's connections until wait returns.
func (c *client) suffer(harm check.Harm, wait func()) {
	c.proxies.harm(harm)
	defer c.proxies.heal()
	c.during(check.Fault{Harm: harm, Target: check.OneClient, Victim: string(c.agent)}, wait)
}

// disconnect harms a copy's connections. One that is deafened loses the replies to its own commits.
func (r *run) disconnect(s step, process *rig.Process) {
	r.relays[process].harm(s.harm)
	defer r.relays[process].heal()
	r.during(s.fault(fmt.Sprint("process ", process.PID())), func() { r.sleep(s.hold) })
}
