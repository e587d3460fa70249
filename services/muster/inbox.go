package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/render"
)

func inboxCommands(g *globals) []*cobra.Command {
	inbox := &cobra.Command{
		Use:   "inbox",
		Short: "Listen for messages, read them and answer them",
		Long: `Listen for messages, read them and answer them.

Inside a session these act as its agent, which sees only what it sent or was sent.
Elsewhere they act as the operator, who sees everything.
MESSAGE is an id, or any end of it that is unique, such as the one that ls shows.`,
	}
	inbox.AddCommand(inboxListenCommand(g), inboxLsCommand(g), inboxShowCommand(g), inboxReplyCommand(g), inboxCloseCommand(g))
	return []*cobra.Command{sendCommand(g), inbox}
}

// surroundingMail is the operator's only outside any session. One that has ended must not gain the operator's voice.
func surroundingMail(ctx context.Context, in *invocation, by string) (muster.Mail, error) {
	actor, err := in.Surrounding(ctx)
	if errors.Is(err, muster.ErrNoSession) {
		return in.Mail(by), nil
	}
	if err != nil {
		return muster.Mail{}, err
	}
	return actor.Mail(), nil
}

// withMail makes one request within --timeout.
func withMail[Reply any](ctx context.Context, in *invocation, by string, ask func(context.Context, muster.Mail) (Reply, error)) (reply Reply, err error) {
	ctx, cancel := in.bound(ctx, 0)
	defer cancel()
	mail, err := surroundingMail(ctx, in, by)
	if err != nil {
		return reply, err
	}
	return ask(ctx, mail)
}

// senderFlag adds --by without --note, which is public and would pass for part of the message.
func senderFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("by", userName(), "`name` of the operator, for the record")
}

func parseMessageRef(s string) (wire.MessageRef, error) {
	ref := wire.MessageRef(s)
	err := ref.Check()
	return ref, err
}

func inboxLsCommand(g *globals) *cobra.Command {
	query := wire.MessagesQuery{Limit: new(wire.MaxListLimit)}
	cmd := &cobra.Command{Use: "ls", Short: "List the open messages, oldest first", Args: exactArgs(0)}
	parsedFlag(cmd, &query.To, "agent", "show only those to the agent of this `name`", wire.ParseAgent)
	parsedFlag(cmd, &query.From, "from", "show only those from the agent of this `name`", wire.ParseAgent)
	all := cmd.Flags().Bool("all", false, "show closed ones too")
	return clientCommand(g, cmd, func(ctx context.Context, in *invocation) error {
		if !*all {
			query.States = []wire.MessageState{wire.MessagePending, wire.MessageDelivered, wire.MessageAccepted}
		}
		letters, err := allPages(ctx, in, func(ctx context.Context, page wire.Page) ([]wire.Letter, wire.Page, error) {
			query.Page = page
			list, err := withMail(ctx, in, "", func(ctx context.Context, mail muster.Mail) (wire.Messages, error) { return mail.List(ctx, query) })
			return list.Messages, list.NextPage, err
		})
		if err != nil {
			return err
		}
		return printReply(in, wire.Messages{Messages: letters}, (*render.Screen).Messages)
	})
}

func inboxShowCommand(g *globals) *cobra.Command {
	var message wire.MessageRef
	cmd := &cobra.Command{Use: "show MESSAGE", Short: "Print a message, its state and its reply", Args: oneArg(&message, parseMessageRef)}
	wait := cmd.Flags().Bool("wait", false, "first wait until it is closed")
	return clientCommand(g, cmd, func(ctx context.Context, in *invocation) error {
		exchange, err := withMail(ctx, in, "", func(ctx context.Context, mail muster.Mail) (wire.Exchange, error) { return mail.Show(ctx, message) })
		if err == nil && *wait {
			exchange, err = awaitReply(ctx, in, exchange.Message.ID.Ref())
		}
		if err != nil {
			return err
		}
		return printReply(in, exchange, (*render.Screen).Exchange)
	})
}

func inboxReplyCommand(g *globals) *cobra.Command {
	var message wire.MessageRef
	var answer wire.Answer
	cmd := &cobra.Command{
		Use:   "reply MESSAGE TEXT",
		Short: "Answer a message, which closes it",
		Long:  "Answer a message, which closes it.\n\nTEXT is - to read it from standard input.",
		Args: cobra.MatchAll(exactArgs(2), func(cmd *cobra.Command, args []string) (err error) {
			if message, err = parseMessageRef(args[0]); err == nil {
				answer.Text, err = messageText(args[1], cmd.InOrStdin())
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&answer.Failed, "failed", false, "say that what was asked could not be done")
	cmd.SetFlagErrorFunc(textMistakenForFlag)
	by := senderFlag(cmd)
	return clientCommand(g, cmd, func(ctx context.Context, in *invocation) error {
		return closeMessage(ctx, in, *by, func(ctx context.Context, mail muster.Mail) (wire.Message, error) {
			return mail.Reply(ctx, message, answer)
		})
	})
}

func inboxCloseCommand(g *globals) *cobra.Command {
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
			return exactArgs(max(1, len(args)))(cmd, args)
		},
	}
	by := senderFlag(cmd)
	return clientCommand(g, cmd, func(ctx context.Context, in *invocation) error {
		for _, message := range messages {
			if err := closeMessage(ctx, in, *by, func(ctx context.Context, mail muster.Mail) (wire.Message, error) { return mail.Close(ctx, message) }); err != nil {
				return err
			}
		}
		return nil
	})
}

func closeMessage(ctx context.Context, in *invocation, by string, ask func(context.Context, muster.Mail) (wire.Message, error)) error {
	closed, err := withMail(ctx, in, by, ask)
	if err != nil {
		return err
	}
	return printReply(in, wire.MessageReply{Message: closed}, (*render.Screen).MessageClosed)
}
