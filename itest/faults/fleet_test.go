//go:build unix

package faults

import (
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

const syncAlways = "sync_interval: always"

// newFleet starts one server, and no service.
func newFleet(t testing.TB) *rig.Fleet {
	t.Helper()
	return rig.StartNATS(t, 1, syncAlways).Fleet(t)
}

// serveAllBut starts one process with every other service.
func serveAllBut(f *rig.Fleet, absent wire.Service) *rig.Process {
	f.T.Helper()
	var names []string
	for _, service := range wire.Services() {
		if service != absent {
			names = append(names, string(service))
		}
	}
	return f.Serve(names...)
}

// awaitSuccessor waits until a role is served under a later fence.
func awaitSuccessor(t testing.TB, client *muster.Client, old wire.Role) (next wire.Role) {
	t.Helper()
	rig.Eventually(t, fmt.Sprint(old.Service, " has a new holder"), func() error {
		next = rig.Ready(t, client).Roles[old.Service].Role
		if next.Fence <= old.Fence {
			return fmt.Errorf("%s holds it under fence %d", next.Instance, next.Fence)
		}
		return nil
	})
	return next
}

// ask sends the same request until it is answered or refused. A try is short, since its server may be cut off.
func ask[Reply any](t testing.TB, conn *nats.Conn, subject string, body []byte) (Reply, error) {
	t.Helper()
	return rig.Resend[Reply](t, conn, subject, body, 2*time.Second)
}
