package check

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"iter"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// maxValue is the largest record value that evidence keeps. A flood's are larger.
const maxValue = 64

// Frame is one commit of the ledger.
type Frame struct {
	Seq   uint64
	Life  wire.Life
	Term  string
	Facts []Fact `json:",omitempty"`
}

// Fact is a fact with its state decoded.
type Fact struct {
	N       wire.Fence
	Type    wire.FactType
	At      time.Time
	Agent   wire.Agent     `json:",omitzero"`
	AgentID wire.AgentID   `json:",omitzero"`
	Actor   wire.SessionID `json:",omitzero"`
	By      wire.Service   `json:",omitzero"`
	// OrderedBy is the agent whose order it follows from, and Signed the name that came with any order.
	OrderedBy wire.Agent `json:",omitzero"`
	Signed    string     `json:",omitzero"`
	// Sum is a checksum of its key and its whole state.
	Sum uint32
	// Quotes is set if its state has some of a message's text.
	Quotes bool `json:",omitzero"`

	// At most one of these is set.
	Session  *wire.Session     `json:",omitzero"`
	Lease    *wire.Lease       `json:",omitzero"`
	Record   *wire.Record      `json:",omitzero"`
	Alarm    *wire.Alarm       `json:",omitzero"`
	Role     *wire.Role        `json:",omitzero"`
	Identity *wire.Identity    `json:",omitzero"`
	Settings *wire.Settings    `json:",omitzero"`
	Item     *wire.Item        `json:",omitzero"`
	Handoff  *wire.Handoff     `json:",omitzero"`
	Effect   *wire.Effect      `json:",omitzero"`
	Budget   *wire.Budget      `json:",omitzero"`
	Spend    *wire.Spend       `json:",omitzero"`
	Queue    *wire.QueuePolicy `json:",omitzero"`
	Message  *wire.Message     `json:",omitzero"`
	Post     *wire.PostHeader  `json:",omitzero"`
}

// Decode makes evidence of a fact.
func Decode(raw wire.Fact) (Fact, error) {
	f := Fact{
		N: raw.N, Type: raw.Type, At: raw.At, Agent: raw.Agent, AgentID: raw.AgentID, Actor: raw.Session, By: raw.Role,
		OrderedBy: raw.Actor, Signed: raw.By, Sum: crc32.ChecksumIEEE(append([]byte(raw.Key), raw.State...)),

		Quotes: bytes.Contains(raw.State, []byte(Confidential)),
	}
	var err error
	switch raw.Key.Kind() {
	case wire.KindSession:
		err = wire.Unmarshal(raw.State, &f.Session)
	case wire.KindLease:
		err = wire.Unmarshal(raw.State, &f.Lease)
	case wire.KindRecord:
		if err = wire.Unmarshal(raw.State, &f.Record); err == nil && len(f.Record.Value) > maxValue {
			f.Record.Value = []byte("null")
		}
	case wire.KindAlarm:
		err = wire.Unmarshal(raw.State, &f.Alarm)
	case wire.KindRole:
		err = wire.Unmarshal(raw.State, &f.Role)
	case wire.KindAgent:
		err = wire.Unmarshal(raw.State, &f.Identity)
	case wire.KindSettings:
		err = wire.Unmarshal(raw.State, &f.Settings)
	case wire.KindItem:
		err = wire.Unmarshal(raw.State, &f.Item)
	case wire.KindHandoff:
		err = wire.Unmarshal(raw.State, &f.Handoff)
	case wire.KindEffect:
		err = wire.Unmarshal(raw.State, &f.Effect)
	case wire.KindBudget:
		err = wire.Unmarshal(raw.State, &f.Budget)
	case wire.KindSpend:
		err = wire.Unmarshal(raw.State, &f.Spend)
	case wire.KindQueue:
		err = wire.Unmarshal(raw.State, &f.Queue)
	case wire.KindMessage:
		err = wire.Unmarshal(raw.State, &f.Message)
	case wire.KindPost:
		err = wire.Unmarshal(raw.State, &f.Post)
	}
	if err != nil {
		return f, fmt.Errorf("fact %d: %w", raw.N, err)
	}
	return f, nil
}

