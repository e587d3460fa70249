// Package alarms has the commands that say where alarms go, and which are muted.
package alarms

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

// Commands returns them in the order of the help.
func Commands(g *base.Globals) []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "notify",
		Short: "Look after the webhooks that alarms are sent to",
		Long: `Look after the webhooks that alarms are sent to.

"muster up" and "muster serve" read them from the environment, or from the file that --webhooks names:

  MUSTER_WEBHOOK_OPS_URL=https://example.com/hooks/muster
  MUSTER_WEBHOOK_OPS_SECRET=whsec_...
  MUSTER_WEBHOOK_CHAT_URL=https://hooks.slack.com/services/...
  MUSTER_WEBHOOK_CHAT_FORMAT=slack
  MUSTER_WEBHOOK_PAGE_URL=https://events.pagerduty.com/v2/enqueue
  MUSTER_WEBHOOK_PAGE_FORMAT=pagerduty
  MUSTER_WEBHOOK_PAGE_ROUTING_KEY=...

The formats are standard, slack, teams and pagerduty. There may be 32 webhooks.
The environment overrides the file, and HTTPS_PROXY and SSL_CERT_FILE apply. URLs
and secrets stay in that process: the ledger and the logs have only the name.

A secret is whsec_ and 24 to 64 bytes in base64. To rotate it, give the old and the
new with a space between. To remove a webhook, restart without it and run: muster
notify forget NAME. A new name gets no history, but a new URL under an old name gets
that name's backlog.

Teams accepts a request before it posts the card, so look for a test in the channel.
Resolve an open PagerDuty incident yourself if you change the routing key or the
format, or restore a backup that is older than the incident.`,
	}
	list := base.ReplyCommand(g, &cobra.Command{
		Use: "ls", Short: "Show each webhook's state, and what is muted", Args: base.ExactArgs(0),
	},
		func(ctx context.Context, in *base.Invocation) (wire.NotifyStatus, error) { return in.NotifyStatus(ctx) },
		(*render.Screen).NotifyStatus)
	cmd.AddCommand(list, notifyTestCommand(g), notifyForgetCommand(g))
	return []*cobra.Command{cmd, muteCommand(g), unmuteCommand(g)}
}
