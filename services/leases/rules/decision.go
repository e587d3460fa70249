package rules

import (
	"strconv"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// Sink takes facts that must share a frame, and returns the sequence of that frame.
type Sink func([]*ledger.Entry) uint64

// Decision is one request being decided, at one time.
type Decision struct {
	*State
	// Now is ledger time. It is later than that of every earlier decision.
	Now     time.Time
	sink    Sink
	receipt ledger.Receipt
	// actor is the agent whose order it is, if it is one's.
	actor wire.Agent
}

// Decide starts a decision. Its first fact, or for an open its session's, will carry the receipt.
func (s *State) Decide(wall time.Time, receipt ledger.Receipt, sink Sink) *Decision {
	s.now = later(wall.UTC().Truncate(time.Microsecond), s.now.Add(time.Microsecond))
	return &Decision{State: s, Now: s.now, sink: sink, receipt: receipt}
}

// Now returns the time of the last decision.
func (s *State) Now() time.Time { return s.now }

// commit makes the changes facts, all or none.
func (d *Decision) commit(changes ...ledger.Change) error {
	entries, err := d.number(changes)
	if err == nil {
		d.record(entries)
	}
	return err
}

func (d *Decision) number(changes []ledger.Change) ([]*ledger.Entry, error) {
	entries, receipt := make([]*ledger.Entry, len(changes)), d.receipt
	for i, change := range changes {
		if receipt.ID != 0 && change.Type != wire.FactAgentCreated {
			change.Receipt, receipt = receipt, ledger.Receipt{}
		}
		if d.actor != "" {
			change.Actor = d.actor
		}
		var err error
		entries[i], err = change.Number(d.n+1+wire.Fence(i), d.Now)
		if err != nil {
			return nil, wire.Errorf(wire.CodeInvalid, "%v", err)
		}
	}
	if size := ledger.Size(entries); size > d.FrameBytes {
		return nil, wire.Errorf(wire.CodeTooLarge,
			"the change would take %s, and one commit holds %s; make it in parts",
			units.Size(size), units.Size(d.FrameBytes))
	}
	return entries, nil
}

func (d *Decision) record(entries []*ledger.Entry) {
	if len(entries) == 0 {
		return
	}
	d.receipt = ledger.Receipt{}
	seq := d.sink(entries)
	for _, e := range entries {
		d.n = e.N
		d.apply(e)
		if e.Role != "" {
			d.lastByRole[e.Role] = e.N
		}
		if e.Type == wire.FactSessionEnded {
			d.agents[e.Agent].lastEnding = seq
		}
	}
}

// Finish keeps the receipt of a request that succeeded but made no fact. The
// session is the one that asked, if any did.
func (d *Decision) Finish(id wire.SessionID) error {
	if d.receipt.ID == 0 {
		return nil
	}
	change := ledger.Change{
		Type: ledger.FactRequestAnswered, Key: ledger.KindRequest.Key(strconv.FormatUint(d.receipt.ID, 10)),
		State: ledger.Of(&struct{}{}), Removed: true,
	}
	if s := d.sessions[id]; s != nil {
		change = s.did(change)
	}
	return d.commit(change)
}

// Housekeep commits facts about the ledger itself.
func (d *Decision) Housekeep(changes ...ledger.Change) error { return d.commit(changes...) }

func (s *session) did(change ledger.Change) ledger.Change {
	change.Agent, change.AgentID, change.Session = s.Agent, s.AgentID, s.ID
	return change
}

func (a *agent) about(change ledger.Change) ledger.Change {
	change.Agent, change.AgentID = a.Name, a.ID
	return change
}

func ordered(order wire.Order, change ledger.Change) ledger.Change {
	change.By, change.Note = order.By, order.Note
	return change
}
