//go:build unix

package faults

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const syncAlways = "sync_interval: always"

// fleet is NATS servers and copies of `muster serve`, each a process.
type fleet struct {
	t       testing.TB
	servers rig.Cluster
	copies  []*rig.Process
	client  *muster.Client
	shipped *rig.Shipped // Nil if the servers let anyone in.
}

// as adds a user's name and password to those URLs, if the servers ask for one.
func (f *fleet) as(user, urls string) string {
	if f.shipped == nil {
		return urls
	}
	return f.shipped.Login(user, urls)
}

// newFleet starts one server, and no service.
func newFleet(t testing.TB) *fleet {
	t.Helper()
	return fleetOn(t, rig.StartNATS(t, 1, syncAlways))
}

func fleetOn(t testing.TB, servers rig.Cluster) *fleet {
	t.Helper()
	return &fleet{t: t, servers: servers, client: rig.Connect(t, servers.URLs())}
}

// serve starts one more copy, and does not wait for it.
func (f *fleet) serve(args ...string) *rig.Process {
	f.t.Helper()
	process := rig.Muster(f.t, append([]string{"serve", "--server", f.as("service", f.servers.URLs())}, args...)...)
	f.copies = append(f.copies, process)
	return process
}

// serveAllBut starts one process with every other service.
func (f *fleet) serveAllBut(absent wire.Service) *rig.Process {
	f.t.Helper()
	var names []string
	for _, service := range wire.Services() {
		if service != absent {
			names = append(names, string(service))
		}
	}
	return f.serve(names...)
}

// ready waits until every copy has read the ledger and seen every role served.
func (f *fleet) ready() wire.FleetStatus {
	f.t.Helper()
	for _, process := range f.copies {
		awaitOutput(f.t, process, "is up")
	}
	return rig.Ready(f.t, f.client)
}

// holder returns the process that serves a role, and its grant.
func (f *fleet) holder(service wire.Service) (*rig.Process, wire.Role) {
	f.t.Helper()
	role := rig.Ready(f.t, f.client).Roles[service].Role
	for _, process := range f.copies {
		if runs(process, role) {
			return process, role
		}
	}
	f.t.Fatalf("%s is held by %q, which is none of the test's processes", service, role.Instance)
	return nil, role
}

func runs(process *rig.Process, role wire.Role) bool {
	return strings.Contains(role.Instance, fmt.Sprintf("/%d/", process.PID()))
}

// awaitSuccessor waits until a role is served under a later fence.
func awaitSuccessor(t testing.TB, client *muster.Client, old wire.Role) (next wire.Role) {
	t.Helper()
	rig.Eventually(t, fmt.Sprint(old.Service, " has a new holder"), func() error {
		if next = rig.Ready(t, client).Roles[old.Service].Role; next.Fence <= old.Fence {
			return fmt.Errorf("%s holds it under fence %d", next.Instance, next.Fence)
		}
		return nil
	})
	return next
}

func awaitOutput(t testing.TB, process *rig.Process, text string) {
	t.Helper()
	rig.Eventually(t, fmt.Sprintf("%s says %q", process.Name, text), func() error {
		if !strings.Contains(process.Output(), text) {
			return fmt.Errorf("it said %q", process.Output())
		}
		return nil
	})
}

func stillRunning(t testing.TB, processes ...*rig.Process) {
	t.Helper()
	for _, process := range processes {
		select {
		case <-process.Exited():
			t.Errorf("%s has exited", process.Name)
		default:
		}
	}
}

// dial returns a bare connection, for speaking the protocol without the SDK's retries.
func dial(t testing.TB, urls string, options ...nats.Option) (conn *nats.Conn) {
	t.Helper()
	rig.Eventually(t, "NATS answers", func() (err error) {
		conn, err = nats.Connect(urls, append(link.Options("faults"), options...)...)
		return err
	})
	t.Cleanup(conn.Close)
	return conn
}

// ask sends the same request until it is answered or refused.
func ask[Reply any](t testing.TB, conn *nats.Conn, subject string, body []byte) (reply Reply, err error) {
	t.Helper()
	rig.Eventually(t, subject+" is answered", func() error {
		if reply, err = link.Ask[Reply](t.Context(), conn, subject, body, 2*time.Second); link.Final(err) {
			return nil
		}
		return err
	})
	return reply, err
}

// overhear collects what is published on a subject from now on.
func overhear(t testing.TB, conn *nats.Conn, subject string) *nats.Subscription {
	t.Helper()
	subscription, err := conn.SubscribeSync(subject)
	check(t, err)
	check(t, conn.Flush())
	return subscription
}

func encode[Request any](t testing.TB, request Request) []byte {
	t.Helper()
	body, err := wire.Marshal(request)
	check(t, err)
	return body
}

// await waits for a channel to close.
func await(t testing.TB, what string, done <-chan struct{}) {
	t.Helper()
	select {
	case <-done:
	case <-time.After(rig.Patience):
		t.Fatalf("gave up waiting until %s", what)
	}
}

// patient returns a context for one call that must succeed.
func patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	t.Cleanup(cancel)
	return ctx
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
