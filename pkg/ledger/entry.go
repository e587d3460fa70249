package ledger

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/etag"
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
	key   *wire.Key // While decoding: the key, which comes first and decides the type.
}

// Of wraps a state, which must not be changed afterwards.
func Of[T any](state *T) Value { return Value{typed: state} }

// Is returns the state, or nil if it has another type.
func Is[T any](v Value) *T {
	state, _ := v.typed.(*T)
	return state
}

// MarshalJSONTo implements [json.MarshalerTo].
func (v Value) MarshalJSONTo(encoder *jsontext.Encoder) error {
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

// Entry is a fact, decoded. It is shared, and never changed.
type Entry struct {
	N       wire.Fence
	At      time.Time
	Type    wire.FactType
	Key     wire.Key
	Agent   wire.Agent
	AgentID wire.AgentID
	Session wire.SessionID
	Role    wire.Service
	Receipt Receipt
	Prev    uint64
	// Line is the fact as it is stored, with any fields that a later version added.
	Line    []byte
	state   any
	Removed bool
	private bool
}

// As returns the entry's state, or nil if there is no entry or its kind has another type.
func As[T any](e *Entry) *T {
	if e == nil {
		return nil
	}
	state, _ := e.state.(*T)
	return state
}

type line struct {
	N  wire.Fence `json:"n"`
	At time.Time  `json:"at"`
	Change
}

func (l *line) entry(data []byte) *Entry {
	return &Entry{
		N: l.N, At: l.At, Type: l.Type, Key: l.Key, Agent: l.Agent, AgentID: l.AgentID,
		Session: l.Session, Role: l.Role,
		Receipt: l.Receipt, Prev: l.Prev, Line: data, state: l.State.typed, Removed: l.Removed,
		private: l.Private != nil,
	}
}

// Number makes the change a fact.
func (c Change) Number(n wire.Fence, at time.Time) (*Entry, error) {
	l := &line{N: n, At: at, Change: c}
	data, err := l.encode()
	if err != nil {
		return nil, err
	}
	if _, raw := c.State.typed.(*stdjson.RawMessage); raw {
		return Decode(data) // What no reader could decode must never be stored.
	}
	return l.entry(data), nil
}

// Decode reads one fact, and keeps data.
func Decode(data []byte) (*Entry, error) {
	l, err := decodeLine(data)
	if err != nil {
		return nil, err
	}
	return l.entry(data), nil
}

func decodeLine(data []byte) (*line, error) {
	l := &line{}
	l.State.key = &l.Key
	if err := json.Unmarshal(data, l); err != nil {
		return nil, fmt.Errorf("unreadable fact: %w", err)
	}
	if l.N == 0 || l.N > wire.MaxFence || l.Type == "" || l.State.typed == nil {
		return nil, errors.New("a fact lacks its number, type or state")
	}
	addETag(l.State.typed)
	return l, nil
}

// addETag gives one to a claim or a freeze that was stored without.
func addETag(state any) {
	switch state := state.(type) {
	case *wire.Claim:
		state.ETag = etag.Claim(state)
	case *wire.Identity:
		if state.Frozen != nil {
			state.Frozen.ETag = etag.Freeze(state.Frozen)
		}
	}
}

// Change returns the fact without its number, to be written again.
func (e *Entry) Change() (Change, error) {
	var l line
	err := json.Unmarshal(e.Line, &l)
	return l.Change, err
}

// Gist returns what the fact changes, and for whom. Unlike [Entry.Change] it decodes nothing,
// unless there is a private part.
func (e *Entry) Gist() Change {
	gist := Change{
		Type: e.Type, Key: e.Key, State: Value{typed: e.state}, Removed: e.Removed, Agent: e.Agent, AgentID: e.AgentID,
		Session: e.Session,
	}
	if e.private {
		whole, _ := e.Change() // It was decoded once already.
		gist.Private = whole.Private
	}
	return gist
}

// HasPrivate reports whether the fact has a private part.
func (e *Entry) HasPrivate() bool { return e.private }

// Public returns the fact as anyone may see it. A message's lacks its receipt too,
// since that digests the request, and would confirm a guess at the text.
func (e *Entry) Public() []byte {
	if !e.private && (e.Receipt.ID == 0 || e.Key.Kind() != wire.KindMessage) {
		return e.Line
	}
	var l line
	_ = json.Unmarshal(e.Line, &l) // It was decoded once already.
	l.Private, l.Receipt = nil, Receipt{}
	data, _ := l.encode()
	return data
}
