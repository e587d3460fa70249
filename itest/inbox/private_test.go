//go:build unix

package inbox

import (
	"bytes"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

const secret = "swordfish"

func TestOnlySenderRecipientAndOperatorCanTouchAMessage(t *testing.T) {
	f := start(t)
	alice, bob, eve := f.Session("alice"), f.Session("bob"), f.Session("eve")
	id := f.send(alice.Mail(), "bob", secret)
	for _, party := range []muster.Mail{f.Session("alice").Mail(), bob.Mail(), f.operator} {
		rig.Same(t, "text", rig.Must(party.Show(f.Ctx, id.Ref()))(t).Message.Text, secret)
		rig.Same(t, "preview", rig.Must(party.List(f.Ctx, wire.MessagesQuery{}))(t).Messages[0].Text, secret)
	}
	for _, err := range []error{
		rig.ErrorOf(eve.Mail().Show(f.Ctx, id.Ref())), rig.ErrorOf(eve.Mail().Await(f.Ctx, id.Ref())),
		rig.ErrorOf(eve.Accept(f.Ctx, id)),
		rig.ErrorOf(eve.Mail().Close(f.Ctx, id.Ref())), rig.ErrorOf(eve.Mail().Reply(f.Ctx, id.Ref(), wire.Answer{})),
	} {
		rig.Is(t, err, muster.ErrNotFound)
	}
	reply := f.reply(bob.Mail(), id, secret).Reply
	rig.Is(t, rig.ErrorOf(eve.Mail().Show(f.Ctx, reply.Ref())), muster.ErrNotFound)
	rig.Same(t, "what another lists",
		len(rig.Must(eve.Mail().List(f.Ctx, wire.MessagesQuery{To: "bob"}))(t).Messages), 0)
	f.nothingFor(eve)
}

func TestTextIsInNoPublicViewFromSendingToForgetting(t *testing.T) {
	f := start(t)
	events, stored := rig.Must(f.Conn.SubscribeSync("muster.default.event.>"))(t),
		rig.Must(f.Conn.SubscribeSync("muster.default.sys.ledger.stored"))(t)
	rig.Check(t, f.Conn.Flush())
	alice, bob := f.Session("alice"), f.Session("bob")
	id := f.send(alice.Mail(), "bob", secret)
	f.receive(bob)
	f.KillSession(bob.ID())
	bob = f.Session("bob")
	f.take(bob)
	f.Clock.Step(wire.DefaultDeadline)
	rig.Same(t, "overdue", f.show(id).Overdue, true)
	rig.Must(f.operator.Close(f.Ctx, f.reply(bob.Mail(), id, secret).Reply.Ref()))(t)
	f.reply(f.operator, f.send(f.operator, "bob", secret), secret)

	views := map[string]string{
		"a second reply's refusal": rig.ErrorOf(bob.Mail().Reply(f.Ctx, id.Ref(), wire.Answer{Text: secret})).Error(),
		"a long text's refusal": rig.ErrorOf(bob.Mail().Send(f.Ctx,
			wire.Draft{To: "alice", Text: strings.Repeat(secret, 20_000)})).Error(),
	}
	f.Clock.Step(wire.DefaultSettings().Retention.Duration())
	rig.Same(t, "messages", len(f.list()), 0)
	for _, args := range []string{"log --all", "log --json", "alarms", "alarms --json", "ls --json", "status --json"} {
		views[args] = f.shell().OK(strings.Fields(args)...)
	}
	views["changes"] = string(
		rig.Must(f.Conn.Request("muster.default.query.changes", []byte(`{"last":1000}`), rig.Patience))(t).Data)
	for strings.Count(views["events"], string(wire.FactMessageForgotten)) < 8 {
		event := rig.Next(t, events).Data
		views["events"] += string(event)
		if bytes.Contains(event, []byte(`"key":"message/`)) && bytes.Contains(event, []byte(`"sum"`)) {
			t.Errorf("an event has a digest of the text: %s", event)
		}
	}
	for name, view := range views {
		if strings.Contains(view, secret) {
			t.Errorf("%s shows the text: %.2000s", name, view)
		}
	}
	for _, name := range []string{"log --all", "log --json", "changes", "events"} {
		rig.Same(t, "texts written in "+name, strings.Count(views[name], string(wire.FactMessageWritten)), 4)
	}
	var ledger string
	for strings.Count(ledger, string(wire.FactMessageForgotten)) < 8 {
		ledger += string(rig.Next(t, stored).Data)
	}
	rig.Same(t, "copies in the ledger",
		[]int{strings.Count(ledger, secret), strings.Count(ledger, `"private":"`+secret)}, []int{4, 4})
}
