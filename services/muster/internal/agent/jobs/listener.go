package jobs

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"unicode"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// Printers show what a listener without a command is given.
type Printers struct {
	Letter func(wire.Letter) error
	Post   func(wire.Post) error
}

// Listener returns the loop of `inbox listen`. With a command it runs that for each message and post, and else it
// shows them.
func Listener(show *Printers) Loop {
	return func(ctx context.Context, s *Server) error { return listener{Server: s, show: show}.listen(ctx) }
}

type listener struct {
	*Server
	show *Printers
}

// listen takes messages and posts in turn, so that neither starves the other.
func (l listener) listen(ctx context.Context) error {
	for {
		came, err := l.Session.Listen(ctx)
		if came.Message != nil {
			err = l.asJob(func() error { return l.takeLetter(ctx, *came.Message) })
		}
		if came.Posts && err == nil {
			err = l.asJob(func() error { return l.takePosts(ctx) })
		}
		switch {
		// Whoever read our output has left, and the message goes to the next listener.
		case errors.Is(err, syscall.EPIPE):
			return nil
		// Somebody else has taken it or closed it.
		case errors.Is(err, muster.ErrConflict), errors.Is(err, muster.ErrNotFound):
		case err != nil:
			return err
		}
	}
}

func (l listener) asJob(do func() error) error {
	defer l.activity.begin()()
	return do()
}

func (l listener) takeLetter(ctx context.Context, letter wire.Letter) error {
	if len(l.config.Args) == 0 {
		return l.print(ctx, letter)
	}
	return l.answer(ctx, letter)
}

// print prints before it accepts, so that a crash between the two shows a message twice and not never.
func (l listener) print(ctx context.Context, letter wire.Letter) error {
	if err := l.show.Letter(letter); err != nil {
		return err
	}
	_, err := Record(ctx, l.Server, func(ctx context.Context) (wire.Message, error) {
		if letter.FYI {
			return l.Session.Mail().Close(ctx, letter.ID.Ref())
		}
		return l.Session.Accept(ctx, letter.ID)
	})
	return err
}

func (l listener) answer(ctx context.Context, letter wire.Letter) error {
	mail := l.Session.Mail()
	accept := func(ctx context.Context) (wire.Message, error) { return l.Session.AcceptWhileLive(ctx, letter.ID) }
	_, err := Record(ctx, l.Server, accept)
	if err != nil {
		return err
	}
	result, err := l.Execute(ctx, messageJob(letter))
	// An outage stopped the command. If the session outlives that, the message is still ours.
	for errors.Is(err, muster.ErrLapsed) {
		l.Say("the command for message %s was stopped: %v", letter.ID.Short(), err)
		letter.Message, err = Record(ctx, l.Server, accept)
		if err == nil {
			letter.Redelivery = true
			result, err = l.Execute(ctx, messageJob(letter))
		}
	}
	if err != nil {
		return err
	}
	answer := answerFrom(result)
	if answer.Failed {
		l.Say("message %s: %s", letter.ID.Short(), trouble(result))
	}
	_, err = Record(ctx, l.Server, func(ctx context.Context) (wire.Message, error) {
		if letter.ReplyTo != "" || letter.FYI && answer == (wire.Answer{}) {
			return mail.Close(ctx, letter.ID.Ref())
		}
		return mail.Reply(ctx, letter.ID.Ref(), answer)
	})
	return err
}

// flag gives the value of a variable that is 1 or unset.
var flag = map[bool]string{true: "1"}

func messageJob(letter wire.Letter) Job {
	return Job{Stdin: []byte(letter.Text), Capture: wire.MaxMessageBytes, Env: []string{
		"MUSTER_MESSAGE=" + string(letter.ID),
		"MUSTER_MESSAGE_FROM=" + string(letter.From),
		"MUSTER_MESSAGE_REPLY_TO=" + string(letter.ReplyTo),
		"MUSTER_MESSAGE_FYI=" + flag[letter.FYI],
		"MUSTER_MESSAGE_FAILED=" + flag[letter.Failed],
		"MUSTER_MESSAGE_REDELIVERY=" + flag[letter.Redelivery],
	}}
}

// trouble says why a command's output is no whole answer, if it is not.
func trouble(result Result) string {
	var troubles []string
	if result.Code != 0 {
		troubles = append(troubles, fmt.Sprintf("the command exited with %d", result.Code))
	}
	if result.Cut || wire.TextSize(string(result.Output)) > wire.MaxMessageBytes {
		troubles = append(troubles, fmt.Sprintf("the output was cut at the limit of %s",
			units.Size(wire.MaxMessageBytes)))
	}
	return strings.Join(troubles, "; ")
}

// answerFrom always returns an answer that the mesh will take.
func answerFrom(result Result) wire.Answer {
	output, note := strings.ToValidUTF8(string(result.Output), string(unicode.ReplacementChar)), trouble(result)
	if note == "" {
		return wire.Answer{Text: output}
	}
	note = "[muster: " + note + "]\n"
	output = wire.CutText(output, wire.MaxMessageBytes-wire.TextSize("\n"+note))
	if output != "" && !strings.HasSuffix(output, "\n") {
		output += "\n"
	}
	return wire.Answer{Text: output + note, Failed: true}
}
