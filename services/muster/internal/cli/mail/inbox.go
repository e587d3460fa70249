package mail

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

// senderFlag adds --by without --note, which is public and would pass for part of the message.
func senderFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("by", base.UserName(), "`name` of the operator, for the record")
}

func parseMessageRef(s string) (wire.MessageRef, error) {
	ref := wire.MessageRef(s)
	err := ref.Check()
	return ref, err
}

func inboxLsCommand(g *base.Globals) *cobra.Command {
	query := wire.MessagesQuery{Limit: new(wire.MaxListLimit)}
	cmd := &cobra.Command{Use: "ls", Short: "List the open messages, oldest first", Args: base.ExactArgs(0)}
	base.ParsedFlag(cmd, &query.To, "agent", "show only those to the agent of this `name`", wire.ParseAgent)
	base.ParsedFlag(cmd, &query.From, "from", "show only those from the agent of this `name`", wire.ParseAgent)
	cmd.Flags().BoolVar(&query.ToOperator, "operator", false, "show only those to the operator")
	cmd.MarkFlagsMutuallyExclusive("agent", "operator")
	all := cmd.Flags().Bool("all", false, "show closed ones too")
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		if !*all {
			query.States = []wire.MessageState{wire.MessagePending, wire.MessageDelivered, wire.MessageAccepted}
		}
		return base.List[wire.Letter, wire.Messages]{
			Read: func(ctx context.Context, page wire.Page) ([]wire.Letter, wire.Page, error) {
				query.Page = page
				list, err := withMail(ctx, in, "", func(ctx context.Context, mail muster.Mail) (wire.Messages, error) {
					if query.ToOperator {
						if err := in.CheckUpgraded(ctx); err != nil {
							return wire.Messages{}, err
						}
					}
					return mail.List(ctx, query)
				})
				return list.Messages, list.NextPage, err
			},
			Reply: func(letters []wire.Letter) wire.Messages { return wire.Messages{Messages: letters} },
			Show:  (*render.Screen).Messages,
		}.Print(ctx, in)
	})
}

func inboxShowCommand(g *base.Globals) *cobra.Command {
	var message wire.MessageRef
	cmd := &cobra.Command{
		Use: "show MESSAGE", Short: "Print a message, its state and its reply",
		Args: base.OneArg(&message, parseMessageRef),
	}
	wait := cmd.Flags().Bool("wait", false, "first wait until it is closed")
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		exchange, err := withMail(ctx, in, "", func(ctx context.Context, mail muster.Mail) (wire.Exchange, error) {
			return mail.Show(ctx, message)
		})
		if err == nil && *wait {
			exchange, err = awaitReply(ctx, in, exchange.Message.ID.Ref())
		}
		if err != nil {
			return err
		}
		return base.PrintReply(in, exchange, (*render.Screen).Exchange)
	})
}

func inboxReplyCommand(g *base.Globals) *cobra.Command {
	var message wire.MessageRef
	var answer wire.Answer
	cmd := &cobra.Command{
		Use:   "reply MESSAGE TEXT",
		Short: "Answer a message, which closes it",
		Long:  "Answer a message, which closes it.\n\nTEXT is - to read it from standard input.",
		Args: cobra.MatchAll(base.ExactArgs(2), func(cmd *cobra.Command, args []string) (err error) {
			message, err = parseMessageRef(args[0])
			if err == nil {
				answer.Text, err = readText(args[1], cmd.InOrStdin(), wire.MaxMessageBytes)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&answer.Failed, "failed", false, "say that what was asked could not be done")
	cmd.SetFlagErrorFunc(textMistakenForFlag)
	by := senderFlag(cmd)
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		return closeMessage(ctx, in, *by, func(ctx context.Context, mail muster.Mail) (wire.Message, error) {
			return mail.Reply(ctx, message, answer)
		})
	})
}

func inboxCloseCommand(g *base.Globals) *cobra.Command {
	var messages []wire.MessageRef
	cmd := &cobra.Command{
		Use:   "close MESSAGE...",
		Short: "Close messages without a reply, or withdraw ones that you sent",
		Args: func(cmd *cobra.Command, args []string) error {
			for _, arg := range args {
				message, err := parseMessageRef(arg)
				if err != nil {
					return err
				}
				messages = append(messages, message)
			}
			return base.ExactArgs(max(1, len(args)))(cmd, args)
		},
	}
	by := senderFlag(cmd)
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		for _, message := range messages {
			if err := closeMessage(ctx, in, *by, func(ctx context.Context, mail muster.Mail) (wire.Message, error) {
				return mail.Close(ctx, message)
			}); err != nil {
				return err
			}
		}
		return nil
	})
}

func closeMessage(
	ctx context.Context, in *base.Invocation, by string, ask func(context.Context, muster.Mail) (wire.Message, error),
) error {
	closed, err := withMail(ctx, in, by, ask)
	if err != nil {
		return err
	}
	return base.PrintReply(in, wire.MessageReply{Message: closed}, (*render.Screen).MessageClosed)
}
