//go:build !linux && !darwin

package detach

import (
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
