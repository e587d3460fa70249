//go:build !linux && !darwin

package detached

import (
	"context"

	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/runner"
	"github.com/muster/muster/services/muster/internal/runs"
)

// Launch refuses on this system.
func Launch() (wire.Session, error) { return wire.Session{}, proc.Check() }

// Supervise refuses on this system.
func Supervise(context.Context, runner.Config) error { return proc.Check() }

// Attach refuses on this system.
func Attach(*runs.Run, Key) error { return proc.Check() }
