package mail

import (
	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/agent/jobs"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func inboxListenCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "listen [flags] [-- COMMAND [ARG...]]",
		Short: "Print an agent's messages as they come, or have a command answer each",
		Long: `Print an agent's messages as they come, or have a command answer each.

The command gets the text on standard input, the id in MUSTER_MESSAGE and the sender in
MUSTER_MESSAGE_FROM. Its output is the reply, marked as failed unless it exits with 0.
If the listener is stopped or killed meanwhile, the next one gets that message again.

It also gets each post in the agent's channels, with the channel in MUSTER_CHANNEL.
The output for a post is sent nowhere. These variables are set when they apply:

  MUSTER_MESSAGE_REPLY_TO     the id of the message that this one answers
  MUSTER_MESSAGE_FYI          1 if it needs no answer, as no reply or post does
  MUSTER_MESSAGE_FAILED       1 if it is a reply that reports a failure
  MUSTER_MESSAGE_REDELIVERY   1 if it may have been seen before
  MUSTER_POST                 the post's number
  MUSTER_POST_MENTIONED       1 if the post mentions this agent
  MUSTER_POST_LOST            how many posts aged out unread before this one

Several listeners of one agent answer different messages at once, but take a
channel's posts one at a time.`,
		Example: `  muster inbox listen --agent reviewer
  muster inbox listen --agent shouter -- tr a-z A-Z`,
	}
	base.ServerCommand(g, cmd, func(flags *base.AgentFlags, args []string) (jobs.Loop, error) {
		if len(args) > 0 && flags.JSON && !flags.Detach {
			return nil, base.UsageError(
				"--json is for printing messages, and a command is given them instead; leave one of the two out")
		}
		in := &base.Invocation{JSON: flags.JSON, Out: cmd.OutOrStdout()}
		return jobs.Listener(&jobs.Printers{
			Letter: func(letter wire.Letter) error { return base.PrintReply(in, letter, (*render.Screen).Letter) },
			Post:   func(post wire.Post) error { return base.PrintReply(in, post, (*render.Screen).Post) },
		}), nil
	})
	cmd.Flag("json").Usage = "print each message as a line of JSON; with --detach, the session too"
	return cmd
}
