package work

import (
	"cmp"
	"fmt"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/gates"
	"github.com/muster/muster/services/work/items"
	"github.com/muster/muster/services/work/monitors"
)

// causes returns what an item, if there is one, waits for a person for.
func (e *entry) causes() (causes []cause) {
	if e == nil || e.item == nil {
		return nil
	}
	item := e.item
	add := func(kind wire.AlarmKind, since time.Time, detail string) {
		agent := cmp.Or(items.Last(item).Agent, item.AddedBy, wire.MeshAgent)
		detail = role.WithHint(items.Label(item)+": "+detail, item.ID.Short())
		alarm := role.Alarm{Kind: kind, Agent: agent, Detail: detail}
		causes = append(causes, cause{alarm, since})
	}
	if item.Stuck {
		add(wire.AlarmGoalStuck, time.Time{}, items.ExplainBroken(e.firstBroken()))
	} else if e.childless() {
		add(wire.AlarmGoalStuck, items.LastEvent(item), items.ExplainChildless(item))
	}
	if e.capped(item) && !item.State.Finished() {
		add(wire.AlarmSpendCapped, time.Time{}, fmt.Sprintf(
			"it has spent %d of its cap of %d; raise that with: muster work edit %s --max-spend N",
			e.totalSpent(), item.MaxSpend, item.ID.Short()))
	}
	if item.WaitingFor == wire.ForGate && item.HeldBy == "" {
		add(wire.AlarmGateWaiting, gates.Last(item).AskedAt, items.ExplainGate(item))
	}
	if unknown := e.effects.First(wire.EffectUnknown); unknown != nil {
		add(wire.AlarmEffectUnknown, items.UnknownSince(item, unknown),
			fmt.Sprintf("it is unknown whether effect %q happened", unknown.Key))
	}
	if m := e.monitor; monitors.Free(m) {
		add(wire.AlarmMonitorUnattended, m.DueAt,
			fmt.Sprintf("nobody observes %q, and no signal has come", wire.CutText(m.Target, 200)))
	}
	return causes
}

// blocked is a session that says so.
type blocked struct {
	session *wire.Session
	// since is zero until it is tended.
	since time.Time
}

func (b *backlog) applySession(c ledger.Change) {
	session := ledger.Is[wire.Session](c.State)
	b.noteSession(session, c.Removed)
	if c.Removed {
		delete(b.awaiting, session.ID)
	}
	e := b.running[session.ID]
	if e != nil && session.StalledAttempt != 0 {
		e.stalled = session.StalledAttempt
	}
	for _, e := range []*entry{e, b.observing[session.ID]} {
		if e != nil && e.item != nil && (c.Removed || session.Stalled) {
			b.core.Touch(itemKey(e.item.ID))
		}
	}
	was, is := b.blocked[c.Key], session.Status == wire.StatusBlocked && !c.Removed
	if is || was.session != nil {
		b.blocked = upsert(b.blocked, c.Key, blocked{session, was.since}, is)
		b.core.Touch(c.Key)
	}
}

// tendSession counts from the session's last fact as the term found it, which may be of a later note.
func (b *backlog) tendSession(tx *txn.Tx, key wire.Key) (next time.Time, _ error) {
	found, ok := b.blocked[key]
	if !ok {
		return b.stand(tx, key)
	}
	if found.since.IsZero() {
		found.since = tx.Now
		b.core.Read(func(state *ledger.State) {
			if e := state.Get(key); e != nil {
				found.since = e.At
			}
		})
		b.blocked[key] = found
	}
	s := found.session
	detail := fmt.Sprintf("session %s is blocked", s.ID.Short())
	if s.Note != "" {
		detail += ": " + s.Note
	}
	detail = role.WithHint(detail, "--agent "+string(s.Agent))
	alarm := role.Alarm{Kind: wire.AlarmAgentBlocked, Agent: s.Agent, Session: s.ID, Detail: detail}
	return b.stand(tx, key, cause{alarm, found.since})
}
