package rig

import (
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig/proxy"
)

// newCluster lays out servers whose routes all pass through relays, and starts none.
func newCluster(t testing.TB, count int) Cluster {
	t.Helper()
	cluster := make(Cluster, count)
	for i := range cluster {
		cluster[i] = &Server{
			URL: "nats://" + FreeAddr(t), Monitor: "http://" + FreeAddr(t), Store: t.TempDir(),
			route: FreeAddr(t), relays: make([]*proxy.Proxy, count),
		}
	}
	for _, from := range cluster {
		for i, to := range cluster {
			if to != from {
				from.relays[i] = proxy.Start(t, to.route)
			}
		}
	}
	return cluster
}

// routeList returns the server's routes as its configuration has them, each with a prefix such as "user:password@".
func (s *Server) routeList(prefix string) string {
	var routes []string
	for _, relay := range s.relays {
		address := s.route
		if relay != nil {
			address = relay.Addr()
		}
		routes = append(routes, `"nats://`+prefix+address+`"`)
	}
	return "[" + strings.Join(routes, ", ") + "]"
}

// Cut keeps what one server sends from reaching another, until [Cluster.Heal]. Clients still reach both.
func (c Cluster) Cut(from, to int) {
	c[from].relays[to].HoldSent()
	c[to].relays[from].HoldReplies()
}

// Deafen lets a server send to the others, but not receive from them.
func (c Cluster) Deafen(server int) {
	for other := range c {
		if other != server {
			c.Cut(other, server)
		}
	}
}

// Mute lets a server receive from the others, but not send to them.
func (c Cluster) Mute(server int) {
	for other := range c {
		if other != server {
			c.Cut(server, other)
		}
	}
}

// Isolate cuts a server off from the others, both ways.
func (c Cluster) Isolate(server int) {
	c.Deafen(server)
	c.Mute(server)
}

// Heal undoes every cut. What was kept back arrives late.
func (c Cluster) Heal() {
	for _, s := range c {
		for _, relay := range s.relays {
			if relay != nil {
				relay.Heal()
			}
		}
	}
}
