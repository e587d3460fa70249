package fleetfile

import (
	"time"

	"github.com/muster/muster/pkg/wire"
)

// The wire's bounds, stated here so that a message and the schema can give them in the file's terms.
const (
	maxRunning = 1_000_000
	minWindow  = 100 * time.Millisecond
)

var queueTable = table[wire.QueueSpec]{keys: []key[wire.QueueSpec]{
	newKey("max_running", number(0, maxRunning), func(q *wire.QueueSpec) *int { return &q.MaxRunning },
		"How many of its items may run at once. By default, or with 0, any number may."),
}}

func (r *reader) readQueue(name wire.Queue, table *value) {
	queue := &wire.QueueSpec{Name: name}
	if queueTable.read(r, table, queue) && r.check(table, queue.Check()) {
		r.declare(table, wire.Declared{Queue: queue})
	}
}

var budgetTable = table[wire.BudgetSpec]{keys: []key[wire.BudgetSpec]{
	required(newKey("units", number[int64](0, wire.MaxUnits), func(b *wire.BudgetSpec) *int64 { return &b.Units },
		"What it may spend in each window.")),
	newKey("window", millis(minWindow), func(b *wire.BudgetSpec) *wire.Millis { return &b.Window },
		"How often its spend starts again from 0; 1d by default."),
	newKey("hard", boolean, func(b *wire.BudgetSpec) *bool { return &b.Hard },
		"Stop its running attempts too, once it has spent all."),
}}

func (r *reader) readBudget(agent wire.Agent, table *value) {
	budget := &wire.BudgetSpec{Agent: agent}
	if budgetTable.read(r, table, budget) && r.check(table, budget.Check()) {
		r.declare(table, wire.Declared{Budget: budget})
	}
}

var expectTable = table[wire.ExpectationSpec]{keys: []key[wire.ExpectationSpec]{
	newKey("live", number(0, maxRunning), func(e *wire.ExpectationSpec) *int { return &e.Live },
		"How many live sessions it should have, at the least. For an agent of this file, its replicas by default."),
	newKey("succeeds_every", millis(minWindow), func(e *wire.ExpectationSpec) *wire.Millis { return &e.SucceedsEvery },
		"The longest time between its successes."),
	newKey("grace", optional(millis(0)), func(e *wire.ExpectationSpec) **wire.Millis { return &e.Grace },
		"For how long it may fall short before the alarm; 1m by default."),
}}

func (r *reader) readExpectation(agent wire.Agent, table *value) {
	replicas, declared := r.replicas[agent]
	expectation := &wire.ExpectationSpec{Agent: agent, Live: replicas}
	r.expected[agent] = true
	if !expectTable.read(r, table, expectation) {
		return
	}
	if declared && expectation.Live == 0 && expectation.SucceedsEvery == 0 { // It is switched off, or may be absent.
		return
	}
	if r.check(table, expectation.Check()) {
		r.declare(table, wire.Declared{Expectation: expectation})
	}
}

// expectAgents expects each agent that has no expect table of its own.
func (r *reader) expectAgents() {
	for _, agent := range r.Agents {
		if agent.Replicas > 0 && !r.expected[agent.Name] {
			expectation := &wire.ExpectationSpec{Agent: agent.Name, Live: agent.Replicas}
			r.declare(r.agentTables[agent.Name], wire.Declared{Expectation: expectation})
		}
	}
}
