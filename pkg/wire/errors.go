package wire

import (
	"errors"
	"fmt"
)

// Code is the kind of a refusal.
//
//schema:is enum
type Code string

// The codes.
const (
	// CodeInvalid means that the request is malformed. The message names the cause.
	CodeInvalid Code = "invalid"
	// CodeFrozen means that the agent is frozen, or an ancestor was killed or frozen with its tree.
	CodeFrozen Code = "frozen"
	// CodeNotFound means that there is no such thing.
	CodeNotFound Code = "not_found"
	// CodeHeld means that another session's lease is in the way. The refusal's holder is that lease.
	CodeHeld Code = "held"
	// CodeClaimed means that another agent's claim is in the way. The refusal's holder is that claim.
	CodeClaimed Code = "claimed"
	// CodeStaleFence means that the fence is not that of a current grant which allows this.
	CodeStaleFence Code = "stale_fence"
	// CodeConflict means that the state of things forbids it: the seat is taken, the record is at another version,
	// if_match does not match, the suffix is ambiguous, the request_id was used with other arguments, or an item, an
	// effect or a message is in another state.
	CodeConflict Code = "conflict"
	// CodeNotLive means that the session has ended, never existed or is another agent's. It is final, and never the
	// result of lag.
	CodeNotLive Code = "not_live"
	// CodeCursorExpired means that the cursor is from another life, or its facts are trimmed. Take a new snapshot.
	CodeCursorExpired Code = "cursor_expired"
	// CodeTooLarge means that a text or a list is over its limit.
	CodeTooLarge Code = "too_large"
	// CodeFull means that there are as many of something as there may be. Asking again helps only once there are fewer.
	CodeFull Code = "full"
	// CodeOverloaded means that a queue or the memory of requests is full. It was not applied, so try again shortly.
	CodeOverloaded Code = "overloaded"
	// CodeUnavailable means that the outcome is unknown, as after a timeout. Retry with the same request_id.
	CodeUnavailable Code = "unavailable"
)

// Error makes a code an error, so that errors.Is(err, CodeHeld) matches any [Error] with that code.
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
	// Denied is set, with conflict, if the agent lacks the authority.
	Denied bool `json:"denied,omitzero"`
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

// Deniedf returns a refusal for want of authority.
func Deniedf(format string, args ...any) *Error {
	refusal := Errorf(CodeConflict, format, args...)
	refusal.Denied = true
	return refusal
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
