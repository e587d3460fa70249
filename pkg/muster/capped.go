package muster

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// maxBudgetPause is the longest between two unanswered looks at a budget. A mesh that serves no work answers none.
const maxBudgetPause = 30 * time.Second

// OnCapped has stop called, with an error that matches [ErrCapped], if an agent reaches a hard budget while ctx lasts.
// If it already has, and the mesh answers promptly, that happens before OnCapped returns. Stop may be called again.
func (c *Client) OnCapped(ctx context.Context, agent wire.Agent, stop func(error)) error {
	if err := lower(&agent); err != nil {
		return err
	}
	raised := make(chan *nats.Msg, 64)
	subscription, err := c.conn.ChanSubscribe(c.fleet.EventSubject(agent, wire.FactAlarmRaised), raised)
	if err != nil {
		return err
	}
	reconnected := c.conn.StatusChanged(nats.CONNECTED)
	err = c.lookAtBudget(ctx, agent, stop)
	c.spawn(func() {
		defer func() { _ = subscription.Unsubscribe() }() // It fails only on a closed connection.
		defer c.conn.RemoveStatusListener(reconnected)
		for pauses, err := link.Backoff(maxBudgetPause), err; ; err = c.lookAtBudget(ctx, agent, stop) {
			var again <-chan time.Time
			if err != nil {
				again = time.After(pauses.NextBackOff())
			} else {
				pauses.Reset()
			}
			if !c.awaitDoubt(ctx, raised, reconnected, again) {
				return
			}
		}
	})
	return nil
}

// lookAtBudget asks once, and does not tell the mover, since a mesh need not serve work.
func (c *Client) lookAtBudget(ctx context.Context, agent wire.Agent, stop func(error)) error {
	body, err := encode(&wire.BudgetsRequest{Agent: agent})
	if err != nil {
		return err
	}
	subject := wire.QueryBudgets.Subject(c.fleet, "")
	msg, err := c.exchange.Ask(ctx, link.Request{Subject: subject, Body: body, Timeout: time.Second})
	if err != nil {
		return err
	}
	found, err := link.Read[wire.Budgets](subject, msg)
	for _, budget := range found.Budgets {
		if budget.Hard && budget.Level == wire.BudgetExhausted {
			stop(fmt.Errorf("%w: agent %s has spent %d of its hard budget of %d; raise that with: "+
				"muster budget set %[2]s UNITS", ErrCapped, agent, budget.Spent, budget.Units))
		}
	}
	return err
}

// awaitDoubt reports true once a hard budget may have been reached, and false once nobody cares.
func (c *Client) awaitDoubt(
	ctx context.Context, raised <-chan *nats.Msg, reconnected <-chan nats.Status, again <-chan time.Time,
) bool {
	for {
		select {
		case <-ctx.Done():
			return false
		case <-c.ctx.Done():
			return false
		case <-again:
			return true
		case <-reconnected:
			return true
		case msg := <-raised:
			var fact struct {
				Alarm wire.Alarm `json:"state"`
			}
			if wire.Unmarshal(msg.Data, &fact) == nil && fact.Alarm.Kind == wire.AlarmSpendCapped {
				return true
			}
		}
	}
}
