package mail

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/render"
)

func sendCommand(g *base.Globals) *cobra.Command {
	var draft wire.Draft
	var deadline time.Duration
	cmd := &cobra.Command{
		Use:   "send AGENT TEXT",
		Short: "Send an agent a message, from the surrounding session or as the operator",
		Long: `Send an agent a message, from the surrounding session or as the operator.

TEXT is - to read it from standard input. The message waits until the agent listens.
This prints its id, or with --wait the reply. With --wait it exits 1 if the reply reports
a failure or the message is closed without one. It exits 75 at the deadline, and the
message stays open.

With --operator it goes to a person, who is told by an alarm, and finds it in the console and in inbox ls.`,
		Example: `  muster send reviewer "Is the parser ready to merge?" --wait
  git diff | muster send reviewer - --deadline 10m
  muster send --operator "May I drop the old table?" --wait`,
		Args: func(cmd *cobra.Command, args []string) (err error) {
			draft.To, err = recipient(cmd, args, draft.ToOperator)
			if err != nil {
				return err
			}
			draft.Text, err = readText(args[len(args)-1], cmd.InOrStdin(), wire.MaxMessageBytes)
			if err == nil && draft.Text == "" {
				return errors.New("the text is empty, so nothing was sent")
			}
			draft.Deadline = wire.ToMillis(deadline)
			return err
		},
	}
	cmd.Flags().BoolVar(&draft.ToOperator, "operator", false, "send it to a person, and name no AGENT")
	cmd.Flags().BoolVar(&draft.Awaited, "wait", false, "wait until the deadline for the reply, and print it")
	cmd.Flags().BoolVar(&draft.FYI, "fyi", false, "it needs no answer, so it has no deadline")
	base.ParsedFlag(cmd, &deadline, "deadline",
		"`duration` after which an unanswered message raises an alarm (default 1h)",
		base.DurationWithin(time.Millisecond, wire.MaxLifetime))
	cmd.MarkFlagsMutuallyExclusive("fyi", "deadline")
	cmd.MarkFlagsMutuallyExclusive("fyi", "wait")
	cmd.SetFlagErrorFunc(textMistakenForFlag)
	by := senderFlag(cmd)
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		sent, err := withMail(ctx, in, *by, func(ctx context.Context, mail muster.Mail) (wire.SendReply, error) {
			if draft.ToOperator {
				if err := in.CheckUpgraded(ctx); err != nil {
					return wire.SendReply{}, err
				}
			}
			return mail.Send(ctx, draft)
		})
		if err != nil {
			return err
		}
		if sent.Warning != "" {
			in.Notice("warning: " + sent.Warning)
		}
		if !draft.Awaited {
			return base.PrintReply(in, sent, (*render.Screen).Sent)
		}
		ctx, cancel := context.WithTimeout(ctx, draft.Within())
		defer cancel()
		exchange, err := awaitReply(ctx, in, sent.Message.ID.Ref())
		if err != nil && ctx.Err() != nil {
			return exit.Error{
				Code: exit.Held,
				Err: fmt.Errorf(
					"no reply came by the deadline, and the message stays open; wait on with: "+
						"muster inbox show --wait %s", sent.Message.ID.Short()),
			}
		}
		if err != nil {
			return fmt.Errorf("message %s was sent, but: %w", sent.Message.ID.Short(), err)
		}
		return errors.Join(base.PrintReply(in, exchange, (*render.Screen).ReplyText), disappointment(exchange))
	})
}

// recipient returns the agent that the arguments name, which for the operator is none.
func recipient(cmd *cobra.Command, args []string, operator bool) (wire.Agent, error) {
	if operator && len(args) != 1 {
		return "", errors.New("with --operator, give only the text, in quotes: muster send --operator TEXT")
	}
	if operator {
		return "", nil
	}
	if err := base.ExactArgs(2)(cmd, args); err != nil {
		return "", err
	}
	return wire.ParseAgent(args[0])
}

// awaitReply follows the surrounding seat into its next session, if one opens within --timeout.
func awaitReply(ctx context.Context, in *base.Invocation, message wire.MessageRef) (wire.Exchange, error) {
	var last muster.Mail
	for giveUp := time.Now().Add(in.Timeout); ; {
		var exchange wire.Exchange
		mail, err := surroundingMail(ctx, in, "")
		if err == nil {
			exchange, err = mail.Await(ctx, message)
		}
		if errors.Is(err, muster.ErrUnavailable) || mail != last && mail != (muster.Mail{}) {
			last, giveUp = mail, time.Now().Add(in.Timeout)
		}
		again := errors.Is(err, muster.ErrNotLive) || errors.Is(err, muster.ErrUnavailable)
		if !again || time.Now().After(giveUp) || !link.Sleep(ctx, 100*time.Millisecond) {
			return exchange, err
		}
	}
}

// disappointment returns why a closed message did not get what it asked for, if it did not.
func disappointment(exchange wire.Exchange) error {
	switch id := exchange.Message.ID.Short(); {
	case exchange.Reply == nil:
		return fmt.Errorf("message %s was closed without a reply", id)
	case exchange.Reply.Failed:
		return fmt.Errorf("the reply to message %s reports a failure", id)
	}
	return nil
}

func textMistakenForFlag(_ *cobra.Command, err error) error {
	if strings.HasPrefix(err.Error(), "unknown") {
		return fmt.Errorf("%w; put -- before a text that starts with a dash", err)
	}
	return err
}

// readText returns an argument, or for "-" standard input. It refuses what could not be kept exactly.
func readText(arg string, stdin io.Reader, most int) (string, error) {
	if arg == "-" {
		read, err := io.ReadAll(io.LimitReader(transform.NewReader(stdin, unicode.BOMOverride(transform.Nop)),
			int64(most)+1))
		if err != nil {
			return "", fmt.Errorf("read the text from standard input: %w", err)
		}
		arg = string(read)
	}
	switch {
	case len(arg) > most || utf8.ValidString(arg) && wire.TextSize(arg) > most:
		return "", fmt.Errorf(
			"the text is over the limit of %s, in which a quote or a line end counts twice; "+
				"send the path of a file instead", units.Size(most))
	case !utf8.ValidString(arg):
		return "", errors.New("the text is not UTF-8; convert it with iconv, or encode it with base64")
	}
	return arg, nil
}
