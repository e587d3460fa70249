package alarms

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
	"github.com/muster/muster/services/notify"
)

func notifyTestCommand(g *base.Globals) *cobra.Command {
	var request wire.WebhookRequest
	cmd := &cobra.Command{
		Use: "test WEBHOOK", Short: "Send a test notification, and say how it went",
		Long: "Send a test notification, and say how it went.\n\n" +
			"At PagerDuty it opens an incident, which may page somebody, and then resolves it.",
		Args: base.OneArg(&request.Webhook, parseWebhookName),
	}
	base.OrderFlags(cmd, &request.Order)
	return base.OperatorOnly(base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		reachable, cancel := in.Bound(ctx, 0) // The long wait below is for the receiver, not for a missing mesh.
		defer cancel()
		status, err := in.NotifyStatus(reachable)
		if err != nil {
			return err
		}
		ctx, cancel = in.Bound(ctx, 2*notify.Timeout) // An attempt may be under way.
		defer cancel()
		outcome, err := in.TestWebhook(ctx, request)
		if err != nil {
			return err
		}
		err = base.PrintReply(in, outcome, func(screen *render.Screen, outcome wire.WebhookTest) {
			if outcome.Error == "" {
				screen.Line("Webhook %s accepted a test notification.", request.Webhook)
			}
			for _, w := range status.Webhooks {
				if w.Name == request.Webhook {
					screen.WebhookWarning(w)
				}
			}
		})
		if outcome.Error != "" {
			return fmt.Errorf("webhook %s failed: %s", request.Webhook, outcome.Error)
		}
		return err
	}))
}

func notifyForgetCommand(g *base.Globals) *cobra.Command {
	var request wire.WebhookRequest
	cmd := &cobra.Command{
		Use: "forget WEBHOOK", Short: "Drop the backlog of a webhook that is no longer configured",
		Args: base.OneArg(&request.Webhook, parseWebhookName),
	}
	base.OrderFlags(cmd, &request.Order)
	return base.OperatorOnly(base.ReplyCommand(g, cmd,
		func(ctx context.Context, in *base.Invocation) (wire.EmptyReply, error) {
			return wire.EmptyReply{}, in.ForgetWebhook(ctx, request)
		}, func(screen *render.Screen, _ wire.EmptyReply) {
			screen.Line("Webhook %s is forgotten.", request.Webhook)
		}))
}

func parseWebhookName(s string) (wire.WebhookName, error) {
	name := wire.WebhookName(strings.ToLower(s))
	return name, name.Check()
}
