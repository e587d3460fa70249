package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/render"
	"github.com/muster/muster/services/notify"
)

func notifyCommands(g *globals) []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "notify",
		Short: "Look after the webhooks that alarms are sent to",
		Long: `Look after the webhooks that alarms are sent to.

"muster up" and "muster serve" read them from the environment, or from the file that --webhooks names:

  MUSTER_WEBHOOK_OPS_URL=https://example.com/hooks/muster
  MUSTER_WEBHOOK_OPS_SECRET=whsec_...
  MUSTER_WEBHOOK_CHAT_URL=https://hooks.slack.com/services/...
  MUSTER_WEBHOOK_CHAT_FORMAT=slack`,
	}
	list := replyCommand(g, &cobra.Command{Use: "ls", Short: "Show each webhook's state, and what is muted", Args: exactArgs(0)},
		func(ctx context.Context, in *invocation) (wire.NotifyStatus, error) { return in.NotifyStatus(ctx) }, (*render.Screen).NotifyStatus)
	cmd.AddCommand(list, notifyTestCommand(g), notifyForgetCommand(g))
	return []*cobra.Command{cmd, muteCommand(g), unmuteCommand(g)}
}

func notifyTestCommand(g *globals) *cobra.Command {
	var request wire.WebhookRequest
	cmd := &cobra.Command{Use: "test WEBHOOK", Short: "Send a test notification, and say how it went", Args: oneArg(&request.Webhook, parseWebhookName)}
	orderFlags(cmd, &request.Order)
	return operatorOnly(clientCommand(g, cmd, func(ctx context.Context, in *invocation) error {
		reachable, cancel := in.bound(ctx, 0) // The long wait below is for the receiver, not for a missing mesh.
		defer cancel()
		if _, err := in.NotifyStatus(reachable); err != nil {
			return err
		}
		ctx, cancel = in.bound(ctx, 2*notify.Timeout) // An attempt may be under way.
		defer cancel()
		outcome, err := in.TestWebhook(ctx, request)
		if err != nil {
			return err
		}
		err = printReply(in, outcome, func(screen *render.Screen, outcome wire.WebhookTest) {
			if outcome.Error == "" {
				screen.Line("Webhook %s accepted a test notification.", request.Webhook)
			}
		})
		if outcome.Error != "" {
			return fmt.Errorf("webhook %s failed: %s", request.Webhook, outcome.Error)
		}
		return err
	}))
}

func notifyForgetCommand(g *globals) *cobra.Command {
	var request wire.WebhookRequest
	cmd := &cobra.Command{Use: "forget WEBHOOK", Short: "Drop the backlog of a webhook that is no longer configured", Args: oneArg(&request.Webhook, parseWebhookName)}
	orderFlags(cmd, &request.Order)
	return operatorOnly(replyCommand(g, cmd, func(ctx context.Context, in *invocation) (wire.EmptyReply, error) {
		return wire.EmptyReply{}, in.ForgetWebhook(ctx, request)
	}, func(screen *render.Screen, _ wire.EmptyReply) {
		screen.Line("Webhook %s is forgotten.", request.Webhook)
	}))
}

func parseWebhookName(s string) (wire.WebhookName, error) {
	name := wire.WebhookName(strings.ToLower(s))
	return name, name.Check()
}

// webhookFlags has a hosting command read its webhooks into config before it runs. No flag takes a URL or a secret, which ps would show.
func webhookFlags(cmd *cobra.Command, config *mesh.Config) {
	path := cmd.Flags().String("webhooks", "", "`file` of the webhooks that alarms are sent to; see: muster notify --help")
	parsedFlag(cmd, &config.NotifyQuiet, "notify-quiet", "`duration` for which a notification waits for one more alarm (default "+notify.DefaultQuiet.String()+")",
		durationWithin(10*time.Millisecond, time.Minute))
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		var file []byte
		if strings.Contains(*path, "://") {
			err = fmt.Errorf("--webhooks takes a file, not a URL; see: muster notify --help")
		} else if *path != "" {
			file, err = os.ReadFile(*path)
		}
		if err == nil {
			config.Webhooks, err = notify.Parse(string(file), os.Environ())
		}
		if err != nil {
			return exit.Error{Code: exit.Usage, Err: err}
		}
		return nil
	}
}
