package work

import (
	"cmp"
	"time"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/index"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/expectations"
	"github.com/muster/muster/services/work/items"
	"github.com/muster/muster/services/work/schedules"
)

// expecting follows the agents of which something is expected.
type expecting struct {
	expected btree.Map[wire.Agent, *expected]
	// uncounted is set while some are new, and their sessions have yet to be looked for.
	uncounted bool
}

type expected struct {
	*wire.Expectation
	sessions map[wire.SessionID]struct{}
	// short is set while those are too few, which they have been since that reading of the listening clock.
	short     bool
	shortFrom time.Duration
	// exitedAt is when one last signed out with exit code 0.
	exitedAt time.Time
}

func expectationKey(agent wire.Agent) wire.Key { return wire.KindExpectation.Key(string(agent)) }

func expectationChange(fact wire.FactType, x *wire.Expectation) ledger.Change {
	return ledger.Change{
		Type: fact, Key: expectationKey(x.Agent), State: ledger.Of(x), Removed: fact == wire.FactExpectationRemoved,
	}
}

// applyExpectation has it tended last, so that a new holder has first seen the successes among the items.
func (b *backlog) applyExpectation(c ledger.Change) {
	state := ledger.Is[wire.Expectation](c.State)
	switch x, known := b.expected.Get(state.Agent); {
	case c.Removed:
		b.expected.Delete(state.Agent)
	case known:
		x.Expectation = state
	default:
		b.expected.Set(state.Agent, &expected{Expectation: state})
		b.uncounted = true
	}
	b.noteReading(state.CountedFrom)
	b.core.TouchLast(c.Key)
}

// noteSession may be given one again.
func (b *backlog) noteSession(s *wire.Session, ended bool) {
	x, ok := b.expected.Get(s.Agent)
	if !ok {
		return
	}
	x.sessions = upsert(x.sessions, s.ID, struct{}{}, !ended)
	if s.Reason == wire.ReasonSignedOut && s.ExitCode != nil && *s.ExitCode == 0 && s.EndedAt.After(x.exitedAt) {
		x.exitedAt = s.EndedAt
	}
	b.core.TouchLast(expectationKey(s.Agent))
}

// countSessions takes one pass, however many expectations are new.
func (b *backlog) countSessions() {
	b.uncounted = false
	b.core.Read(func(state *ledger.State) {
		for e := range state.All(wire.KindSession) {
			s := ledger.As[wire.Session](e)
			if x, ok := b.expected.Get(s.Agent); ok {
				x.sessions = upsert(x.sessions, s.ID, struct{}{}, true)
			}
		}
		for s := range state.Endings.Newest() {
			b.noteSession(s, true)
		}
	})
}

func (b *backlog) tendExpectation(tx *txn.Tx, agent wire.Agent) error {
	key := expectationKey(agent)
	b.core.TendAfter(key, 0)
	var causes []cause
	if x, ok := b.expected.Get(agent); ok {
		if err := b.catchUp(tx, x); err != nil {
			return err
		}
		switch verdict := b.judgeExpected(x); {
		case verdict.Why != "":
			detail := role.WithHint(verdict.Why, "--agent "+string(agent))
			causes = []cause{{Alarm: role.Alarm{Kind: wire.AlarmAgentAbsent, Agent: agent, Detail: detail}}}
		case verdict.Left > 0:
			b.core.TendAfter(key, max(verdict.Left, listenAgain))
		}
	}
	_, err := b.stand(tx, key, causes...)
	return err
}

// catchUp takes account of what an expected agent's sessions have done.
func (b *backlog) catchUp(tx *txn.Tx, x *expected) error {
	if b.uncounted {
		b.countSessions()
	}
	if !x.short {
		x.shortFrom = b.clock().Listened
	}
	x.short = len(x.sessions) < x.Live
	err := b.succeed(tx, x, x.exitedAt)
	if x.exitedAt.After(x.SucceededAt) { // It was too close. One that was not is kept, in case its commit is refused.
		x.exitedAt = time.Time{}
	}
	return cmp.Or(err, b.keepReading(tx, x.Expectation))
}

