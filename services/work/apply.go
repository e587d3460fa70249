package work

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/index"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/budgets"
	"github.com/muster/muster/services/work/declared"
	"github.com/muster/muster/services/work/expectations"
	"github.com/muster/muster/services/work/schedules"
)

// comparison works out what makes the fleet match one owner's declaration.
type comparison struct {
	*backlog
	tx    *txn.Tx
	owner wire.Owner
	// named has the keys that the declaration has.
	named       map[wire.Key]bool
	differences []wire.Difference
	changes     []ledger.Change
	// paused counts the declared schedules that are.
	paused int
}

func (b *backlog) applyDeclaration(tx *txn.Tx, r *wire.ApplyRequest) (reply wire.ApplyReply, _ error) {
	if r.Batch != "" {
		b.core.Touch(keyUploads)
	}
	entries, err := b.declarations.Put("", r.Upload, r.Entries, tx.Now)
	if err != nil || r.More {
		return reply, err
	}
	if err := b.admitChannels(tx, r.Owner, entries); err != nil {
		return reply, err
	}
	c := comparison{backlog: b, tx: tx, owner: r.Owner, named: map[wire.Key]bool{}}
	for i, entry := range entries {
		if err := c.compare(entry); err != nil {
			return reply, wire.AtIndex(i, err)
		}
	}
	c.dropUnnamed()
	listed := c.differences[:min(len(c.differences), wire.MaxListLimit)]
	reply.Differences, _ = index.Fit(listed, b.core.PageBytes(), func(d wire.Difference) string { return d.Name })
	reply.Omitted, reply.Paused = len(c.differences)-len(reply.Differences), c.paused
	if r.CheckOnly || len(c.differences) == 0 {
		tx.Forget()
		return reply, nil
	}
	if err := b.checkUpgraded(); err != nil {
		return reply, err
	}
	return reply, b.commitWhole(tx, &wire.Applied{Owner: r.Owner, Differences: len(c.differences)}, c.changes)
}

func recallApply(_ *txn.Tx, _ *wire.ApplyRequest, first *ledger.Entry) (wire.ApplyReply, error) {
	return wire.ApplyReply{Omitted: ledger.As[wire.Applied](first).Differences}, nil
}

func (c *comparison) compare(entry wire.Declared) error {
	switch {
	case entry.Queue != nil:
		return c.compareQueue(entry.Queue)
	case entry.Schedule != nil:
		return c.compareSchedule(entry.Schedule)
	case entry.Expectation != nil:
		return c.compareExpectation(entry.Expectation)
	case entry.Channel != nil:
		return c.compareChannel(entry.Channel)
	default:
		return c.compareBudget(entry.Budget)
	}
}

// differs notes how an entry differs from the one that the fleet has, which is nil if it has none.
func differs[Name ~string, Spec any](
	c *comparison, kind wire.Kind, name Name, have *declared.Entry[Spec], want Spec,
) (bool, error) {
	key := kind.Key(string(name))
	switch {
	case c.named[key]:
		return false, wire.Errorf(wire.CodeInvalid, "%s %s is declared twice", kind, name)
	case have != nil && have.Owner != "" && have.Owner != c.owner:
		return false, wire.Errorf(wire.CodeConflict,
			"%s %s belongs to the fleet file named %q; take it out of that file and apply that first, or rename it",
			kind, name, have.Owner)
	}
	c.named[key] = true
	difference := wire.Difference{Kind: kind, Name: string(name), Remedy: wire.RemedyAdd}
	if have != nil {
		difference.Remedy = wire.RemedyChange
		difference.Fields = declared.Compare(*have, declared.Entry[Spec]{Spec: want, Owner: c.owner})
		if difference.Fields == nil {
			return false, nil
		}
	}
	c.differences = append(c.differences, difference)
	return true, nil
}

func (c *comparison) compareQueue(want *wire.QueueSpec) error {
	policy := c.policy(want.Name)
	var have *declared.Entry[wire.QueueSpec]
	if policy.Owner != "" || policy.MaxRunning != 0 {
		have = declared.Of(wire.QueueSpec{Name: policy.Name, MaxRunning: policy.MaxRunning}, policy.Owner)
	}
	changed, err := differs(c, wire.KindQueue, want.Name, have, *want)
	if changed {
		policy.MaxRunning, policy.Owner = want.MaxRunning, c.owner
		c.changes = append(c.changes, policyChange(&policy))
	}
	return err
}

