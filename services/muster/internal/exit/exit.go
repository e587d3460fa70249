// Package exit gives errors their exit codes.
package exit

import (
	"errors"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/muster"
)

// Code is the exit code of the binary.
type Code int

// The codes that Muster itself gives.
const (
	OK      Code = 0
	Failed  Code = 1
	Usage   Code = 64
	NoMesh  Code = 69
	Held    Code = 75
	Stopped Code = 76
	Denied  Code = 77
)

// Error is a failure with a chosen code. With no Err, nothing is printed.
type Error struct {
	Code Code
	Err  error
}

func (e Error) Error() string {
	if e.Err == nil {
		return ""
	}
	return e.Err.Error()
}

func (e Error) Unwrap() error { return e.Err }

// For returns the code with which the binary exits after err.
func For(err error) Code {
	if chosen, ok := errors.AsType[Error](err); ok {
		return chosen.Code
	}
	switch {
	case err == nil:
		return OK
	case errors.Is(err, muster.ErrHeld), errors.Is(err, muster.ErrClaimed):
		return Held
	case errors.Is(err, muster.ErrFrozen), errors.Is(err, nats.ErrAuthorization),
		errors.Is(err, nats.ErrPermissionViolation):
		return Denied
	case errors.Is(err, muster.ErrUnavailable):
		return NoMesh
	case errors.Is(err, muster.ErrInvalid), errors.Is(err, muster.ErrTooLarge), errors.Is(err, muster.ErrNoSession),
		errors.Is(err, muster.ErrNoAttempt):
		return Usage
	}
	return Failed
}
