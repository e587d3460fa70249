package ledger

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/etag"
)

// Entry is a fact, decoded. It is shared, and never changed, though its line may be put away.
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
	state   any
	// kept is nil once the line has been dropped, which it is only if the fields above say all that it does.
	kept      atomic.Pointer[keptLine]
	size      int32
	Removed   bool
	private   bool
	redundant bool
}

// keptLine is a fact's line, in memory or in a spill file.
type keptLine struct {
	data    []byte
	spilled *extent
	// textSize is [Text.Size].
	textSize int
}

// As returns the entry's state, or nil if there is no entry or its kind has another type. It lacks any [Text].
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

// entry keeps data. Understood says that l has all of its fields, and nothing more.
func (l *line) entry(data []byte, understood bool) *Entry {
	e := &Entry{
		N: l.N, At: l.At, Type: l.Type, Key: l.Key, Agent: l.Agent, AgentID: l.AgentID,
		Session: l.Session, Role: l.Role, Receipt: l.Receipt, Prev: l.Prev,
		state: l.State.typed, size: int32(len(data)), Removed: l.Removed, private: l.Private != nil,
	}
	e.redundant = understood && !e.private && l.Actor == "" && l.By == "" && l.Note == ""
	if body := Is[wire.ItemBody](l.State); body != nil {
		e.state, e.redundant = &wire.ItemBody{Item: body.Item}, false
	}
	e.kept.Store(&keptLine{data: data, textSize: l.Text().Size})
	return e
}

var knownFieldsOnly = json.RejectUnknownMembers(true)

// Decode reads one fact. It keeps data until the fact's line is put away.
func Decode(data []byte) (*Entry, error) {
	l, err := decodeLine(data, knownFieldsOnly)
	understood := err == nil
	if errors.Is(err, json.ErrUnknownName) {
		l, err = decodeLine(data)
	}
	if err != nil {
		return nil, err
	}
	understood = !complete(l.State.typed) && understood
	if Is[stdjson.RawMessage](l.State) != nil {
		understood = false
	}
	return l.entry(data, understood), nil
}

func decodeLine(data []byte, options ...json.Options) (*line, error) {
	l := &line{}
	l.State.key = &l.Key
	if err := json.Unmarshal(data, l, options...); err != nil {
		return nil, fmt.Errorf("unreadable fact: %w", err)
	}
	if l.N == 0 || l.N > wire.MaxFence || l.Type == "" || l.State.Missing() {
		return nil, errors.New("a fact lacks its number, type or state")
	}
	return l, nil
}

// complete gives an etag to a claim or a freeze that was stored without. It
// reports whether the state may have more than was stored, as settings do with their defaults.
func complete(state any) bool {
	switch state := state.(type) {
	case *wire.Claim:
		state.ETag = etag.Claim(state)
	case *wire.Identity:
		if state.Frozen != nil {
			state.Frozen.ETag = etag.Freeze(state.Frozen)
		}
	case *wire.Settings:
	default:
		return false
	}
	return true
}

// Size returns the length of the fact's line.
func (e *Entry) Size() int { return int(e.size) }

// Line returns the fact as it is stored, with any fields that a later version added.
// It is quick for a recent fact, and fails only if a spill file cannot be read.
func (e *Entry) Line() ([]byte, error) {
	switch kept := e.kept.Load(); {
	case kept == nil:
		l := line{N: e.N, At: e.At, Change: e.Gist()}
		l.Role, l.Receipt, l.Prev = e.Role, e.Receipt, e.Prev
		return l.encode()
	case kept.spilled != nil:
		return kept.spilled.read()
	default:
		return kept.data, nil
	}
}

// putAway frees the memory of the fact's line, if that can be made again, or is long and there is a spill file.
func (e *Entry) putAway(spill *Spill) {
	if e.redundant {
		e.kept.Store(nil)
		return
	}
	kept := e.kept.Load()
	if spill == nil || len(kept.data) < minSpilled {
		return
	}
	if spilled := spill.write(kept.data); spilled != nil {
		e.kept.Store(&keptLine{spilled: spilled, textSize: kept.textSize})
	}
}

// Change returns the fact without its number, to be written again.
func (e *Entry) Change() (Change, error) {
	data, err := e.Line()
	if err != nil {
		return Change{}, err
	}
	var l line
	err = json.Unmarshal(data, &l)
	return l.Change, err
}

// Gist returns what the fact changes, and for whom, without reading its line. So any [Text] is only
// in [Change.Text], and it must not be written again.
func (e *Entry) Gist() Change {
	return Change{
		Type: e.Type, Key: e.Key, State: Value{typed: e.state, from: e}, Removed: e.Removed,
		Agent: e.Agent, AgentID: e.AgentID, Session: e.Session,
	}
}

// HasPrivate reports whether the fact has a private part.
func (e *Entry) HasPrivate() bool { return e.private }

// Public is [Entry.Line] as anyone may see it. A message's lacks its receipt too,
// since that digests the request, and would confirm a guess at the text.
func (e *Entry) Public() ([]byte, error) {
	if !e.private && (e.Receipt.ID == 0 || e.Key.Kind() != wire.KindMessage) {
		return e.Line()
	}
	change, err := e.Change()
	if err != nil {
		return nil, err
	}
	l := line{N: e.N, At: e.At, Change: change}
	l.Private, l.Receipt = nil, Receipt{}
	return l.encode()
}
