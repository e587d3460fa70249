package mail

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
	"github.com/muster/muster/services/muster/internal/serving"
)

func inboxListenCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "listen [flags] [-- COMMAND [ARG...]]",
		Short: "Print an agent's messages as they come, or have a command answer each",
		Long: `Print an agent's messages as they come, or have a command answer each.

The command gets the text on standard input, the id in MUSTER_MESSAGE and the sender in
MUSTER_MESSAGE_FROM. Its output is the reply, marked as failed unless it exits with 0.
If the listener is stopped or killed meanwhile, the next one gets that message again.`,
		Example: `  muster inbox listen --agent reviewer
  muster inbox listen --agent shouter -- tr a-z A-Z`,
	}
	describe := base.ServingFlags(g, cmd)
	asJSON := cmd.Flags().Bool("json", false, "print each message as a line of JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, err := describe(append(args, cmd.CommandPath())) // It wants a command, and this needs none.
		if config.Args = args; err != nil {
			return err
		}
		if len(args) > 0 && *asJSON {
			return base.UsageError("--json is for printing messages, and a command is given them instead; leave one of the two out")
		}
		return serving.Run(cmd.Context(), config, func(ctx context.Context, server *serving.Server) error {
			l := listener{Server: server, in: &base.Invocation{Timeout: g.Timeout, JSON: *asJSON, Out: cmd.OutOrStdout()}}
			if len(args) == 0 {
				return l.listen(ctx, l.print)
			}
			return l.listen(ctx, l.answer)
		})
	}
	return cmd
}

// listener is one session of `inbox listen`.
type listener struct {
	*serving.Server
	in *base.Invocation
}

func (l listener) listen(ctx context.Context, handle func(context.Context, wire.Letter) error) error {
	for {
		letter, err := l.Session.Receive(ctx)
		if err == nil {
			err = handle(ctx, letter)
		}
		switch {
		case errors.Is(err, syscall.EPIPE): // Whoever read our output has left, and the message goes to the next listener.
			return nil
		case errors.Is(err, muster.ErrConflict), errors.Is(err, muster.ErrNotFound): // Somebody else has taken it or closed it.
		case err != nil:
			return err
		}
	}
}

// record tells the mesh what has happened. It tries through any outage, and for --timeout after a signal.
func (l listener) record(ctx context.Context, tell func(context.Context) (wire.Message, error)) (wire.Message, error) {
	ctx, cancel := serving.Outlast(ctx, l.in.Timeout)
	defer cancel()
	return serving.Persist(ctx, tell)
}

// print prints before it accepts, so that a crash between the two shows a message twice and not never.
func (l listener) print(ctx context.Context, letter wire.Letter) error {
	if err := base.PrintReply(l.in, letter, (*render.Screen).Letter); err != nil {
		return err
	}
	_, err := l.record(ctx, func(ctx context.Context) (wire.Message, error) {
		if letter.FYI {
			return l.Session.Mail().Close(ctx, letter.ID.Ref())
		}
		return l.Session.Accept(ctx, letter.ID)
	})
	return err
}

func (l listener) answer(ctx context.Context, letter wire.Letter) error {
	mail := l.Session.Mail()
	_, err := l.record(ctx, func(ctx context.Context) (wire.Message, error) { return l.Session.AcceptWhileLive(ctx, letter.ID) })
	if err != nil {
		return err
	}
	result, err := l.Execute(ctx, messageJob(letter))
	for errors.Is(err, muster.ErrLapsed) { // An outage stopped the command. If the session outlives that, the message is still ours.
		serving.Say("the command for message %s was stopped: %v", letter.ID.Short(), err)
		if letter.Message, err = l.record(ctx, func(ctx context.Context) (wire.Message, error) { return l.Session.AcceptWhileLive(ctx, letter.ID) }); err == nil {
			letter.Redelivery = true
			result, err = l.Execute(ctx, messageJob(letter))
		}
	}
	if err != nil {
		return err
	}
	answer := answerFrom(result)
	if answer.Failed {
		serving.Say("message %s: %s", letter.ID.Short(), trouble(result))
	}
	_, err = l.record(ctx, func(ctx context.Context) (wire.Message, error) {
		if letter.ReplyTo != "" || letter.FYI && answer == (wire.Answer{}) {
			return mail.Close(ctx, letter.ID.Ref())
		}
		return mail.Reply(ctx, letter.ID.Ref(), answer)
	})
	return err
}

func messageJob(letter wire.Letter) serving.Job {
	flag := map[bool]string{true: "1"}
	return serving.Job{Stdin: []byte(letter.Text), Capture: wire.MaxMessageBytes, Env: []string{
		"MUSTER_MESSAGE=" + string(letter.ID),
		"MUSTER_MESSAGE_FROM=" + string(letter.From),
		"MUSTER_MESSAGE_REPLY_TO=" + string(letter.ReplyTo),
		"MUSTER_MESSAGE_FYI=" + flag[letter.FYI],
		"MUSTER_MESSAGE_FAILED=" + flag[letter.Failed],
		"MUSTER_MESSAGE_REDELIVERY=" + flag[letter.Redelivery],
	}}
}

// trouble says why a command's output is no whole answer, if it is not.
func trouble(result serving.Result) string {
	var troubles []string
	if result.Code != 0 {
		troubles = append(troubles, fmt.Sprintf("the command exited with %d", result.Code))
	}
	if result.Cut || wire.TextSize(string(result.Output)) > wire.MaxMessageBytes {
		troubles = append(troubles, fmt.Sprintf("the output was cut at the limit of %d bytes", wire.MaxMessageBytes))
	}
	return strings.Join(troubles, "; ")
}

// answerFrom always returns an answer that the mesh will take.
func answerFrom(result serving.Result) wire.Answer {
	output, note := strings.ToValidUTF8(string(result.Output), string(unicode.ReplacementChar)), trouble(result)
	if note == "" {
		return wire.Answer{Text: output}
	}
	note = "[muster: " + note + "]\n"
	if output = wire.CutText(output, wire.MaxMessageBytes-wire.TextSize("\n"+note)); output != "" && !strings.HasSuffix(output, "\n") {
		output += "\n"
	}
	return wire.Answer{Text: output + note, Failed: true}
}
