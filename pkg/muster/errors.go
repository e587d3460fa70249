package muster

import (
	"errors"

	"github.com/muster/muster/pkg/wire"
)

// Refusals, for use with [errors.Is]. For the holder of a lease or the reason for
// an ending, use [errors.As] with a [*wire.Error].
const (
	ErrInvalid       = wire.CodeInvalid
	ErrTooLarge      = wire.CodeTooLarge
	ErrNotFound      = wire.CodeNotFound
	ErrFrozen        = wire.CodeFrozen
	ErrHeld          = wire.CodeHeld
	ErrClaimed       = wire.CodeClaimed
	ErrStaleFence    = wire.CodeStaleFence
	ErrConflict      = wire.CodeConflict
	ErrNotLive       = wire.CodeNotLive
	ErrCursorExpired = wire.CodeCursorExpired
	// ErrUnavailable means that the mesh gave no answer in time. A mutation may
	// or may not have been applied.
	ErrUnavailable = wire.CodeUnavailable
)

var (
	// ErrNoSession means that this process was not started inside a session.
	ErrNoSession = errors.New("not inside a session; start one with: muster run --agent NAME -- COMMAND")
	// ErrClosed is why a context ended when its session or client was closed.
	ErrClosed = errors.New("closed by its owner")
	// ErrReleased is why a lease's context ended when it was released.
	ErrReleased = errors.New("the lease was released")
	// ErrRevoked is why a lease's context ended when the mesh said that it is no longer held.
	ErrRevoked = errors.New("the lease was revoked")
	// ErrLapsed is why a lease's context ended when no beat was answered in
	// time, or the session's lifetime was all but over.
	ErrLapsed = errors.New("trust in the lease lapsed")
)
