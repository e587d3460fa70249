package rig

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/wire"
)

// Fleet returns the default fleet on these servers. It has no services until [Fleet.Serve].
func (c Cluster) Fleet(t testing.TB) *Fleet {
	t.Helper()
	f := Join(t, c.URLs(), wire.DefaultFleet)
	f.Servers = c
	return f
}

// Fleet is [Cluster.Fleet] with the shipped users: the test is "operator", and each copy is "service".
func (c *Shipped) Fleet(t testing.TB) *Fleet {
	t.Helper()
	f := Join(t, c.As("operator"), wire.DefaultFleet)
	f.Servers, f.shipped = c.Cluster, c
	return f
}

// Login adds a user's name and password to those URLs, if the servers ask for one.
func (f *Fleet) Login(user, urls string) string {
	if f.shipped == nil {
		return urls
	}
	return f.shipped.Login(user, urls)
}

// Serve starts one more copy of `muster serve`, and does not wait for it.
func (f *Fleet) Serve(args ...string) *Process {
	f.T.Helper()
	process := NewShell(f.T).Joined().Args("serve", "--server", f.Login("service", f.Servers.URLs())).Start(args...)
	f.Copies = append(f.Copies, process)
	return process
}

// Ready waits until every copy has read the ledger, and every role is served.
func (f *Fleet) Ready() wire.FleetStatus {
	f.T.Helper()
	for _, process := range f.Copies {
		process.Await("is up")
	}
	return Ready(f.T, f.Client)
}

// Serving returns the copy that serves a role, and its grant.
func (f *Fleet) Serving(service wire.Service) (*Process, wire.Role) {
	f.T.Helper()
	role := Ready(f.T, f.Client).Roles[service].Role
	for _, process := range f.Copies {
		if process.Holds(role) {
			return process, role
		}
	}
	f.T.Fatalf("%s is held by %q, which is none of the test's processes", service, role.Instance)
	return nil, role
}

// Holds reports whether the role was granted to the latest run.
func (p *Process) Holds(role wire.Role) bool {
	return strings.Contains(role.Instance, fmt.Sprintf("/%d/", p.PID()))
}
