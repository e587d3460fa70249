package muster

import (
	"context"
	"fmt"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// Mute keeps alarms out of notifications for a time. They are still raised and listed.
func (c *Client) Mute(ctx context.Context, request wire.MuteRequest) (wire.Mute, error) {
	if err := lower(&request.Agent); err != nil {
		return wire.Mute{}, err
	}
	reply, err := order[wire.MuteReply](ctx, c, wire.NotifyMute, &request.Order, &request)
	return reply.Mute, err
}

// Unmute lifts one mute, or all.
func (c *Client) Unmute(ctx context.Context, request wire.UnmuteRequest) error {
	if err := lower(&request.Agent); err != nil {
		return err
	}
	_, err := order[wire.EmptyReply](ctx, c, wire.NotifyUnmute, &request.Order, &request)
	return err
}

// NotifyStatus returns the webhooks and the mutes.
func (c *Client) NotifyStatus(ctx context.Context) (wire.NotifyStatus, error) {
	return call[wire.NotifyStatus](ctx, c, route{endpoint: wire.QueryNotify}, &wire.NotifyRequest{})
}

// TestWebhook has one test notification sent, and waits for the outcome. Give ctx a
// deadline: a test is not tried again, so a failover can leave it without one.
func (c *Client) TestWebhook(ctx context.Context, request wire.WebhookRequest) (wire.WebhookTest, error) {
	asked, err := order[wire.TestReply](ctx, c, wire.NotifyTest, &request.Order, &request)
	if err != nil {
		return wire.WebhookTest{}, err
	}
	for delays := link.Backoff(time.Second); link.Sleep(ctx, delays.NextBackOff()); {
		status, err := c.NotifyStatus(ctx)
		if err != nil {
			return wire.WebhookTest{}, err
		}
		for _, w := range status.Webhooks {
			if w.Name == request.Webhook && w.LastTest != nil && w.LastTest.Serial >= asked.Serial {
				return *w.LastTest, nil
			}
		}
	}
	return wire.WebhookTest{}, fmt.Errorf("the test of webhook %q has no outcome; try again: %w",
		request.Webhook, ctx.Err())
}

// ForgetWebhook drops the progress and the backlog of a webhook that is no longer configured.
func (c *Client) ForgetWebhook(ctx context.Context, request wire.WebhookRequest) error {
	_, err := order[wire.EmptyReply](ctx, c, wire.NotifyForget, &request.Order, &request)
	return err
}
