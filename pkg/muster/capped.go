package muster

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
)

// OnCapped has stop called, with an error that matches [ErrCapped], if an agent reaches a hard budget while ctx lasts.
// It hears only of what happens while the client is connected; [Client.ShouldRun] says how a budget stands.
func (c *Client) OnCapped(ctx context.Context, agent wire.Agent, stop func(error)) error {
	if err := lower(&agent); err != nil {
		return err
	}
	subscription, err := c.conn.Subscribe(c.fleet.EventSubject(agent, wire.FactAlarmRaised), func(msg *nats.Msg) {
		var fact struct {
			Alarm wire.Alarm `json:"state"`
		}
		if wire.Unmarshal(msg.Data, &fact) != nil {
			return
		}
		if fact.Alarm.Kind == wire.AlarmSpendCapped && fact.Alarm.About == wire.KindBudget.Key(string(agent)) {
			stop(fmt.Errorf("%w: %s", ErrCapped, fact.Alarm.Detail))
		}
	})
	if err == nil {
		context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() }) // It fails only on a closed connection.
	}
	return err
}
