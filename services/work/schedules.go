package work

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/calendar"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/schedules"
)

// scheduling has the schedules, and what each adds.
type scheduling struct {
	schedules btree.Map[wire.ScheduleName, *wire.Schedule]
	templates map[wire.ScheduleName]*wire.Template
}

func scheduleKey(name wire.ScheduleName) wire.Key { return wire.KindSchedule.Key(string(name)) }

func scheduleChange(fact wire.FactType, s *wire.Schedule) ledger.Change {
	return ledger.Change{
		Type: fact, Key: scheduleKey(s.Name), State: ledger.Of(s), Removed: fact == wire.FactScheduleRemoved,
	}
}

func templateChange(fact wire.FactType, t *wire.Template) ledger.Change {
	return ledger.Change{
		Type: fact, Key: wire.KindTemplate.Key(string(t.Name)), State: ledger.Of(t),
		Removed: fact == wire.FactTemplateRemoved,
	}
}

// applySchedule has it tended last, so that a new holder first undoes any import or firing that was cut short.
func (b *backlog) applySchedule(c ledger.Change) {
	s := ledger.Is[wire.Schedule](c.State)
	b.schedules.Set(s.Name, s)
	if c.Removed {
		b.schedules.Delete(s.Name)
	}
	b.core.TouchLast(c.Key)
}

func (b *backlog) applyTemplate(c ledger.Change) {
	t := ledger.Is[wire.Template](c.State)
	b.templates = upsert(b.templates, t.Name, t, !c.Removed)
}

func (b *backlog) tendSchedule(tx *txn.Tx, name wire.ScheduleName) (next time.Time, err error) {
	s, _ := b.schedules.Get(name)
	var refusal string
	if s != nil && !s.Paused {
		times, unreadable := calendar.New(s.Timing)
		switch {
		case unreadable != nil: // This copy may lack a zone that another had.
			refusal = unreadable.Error()
		case !tx.Now.Before(times.Next(s.Through)):
			return next, b.takeTurn(tx, s, schedules.Take(s, times, b.unfinishedRun(s) != nil, tx.Now))
		default:
			next = times.Next(s.Through)
		}
	}
	if s != nil && s.Skipped != nil && !s.Paused {
		refusal = cmp.Or(refusal, s.Skipped.Refusal)
	}
	var causes []cause
	if refusal != "" {
		detail := fmt.Sprintf("schedule %s could not add its item: %s", name, refusal)
		causes = []cause{{Alarm: role.Alarm{Kind: wire.AlarmScheduleRefused, Agent: wire.MeshAgent, Detail: detail}}}
	}
	_, err = b.stand(tx, scheduleKey(name), causes...)
	return next, err
}

func (b *backlog) takeTurn(tx *txn.Tx, s *wire.Schedule, turn schedules.Turn) error {
	var why string
	if turn.Skip == "" {
		fired := *s
		fired.Through = turn.For
		err := b.fire(tx, &fired, turn.For)
		refusal, refused := errors.AsType[*wire.Error](err)
		if !refused {
			return err
		}
		turn.Skip, why = wire.SkippedRefused, wire.CutText(refusal.Message, role.MaxDetailBytes)
	}
	return tx.Commit(scheduleChange(wire.FactScheduleSkipped, schedules.Skip(s, turn, why)))
}

// fire adds the item for a time, behind any unfinished one. It makes that the last of the schedule, which must be the
// caller's own copy, and stores both in one commit.
func (b *backlog) fire(tx *txn.Tx, s *wire.Schedule, at time.Time) error {
	template := b.templates[s.Name]
	if template == nil {
		return wire.Errorf(wire.CodeNotFound, "a repair lost what it adds; set it again")
	}
	specs := schedules.Items(template, at, b.keyTaken)
	if earlier := b.unfinishedRun(s); earlier != nil {
		specs[0].AfterAny = append(slices.Clip(specs[0].AfterAny), wire.ItemRef(earlier.ID))
	}
	added, err := b.prepare(tx, specs, template.Item.Goal)
	if err != nil {
		return withinPlan(err)
	}
	s.Last, s.Skipped = &wire.ScheduledRun{For: at, Item: added[0].item.ID}, nil
	return b.store(tx, added, scheduleChange(wire.FactScheduleFired, s))
}

func (b *backlog) keyTaken(key string) bool { return b.byKey[key] != nil }

// unfinishedRun returns the schedule's last item, unless that is finished. If it was cancelled or skipped while it
// waited, the one before it may not be.
func (b *backlog) unfinishedRun(s *wire.Schedule) *wire.Item {
	if s.Last == nil {
		return nil
	}
	for e := b.entries[s.Last.Item]; e != nil && e.item != nil && schedules.Of(e.item) == s.Name; {
		if !e.item.State.Finished() {
			return e.item
		}
		if len(e.item.AfterAny) == 0 || e.item.State == wire.ItemDone && !e.item.Skipped {
			break
		}
		before := b.entries[e.item.AfterAny[len(e.item.AfterAny)-1]]
		if before == nil || before.item == nil || before.item.Serial >= e.item.Serial { // An edit may name any item.
			break
		}
		e = before
	}
	return nil
}

// recordOutcome keeps how a schedule's last item ended, if that is this one.
func (b *backlog) recordOutcome(tx *txn.Tx, item *wire.Item) error {
	s, _ := b.schedules.Get(schedules.Of(item))
	if s == nil || s.Last == nil || s.Last.Item != item.ID {
		return nil
	}
	last := wire.ScheduledRun{For: s.Last.For, Item: item.ID}
	if item.State.Finished() {
		last.Outcome = item.State
	}
	if last.Outcome == s.Last.Outcome {
		return nil
	}
	next := *s
	next.Last = &last
	return tx.Commit(scheduleChange(wire.FactScheduleFinished, &next))
}
