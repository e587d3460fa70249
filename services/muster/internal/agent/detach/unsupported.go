//go:build !linux && !darwin

package detach

import (
	"io"

	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/agent/detach/runs"
	"github.com/muster/muster/services/muster/internal/agent/session"
)

// Launch refuses on this system.
func Launch() (wire.Session, error) { return wire.Session{}, proc.Check() }

// Supervise refuses on this system.
func Supervise(session.Config, func(session.Supervisor) error) error { return proc.Check() }

// Attach refuses on this system.
func Attach(*runs.Run, Key) error { return proc.Check() }

// Host refuses on this system.
func Host([]string, string, []string) (*Hosted, error) { return nil, proc.Check() }

// HostTies returns none on this system.
func HostTies() Ties { return Ties{} }

// SuperviseReplica refuses on this system.
func SuperviseReplica(session.Config, int, io.Writer, func(session.Supervisor, *runs.Run) error) error {
	return proc.Check()
}
