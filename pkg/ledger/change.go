package ledger

import (
	stdjson "encoding/json"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/muster/muster/pkg/wire"
)

// Change is a fact that has no number yet.
type Change struct {
	Type    wire.FactType  `json:"type"`
	Key     wire.Key       `json:"key"`
	State   Value          `json:"state"`
	Removed bool           `json:"removed,omitzero"`
	Agent   wire.Agent     `json:"agent,omitzero"`
	AgentID wire.AgentID   `json:"agent_id,omitzero"`
	Session wire.SessionID `json:"session,omitzero"`
	Role    wire.Service   `json:"role,omitzero"`
	Actor   wire.Agent     `json:"actor,omitzero"`
	By      string         `json:"by,omitzero"`
	Note    string         `json:"note,omitzero"`
	// Receipt marks the fact that answers a request with an id.
	Receipt Receipt `json:"request,omitzero"`
	// Prev, on an ending, is the frame of that agent's previous one.
	Prev uint64 `json:"prev,omitzero"`
	// Private is left out of every public view.
	Private stdjson.RawMessage `json:"private,omitzero"`
}

// Value is a key's state: a pointer to the type that its kind has, or raw JSON.
type Value struct {
	typed any
	// encoded is set by [Change.Encode], and from by [Entry.Gist].
	encoded []byte
	from    *Entry
	key     *wire.Key // While decoding: the key, which comes first and decides the type.
}

// Of wraps a state, which must not be changed afterwards: it is shared by every service in
// the process, and a checkpoint is written from it.
func Of[T any](state *T) Value { return Value{typed: state} }

// Is returns the state, or nil if it has another type.
func Is[T any](v Value) *T {
	state, _ := v.typed.(*T)
	return state
}

// Missing reports whether there is no state.
func (v Value) Missing() bool { return v.typed == nil }

// MarshalJSONTo implements [json.MarshalerTo].
func (v Value) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if v.encoded != nil {
		return encoder.WriteValue(v.encoded)
	}
	return json.MarshalEncode(encoder, v.typed)
}

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (v *Value) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	v.typed = new(stdjson.RawMessage)
	if v.key != nil {
		if *v.key == "" {
			return errors.New("the state comes before its key")
		}
		v.typed, v.key = newState(*v.key), nil
	}
	return json.UnmarshalDecode(decoder, v.typed)
}

// Typed returns a change that was read as JSON with its state as its kind's type.
func (c Change) Typed() (Change, error) {
	raw := Is[stdjson.RawMessage](c.State)
	if raw == nil {
		return c, nil
	}
	c.State = Value{typed: newState(c.Key)}
	return c, json.Unmarshal(*raw, c.State.typed)
}

// Number makes the change a fact.
func (c Change) Number(n wire.Fence, at time.Time) (*Entry, error) {
	l := line{N: n, At: at, Change: c}
	data, err := l.encode()
	if err != nil {
		return nil, err
	}
	if Is[stdjson.RawMessage](c.State) != nil {
		return Decode(data) // What no reader could decode must never be stored.
	}
	return l.entry(data, true), nil
}
