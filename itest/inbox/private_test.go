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
	alice, bob, eve := f.open("alice"), f.open("bob"), f.open("eve")
	id := f.send(alice.Mail(), "bob", secret)
	for _, party := range []muster.Mail{f.open("alice").Mail(), bob.Mail(), f.operator} {
		same(t, "text", must(party.Show(f.ctx, id.Ref()))(t).Message.Text, secret)
		same(t, "preview", must(party.List(f.ctx, wire.MessagesQuery{}))(t).Messages[0].Text, secret)
	}
	for _, err := range []error{
		errorOf(eve.Mail().Show(f.ctx, id.Ref())), errorOf(eve.Mail().Await(f.ctx, id.Ref())), errorOf(eve.Accept(f.ctx, id)),
		errorOf(eve.Mail().Close(f.ctx, id.Ref())), errorOf(eve.Mail().Reply(f.ctx, id.Ref(), wire.Answer{})),
	} {
		refused(t, err, muster.ErrNotFound)
	}
	reply := f.reply(bob.Mail(), id, secret).Reply
	refused(t, errorOf(eve.Mail().Show(f.ctx, reply.Ref())), muster.ErrNotFound)
	same(t, "what another lists", len(must(eve.Mail().List(f.ctx, wire.MessagesQuery{To: "bob"}))(t).Messages), 0)
	f.nothingFor(eve)
}

func TestTextIsInNoPublicViewFromSendingToForgetting(t *testing.T) {
	f := start(t)
	events, stored := must(f.conn.SubscribeSync("muster.default.event.>"))(t), must(f.conn.SubscribeSync("muster.default.sys.ledger.stored"))(t)
	check(t, f.conn.Flush())
	alice, bob := f.open("alice"), f.open("bob")
	id := f.send(alice.Mail(), "bob", secret)
	f.receive(bob)
	f.kill(bob)
	bob = f.open("bob")
	f.take(bob)
	f.pass(wire.DefaultDeadline)
	same(t, "overdue", f.show(id).Overdue, true)
	must(f.operator.Close(f.ctx, f.reply(bob.Mail(), id, secret).Reply.Ref()))(t)
	f.reply(f.operator, f.send(f.operator, "bob", secret), secret)

	views := map[string]string{
		"a second reply's refusal": errorOf(bob.Mail().Reply(f.ctx, id.Ref(), wire.Answer{Text: secret})).Error(),
		"a long text's refusal":    errorOf(bob.Mail().Send(f.ctx, wire.Draft{To: "alice", Text: strings.Repeat(secret, 20_000)})).Error(),
	}
	f.pass(wire.DefaultSettings().Retention.Duration())
	same(t, "messages", len(f.list()), 0)
	for _, args := range []string{"log", "log --json", "alarms", "alarms --json", "ls --json", "status --json"} {
		views[args] = f.shell().ok(strings.Fields(args)...)
	}
	views["changes"] = string(must(f.conn.Request("muster.default.query.changes", []byte(`{"last":1000}`), rig.Patience))(t).Data)
	for strings.Count(views["events"], string(wire.FactMessageForgotten)) < 8 {
		event := must(events.NextMsg(rig.Patience))(t).Data
		if views["events"] += string(event); bytes.Contains(event, []byte(`"key":"message/`)) && bytes.Contains(event, []byte(`"sum"`)) {
			t.Errorf("an event has a digest of the text: %s", event)
		}
	}
	for name, view := range views {
		if strings.Contains(view, secret) {
			t.Errorf("%s shows the text: %.2000s", name, view)
		}
	}
	for _, name := range []string{"log", "log --json", "changes", "events"} {
		same(t, "texts written in "+name, strings.Count(views[name], string(wire.FactMessageWritten)), 4)
	}
	var ledger string
	for strings.Count(ledger, string(wire.FactMessageForgotten)) < 8 {
		ledger += string(must(stored.NextMsg(rig.Patience))(t).Data)
	}
	same(t, "copies in the ledger", []int{strings.Count(ledger, secret), strings.Count(ledger, `"private":"`+secret)}, []int{4, 4})
}
