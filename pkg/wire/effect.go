package wire

import (
	"cmp"
	"time"
)

// EffectState is what is known of an outside action.
//
//schema:is enum
type EffectState string

// The states of an effect.
const (
	EffectOpen EffectState = "open" // The current attempt may be doing it now.
	// EffectCommitted means that it happened. This is final.
	EffectCommitted EffectState = "committed"
	EffectAbsent    EffectState = "absent" // It did not happen, and may be begun again.
	// EffectUnknown means that it was settled so, or was open when its attempt ended. The current attempt settles it
	// after a readback, or an operator resolves it.
	EffectUnknown EffectState = "unknown"
)

// Effect is an action outside the mesh that an item must take at most once.
//
//schema:rule {"if": {"properties": {"state": {"enum": ["committed", "absent"]}}},
//schema:rule  "then": {"required": ["settled_at"]}, "else": {"not": {"required": ["settled_at"]}}}
type Effect struct {
	Item ItemID `json:"item"`
	// Key tells it from the item's other effects.
	Key     string      `json:"key" schema:"min=1 max=MaxKeyBytes"`
	Intent  string      `json:"intent,omitzero" schema:"max=MaxIntentBytes"`
	State   EffectState `json:"state"`
	Receipt string      `json:"receipt,omitzero" schema:"max=MaxReceiptBytes"`
	// Attempt, Fence and Agent are those of the attempt that last began it.
	Attempt   int       `json:"attempt" schema:"min=1"`
	Fence     Fence     `json:"fence"`
	Agent     Agent     `json:"agent"`
	BegunAt   time.Time `json:"begun_at"`
	SettledAt time.Time `json:"settled_at,omitzero"`
	// ResolvedBy is set if an operator settled it.
	ResolvedBy string `json:"resolved_by,omitzero" schema:"max=MaxByBytes"`
	// ETag is only in the reply to [QueryItem], and in a refusal that says that it is unknown.
	ETag ETag `json:"etag,omitzero"`
}

// BeginRequest is sent to [EffectBegin], and answered with an [EffectReply]. The
// action may be taken only if that effect is open; otherwise it is committed.
type BeginRequest struct {
	AttemptRequest
	Key string `json:"key" schema:"min=1 max=MaxKeyBytes"`
	// Intent says what the action is. The same key with another is a conflict.
	Intent string `json:"intent,omitzero" schema:"max=MaxIntentBytes"`
}

// Check implements [Request].
func (r *BeginRequest) Check() error {
	return cmp.Or(r.AttemptRequest.Check(), checkRequiredIdentifier("key", r.Key, MaxKeyBytes),
		checkText("intent", r.Intent, MaxIntentBytes))
}

// Settlement says what became of an effect.
//
//schema:rule {"if": {"properties": {"state": {"const": "committed"}}},
//schema:rule  "else": {"properties": {"receipt": {"maxLength": 0}}}}
type Settlement struct {
	Key     string      `json:"key" schema:"min=1 max=MaxKeyBytes"`
	State   EffectState `json:"state" schema:"enum=committed,absent,unknown"`
	Receipt string      `json:"receipt,omitzero" schema:"max=MaxReceiptBytes"`
}

// Check implements [Request].
func (s *Settlement) Check() error {
	if s.State != EffectCommitted && s.State != EffectAbsent && s.State != EffectUnknown {
		return Errorf(CodeInvalid, "state must be committed, absent or unknown, not %s", quote(string(s.State)))
	}
	if s.State != EffectCommitted && s.Receipt != "" {
		return Errorf(CodeInvalid, "only a committed effect has a receipt")
	}
	return cmp.Or(checkRequiredIdentifier("key", s.Key, MaxKeyBytes), checkText("receipt", s.Receipt, MaxReceiptBytes))
}

// SettleRequest is sent to [EffectSettle], after the action or a readback, and answered with an [EffectReply].
type SettleRequest struct {
	AttemptRequest
	Settlement
	// IfMatch is the [ETag] of the effect that was read back. Another part of the attempt may have begun it since.
	IfMatch ETag `json:"if_match,omitzero"`
}

// Check implements [Request].
func (r *SettleRequest) Check() error {
	return cmp.Or(r.AttemptRequest.Check(), r.Settlement.Check(), r.IfMatch.check())
}

// ResolveRequest is sent to [EffectResolve] about an unknown effect, and answered with an [EffectReply].
//
//schema:field state enum=committed,absent
type ResolveRequest struct {
	ItemOrder
	Settlement
}

// Check implements [Request].
func (r *ResolveRequest) Check() error {
	if r.State == EffectUnknown {
		return Errorf(CodeInvalid, "state must be committed or absent")
	}
	return cmp.Or(r.ItemOrder.Check(), r.Settlement.Check())
}

// EffectReply carries one effect.
type EffectReply struct {
	Effect Effect `json:"effect"`
}
