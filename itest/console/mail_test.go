//go:build unix

package console

import (
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestMailToTheOperatorIsShownUntilItIsAnsweredOrClosed(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	b := browse(t, f.server.URL)
	mail := f.agent("alice").Mail()
	rig.Must(mail.Send(ctx, wire.Draft{To: "operator", Text: "For the agent of that name"}))(t)
	b.sees("Nothing needs you")

	text := "<b>May I?</b> " + strings.Repeat("Here is why. ", 30) + "That is all."
	asked := rig.Must(mail.Send(ctx, wire.Draft{ToOperator: true, Text: text}))(t).Message
	b.sees("Messages for you", "<b>May I?</b>")
	b.lacks("For the agent")
	b.picture("operator-mail")
	b.activate("Answer")
	b.sees("That is all.")
	b.press("You may")
	b.picture("operator-answer")
	b.activate("Send answer")
	rig.Same(t, "the answer", rig.Must(mail.Await(ctx, asked.ID.Ref()))(t).Reply.Text, "You may")
	b.sees("Nothing needs you")

	told := rig.Must(mail.Send(ctx, wire.Draft{ToOperator: true, Text: "It is done", FYI: true}))(t).Message
	b.activate("Read")
	b.activate("Close message")
	b.sees("Nothing needs you")
	rig.Same(t, "state", rig.Must(mail.Show(ctx, told.ID.Ref()))(t).Message.State, wire.MessageClosed)
}