// Facts yields the ledger's facts in order, each with its frame.
func (e *Evidence) Facts() iter.Seq2[*Frame, *Fact] {
	return func(yield func(*Frame, *Fact) bool) {
		for i := range e.Frames {
			frame := &e.Frames[i]
			for j := range frame.Facts {
				if !yield(frame, &frame.Facts[j]) {
					return
				}
			}
		}
	}
}

// index finds the facts that calls made.
type index struct {
	opened, ended     map[wire.SessionID]*Fact
	granted, released map[wire.Fence]*Fact
	written, removed  map[revision]*Fact
	changed           map[change]*Fact
}

type revision struct {
	resource wire.Resource
	version  uint64
}

func (e *Evidence) index() index {
	x := index{
		opened: map[wire.SessionID]*Fact{}, ended: map[wire.SessionID]*Fact{},
		granted: map[wire.Fence]*Fact{}, released: map[wire.Fence]*Fact{}, written: map[revision]*Fact{},
		removed: map[revision]*Fact{}, changed: map[change]*Fact{},
	}
	for _, f := range e.Facts() {
		for _, shown := range changesIn(f) {
			x.changed[shown] = cmp.Or(x.changed[shown], f)
		}
		switch f.Type {
		case wire.FactSessionOpened:
			x.opened[f.Session.ID] = f
		case wire.FactSessionEnded:
			x.ended[f.Session.ID] = f
		case wire.FactLeaseGranted:
			x.granted[f.Lease.Fence] = f
		case wire.FactLeaseReleased:
			x.released[f.Lease.Fence] = f
		case wire.FactRecordPut:
			x.written[revision{f.Record.Resource, f.Record.Version}] = f
		case wire.FactRecordRemoved:
			x.removed[revision{f.Record.Resource, f.Record.Version}] = f
		}
	}
	return x
}

// made returns the facts that a call's acknowledgement vouches for, with nil
// in place of any that the ledger lacks or has otherwise.
func (x index) made(c Call) []*Fact {
	if !c.OK() {
		return nil
	}
	only := func(f *Fact, same func(*Fact) bool) []*Fact {
		if f == nil || !same(f) {
			return []*Fact{nil}
		}
		return []*Fact{f}
	}
	own := func(f *Fact) bool { return f.Actor == c.Session }
	switch c.Endpoint {
	case wire.SessionOpen:
		return only(x.opened[c.Reply.Session.ID], func(f *Fact) bool { return f.N == c.Reply.Session.Serial })
	case wire.SessionClose:
		return only(x.ended[c.Session], func(f *Fact) bool { return f.Session.Reason == wire.ReasonSignedOut })
	case wire.LeaseAcquire:
		return only(x.granted[c.Reply.Lease.Fence], own)
	case wire.LeaseRelease:
		return only(x.released[c.Fence], own)
	case wire.RecordRemove:
		return only(x.removed[revision{c.Resource, c.Reply.Record.Version}], own)
	case wire.RecordPut:
		return only(x.written[revision{c.Resource, c.Reply.Record.Version}], func(f *Fact) bool {
			return own(f) && Number(f.Record) == c.Value
		})
	}
	var facts []*Fact
	for _, s := range c.Reply.Sessions {
		facts = append(facts, only(x.ended[s.ID], func(f *Fact) bool { return f.Session.Reason == s.Reason })...)
	}
	for _, told := range changesBy(c) {
		facts = append(facts, x.changed[told])
	}
	return facts
}

// Number returns a record's value. Clients write only positive integers, so 0 stands for anything else.
func Number(record *wire.Record) (n int64) {
	if record == nil || wire.Unmarshal(record.Value, &n) != nil {
		return 0
	}
	return n
}
