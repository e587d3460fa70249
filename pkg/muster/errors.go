package muster

import (
	"errors"

	"github.com/nats-io/nats.go"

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
	ErrFull          = wire.CodeFull
	ErrNotLive       = wire.CodeNotLive
	ErrCursorExpired = wire.CodeCursorExpired
	// ErrUnavailable means that the mesh gave no answer in time. A mutation may
	// or may not have been applied.
	ErrUnavailable = wire.CodeUnavailable
)

var (
	// ErrDenied means that the NATS server refused the credentials, or what was asked with them.
	// So does the mesh's refusal of an order for which an agent lacks the authority.
	// If the server revokes them, it is also why every context of the client ended.
	ErrDenied = nats.ErrPermissionViolation
	// ErrNoSession means that this process was not started inside a session.
	ErrNoSession = errors.New("not inside a session; start one with: muster run --agent NAME -- COMMAND")
	// ErrNoAttempt means that this process was not started for an item.
	ErrNoAttempt = errors.New(
		"not inside an attempt at an item; start a worker with: muster work serve --agent NAME -- COMMAND")
	// ErrTimedOut is why an attempt's context ended when its item's limit was reached.
	ErrTimedOut = errors.New("the attempt ran out of time")
	// ErrCapped means that a spend was counted, and has reached a cap or a hard budget. Any attempt is over.
	ErrCapped = errors.New("the spend has reached its cap")
	// ErrNotStarted is for an [Action] to wrap when it is certain that it did nothing.
	ErrNotStarted = errors.New("the action did not start")
	// ErrClosed is why a context ended when its attempt, session or client was ended by its owner.
	ErrClosed = errors.New("closed by its owner")
	// ErrRetired is why [Session.UntilRetired] ended when an operator asked the session to
	// stop, and why [Client.Open] refuses a successor to such a session.
	ErrRetired = errors.New("the session was retired")
	// ErrReleased is why a lease's context ended when it was released.
	ErrReleased = errors.New("the lease was released")
	// ErrRevoked is why a lease's context ended when the mesh said that it is no longer held.
	ErrRevoked = errors.New("the lease was revoked")
	// ErrLapsed is why a lease's or an attempt's context ended when no beat was answered in
	// time, or the session's lifetime was all but over.
	ErrLapsed = errors.New("trust in the lease lapsed")
)
