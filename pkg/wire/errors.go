package wire

import (
	"errors"
	"fmt"
)

// Code is the kind of a refusal. It is an error, so that errors.Is(err, CodeHeld)
// matches any [Error] with that code.
//
//schema:is enum
type Code string

// The codes.
const (
	CodeInvalid       Code = "invalid"
	CodeFrozen        Code = "frozen"
	CodeNotFound      Code = "not_found"
	CodeHeld          Code = "held"
	CodeClaimed       Code = "claimed"
	CodeStaleFence    Code = "stale_fence"
	CodeConflict      Code = "conflict"
	CodeNotLive       Code = "not_live"
	CodeCursorExpired Code = "cursor_expired"
	CodeTooLarge      Code = "too_large"
	CodeFull          Code = "full"        // A limit on how many there may be. Asking again does not help until there are fewer.
	CodeOverloaded    Code = "overloaded"  // The request was not applied.
	CodeUnavailable   Code = "unavailable" // The outcome is unknown; retry with the same request id.
)

func (c Code) Error() string { return string(c) }

// Status returns the number that a refusal carries in its Nats-Service-Error-Code header.
func (c Code) Status() int {
	switch c {
	case CodeInvalid:
		return 400
	case CodeFrozen:
		return 403
	case CodeNotFound:
		return 404
	case CodeHeld, CodeClaimed, CodeStaleFence, CodeConflict:
		return 409
	case CodeNotLive, CodeCursorExpired:
		return 410
	case CodeTooLarge:
		return 413
	case CodeOverloaded, CodeFull:
		return 429
	default:
		return 503
	}
}

// Error is a refusal.
//
//schema:rule {"if": {"properties": {"code": {"const": "held"}}},
//schema:rule  "then": {"required": ["holder"], "properties": {"holder": {"$ref": "shapes.json#/$defs/lease"}}}}
//schema:rule {"if": {"properties": {"code": {"const": "claimed"}}},
//schema:rule  "then": {"required": ["holder"], "properties": {"holder": {"$ref": "shapes.json#/$defs/claim"}}}}
type Error struct {
	Code    Code    `json:"code"`
	Message string  `json:"message" schema:"min=1"`
	Holder  *Holder `json:"holder,omitzero"` // With held and claimed.
	Reason  Reason  `json:"reason,omitzero"` // With not_live, where known.
	// Effect is the one that stands in the way, with conflict.
	Effect *Effect `json:"effect,omitzero"`
	// Index is the place, from 0, of the item at fault in an import.
	Index *int `json:"index,omitzero"`
}

// AtIndex returns err as the refusal of one of an import's items.
func AtIndex(index int, err error) error {
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	placed := *refusal
	placed.Index = &index
	return &placed
}

// Errorf returns a refusal. Format users' text with %q.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the code.
func (e *Error) Unwrap() error { return e.Code }

// Refusal is the body of every refusal.
type Refusal struct {
	Error *Error `json:"error"`
}

// Holder is the lease or the claim that stands in a request's way. Exactly one is set.
type Holder struct {
	Lease *Lease
	Claim *Claim
}

// MarshalJSON writes the lease or the claim.
func (h Holder) MarshalJSON() ([]byte, error) {
	if h.Lease != nil {
		return Marshal(h.Lease)
	}
	return Marshal(h.Claim)
}

// UnmarshalJSON reads a lease, which has a fence, or else a claim.
func (h *Holder) UnmarshalJSON(data []byte) error {
	var lease Lease
	if err := Unmarshal(data, &lease); err != nil {
		return err
	}
	if lease.Fence != 0 {
		*h = Holder{Lease: &lease}
		return nil
	}
	*h = Holder{Claim: &Claim{}}
	return Unmarshal(data, h.Claim)
}

// NotLive returns the refusal for a session that cannot act. The reason is empty if it is not known.
func NotLive(id SessionID, reason Reason) *Error {
	if reason == "" {
		return Errorf(CodeNotLive, "session %s is not live: it has ended, never existed or is another agent's", id)
	}
	refusal := Errorf(CodeNotLive, "session %s has ended (%s), and nothing revives it", id, reason)
	refusal.Reason = reason
	return refusal
}
