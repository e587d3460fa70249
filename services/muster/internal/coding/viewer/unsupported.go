//go:build !linux && !darwin

package viewer

import (
	"context"

	"github.com/muster/muster/pkg/proc"
)

// Run returns the error of [proc.Check].
func Run(context.Context, []string, bool) error { return proc.Check() }