// succeed stores a success, unless that changes nothing.
func (b *backlog) succeed(tx *txn.Tx, x *expected, at time.Time) error {
	met := expectations.Succeed(x.Expectation, at, b.clock())
	if met == nil {
		return nil
	}
	b.core.Pass(at) // The next must have a later time, even if the clock stands still.
	return tx.Commit(expectationChange(wire.FactExpectationMet, met))
}

func (b *backlog) absence(agent wire.Agent) *role.Alarm {
	return b.raised[expectationKey(agent)][wire.AlarmAgentAbsent]
}

func (b *backlog) judgeExpected(x *expected) expectations.Verdict {
	seen := expectations.Seen{Sessions: len(x.sessions), ShortFrom: x.shortFrom, Absent: b.absence(x.Agent) != nil}
	return expectations.Judge(x.Expectation, seen, b.clock())
}

// recordSuccess counts an item that is done for the agent that completed it, and for its schedule's namesake.
func (b *backlog) recordSuccess(tx *txn.Tx, item *wire.Item) error {
	if b.expected.Len() == 0 || item.State != wire.ItemDone || item.Skipped {
		return nil
	}
	agents := []wire.Agent{items.Last(item).Agent}
	if s, scheduled := b.schedules.Get(schedules.Of(item)); scheduled {
		agents = append(agents, wire.Agent(s.Name))
	}
	for _, agent := range agents {
		x, ok := b.expected.Get(agent)
		if !ok {
			continue
		}
		if err := b.succeed(tx, x, item.FinishedAt); err != nil {
			return err
		}
	}
	return nil
}

func (b *backlog) handleExpectations(c *txn.Core) {
	txn.Handle(c, wire.ExpectSet, b.setExpectation, recallExpectation)
	txn.Handle(c, wire.ExpectRemove, b.removeExpectation, recallExpectation)
	txn.HandleSlow(c, wire.QueryExpectations, b.listExpectations)
}

func recallExpectation[Request wire.Request](_ *txn.Tx, _ Request, first *ledger.Entry) (wire.ExpectationReply, error) {
	return wire.ExpectationReply{Expectation: *ledger.As[wire.Expectation](first)}, nil
}

// expectation returns an agent's, or nil.
func (b *backlog) expectation(agent wire.Agent) *wire.Expectation {
	if x, ok := b.expected.Get(agent); ok {
		return x.Expectation
	}
	return nil
}

func (b *backlog) setExpectation(tx *txn.Tx, r *wire.ExpectRequest) (wire.ExpectationReply, error) {
	if err := b.checkUpgraded(); err != nil {
		return wire.ExpectationReply{}, err
	}
	x := expectations.Set(b.expectation(r.Agent), &r.ExpectationSpec, b.clock())
	return wire.ExpectationReply{Expectation: *x}, tx.Commit(expectationChange(wire.FactExpectationSet, x))
}

func (b *backlog) removeExpectation(tx *txn.Tx, r *wire.ExpectationOrder) (wire.ExpectationReply, error) {
	x := b.expectation(r.Agent)
	if x == nil {
		return wire.ExpectationReply{}, wire.Errorf(wire.CodeNotFound,
			"nothing is expected of agent %q; `muster expect ls` lists what is", r.Agent)
	}
	return wire.ExpectationReply{Expectation: *x}, tx.Commit(expectationChange(wire.FactExpectationRemoved, x))
}

func (b *backlog) listExpectations(tx *txn.Tx, r *wire.ExpectationsRequest) (func() (wire.Expectations, error), error) {
	rows := index.From(&b.expected, r.Page, func(x *expected) wire.ExpectationStatus {
		status := wire.ExpectationStatus{Expectation: *x.Expectation, Sessions: len(x.sessions)}
		if alarm := b.absence(x.Agent); alarm != nil {
			status.AbsentSince = alarm.At
		} else if left := b.judgeExpected(x).Left; left > 0 {
			status.AlarmAt = tx.Now.Add(left)
		}
		return status
	})
	bytes := b.core.PageBytes()
	return func() (reply wire.Expectations, _ error) {
		reply.Expectations, reply.NextPage = index.Fit(rows, bytes,
			func(row wire.ExpectationStatus) wire.Agent { return row.Agent })
		return reply, nil
	}, nil
}