func (c *comparison) compareSchedule(want *wire.ScheduleSpec) error {
	old, _ := c.schedules.Get(want.Name)
	var have *declared.Entry[wire.ScheduleSpec]
	if old != nil {
		template := cmp.Or(c.templates[old.Name], &wire.Template{})
		have = declared.Of(wire.ScheduleSpec{Template: *template, Timing: old.Timing}, old.Owner)
		if old.Paused {
			c.paused++
		}
	}
	changed, err := differs(c, wire.KindSchedule, want.Name, have, *want)
	if !changed {
		return err
	}
	if refusal, ok := errors.AsType[*wire.Error](c.checkSchedule(c.tx, want)); ok {
		if refusal.Index == nil {
			return refusal
		}
		return wire.Errorf(refusal.Code, "item %d of its plan: %s", *refusal.Index+1, refusal.Message)
	}
	s := schedules.Set(old, want, c.tx.Now)
	s.Owner = c.owner
	c.changes = append(c.changes, c.setting(s, &want.Template)...)
	return nil
}

func (c *comparison) compareExpectation(want *wire.ExpectationSpec) error {
	specOf := func(x *wire.Expectation) wire.ExpectationSpec {
		return wire.ExpectationSpec{Agent: x.Agent, Live: x.Live, SucceedsEvery: x.SucceedsEvery, Grace: &x.Grace}
	}
	old := c.expectation(want.Agent)
	var have *declared.Entry[wire.ExpectationSpec]
	if old != nil {
		have = declared.Of(specOf(old), old.Owner)
	}
	x := expectations.Set(old, want, c.clock())
	changed, err := differs(c, wire.KindExpectation, want.Agent, have, specOf(x))
	if changed {
		x.Owner = c.owner
		c.changes = append(c.changes, expectationChange(wire.FactExpectationSet, x))
	}
	return err
}

func (c *comparison) compareBudget(want *wire.BudgetSpec) error {
	specOf := func(b *wire.Budget) wire.BudgetSpec {
		return wire.BudgetSpec{Agent: b.Agent, Units: b.Units, Window: b.Window, Hard: b.Hard}
	}
	old := c.budget(want.Agent, c.tx.Now)
	var have *declared.Entry[wire.BudgetSpec]
	if old != nil {
		have = declared.Of(specOf(old), old.Owner)
	}
	budget := budgets.Set(old, &wire.BudgetRequest{
		Agent: want.Agent, Units: &want.Units, Hard: &want.Hard,
		Window: new(cmp.Or(want.Window, wire.ToMillis(budgets.DefaultWindow))),
	}, c.tx.Now)
	changed, err := differs(c, wire.KindBudget, want.Agent, have, specOf(budget))
	if changed {
		budget.Owner = c.owner
		c.changes = append(c.changes, budgetChange(wire.FactBudgetSet, budget))
	}
	return err
}

// dropUnnamed removes the owner's entries that it no longer declares. A queue keeps its pause.
func (c *comparison) dropUnnamed() {
	drop := func(kind wire.Kind, name string, owner wire.Owner, changes ...ledger.Change) {
		if owner == c.owner && !c.named[kind.Key(name)] {
			c.differences = append(c.differences, wire.Difference{Kind: kind, Name: name, Remedy: wire.RemedyRemove})
			c.changes = append(c.changes, changes...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.queues)) {
		policy := c.policy(name)
		left := &wire.QueuePolicy{Name: name, Paused: policy.Paused}
		drop(wire.KindQueue, string(name), policy.Owner, policyChange(left))
	}
	for _, s := range c.schedules.Values() {
		drop(wire.KindSchedule, string(s.Name), s.Owner, c.removal(s)...)
	}
	for _, x := range c.expected.Values() {
		drop(wire.KindExpectation, string(x.Agent), x.Owner,
			expectationChange(wire.FactExpectationRemoved, x.Expectation))
	}
	for _, budget := range c.budgets.Values() {
		drop(wire.KindBudget, string(budget.Agent), budget.Owner, budgetChange(wire.FactBudgetRemoved, budget))
	}
	for _, lineup := range c.lineups.Values() {
		drop(wire.KindChannel, string(lineup.Name), lineup.Owner, lineupChange(wire.FactLineupRemoved, lineup))
	}
}
