//go:build unix

package inbox

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/mesh"
)

func TestMessagesKeepTheirTextOrderAndStateThroughCheckpointsARestartAndARestore(t *testing.T) {
	f := start(t)
	bob := f.open("bob")
	for i := range 3 {
		f.send(f.operator, "bob", fmt.Sprint(secret, i))
	}
	f.take(bob)
	f.receive(bob)
	before := f.list()
	must(f.client.ChangeSettings(f.ctx, wire.SettingsRequest{SettingsChange: wire.SettingsChange{HistoryAge: new(wire.Millis(1000))}}))(t)
	f.eventually("the frames that held the texts are trimmed", func() bool {
		return len(f.facts(ledger.FactLedgerTrimmed)) > 0 && len(f.facts(wire.FactMessageWritten)) == 0
	})
	must(f.client.ChangeSettings(f.ctx, wire.SettingsRequest{SettingsChange: wire.SettingsChange{HistoryAge: new(wire.DefaultSettings().HistoryAge)}}))(t)
	f.Restart(t)
	same(t, "messages", f.list(), before)

	file, config := filepath.Join(t.TempDir(), "backup"), mesh.Config{Data: t.TempDir(), Listen: "127.0.0.1:0"}
	must(mesh.Backup(f.ctx, mesh.Config{Server: f.URL()}, file))(t)
	must(mesh.Restore(f.ctx, config, file, mesh.RestoreOptions{}))(t)
	restored := must(mesh.Start(config))(t)
	defer func() { check(t, restored.Stop()) }()
	f.client = rig.Connect(t, restored.URL())
	f.operator, bob = f.client.Mail(""), f.open("bob")
	f.send(f.operator, "bob", secret+"3")
	for i := 1; i <= 3; i++ {
		letter := f.take(bob)
		same(t, "after the restore", []any{letter.Text, letter.Redelivery}, []any{fmt.Sprint(secret, i), i == 1})
	}
	same(t, "the accepted one", f.show(before[0].ID), before[0])
	for _, fact := range f.facts(wire.FactMessageWritten) {
		same(t, "public state of a text", string(fact.State), fmt.Sprintf(`{"message":%q}`, fact.Key[len("text/"):]))
	}
}

func TestNewHolderReturnsWhatEndedSessionsLeft(t *testing.T) {
	f := start(t)
	working, reading := f.open("bob"), f.open("bob")
	first, second := f.send(f.operator, "bob", "one"), f.send(f.operator, "bob", "two")
	must(working.AcceptWhileLive(f.ctx, f.receive(working).ID))(t)
	f.receive(reading)
	f.StopService(t, wire.ServiceInbox)
	f.kill(reading)
	f.kill(working)
	f.StartService(t, wire.ServiceInbox)
	bob := f.open("bob")
	same(t, "redeliveries", []wire.MessageID{f.take(bob).ID, f.take(bob).ID}, []wire.MessageID{first, second})
}

func TestHalfAMessageThatARepairLeftIsNeverDelivered(t *testing.T) {
	f := start(t)
	textless, orphan := f.send(f.operator, "bob", "one"), f.show(f.send(f.operator, "bob", "two")).Message
	f.StopService(t, wire.ServiceInbox)
	ask := func(endpoint wire.Endpoint, request wire.Request) role.Grant {
		return must(link.Ask[role.Grant](f.ctx, f.conn, endpoint.Subject(wire.DefaultFleet, ""), must(wire.Marshal(request))(t), rig.Patience))(t)
	}
	fence := ask(role.Bid, &role.Claimant{Service: wire.ServiceInbox, Instance: "test", Fence: must(f.client.Status(f.ctx))(t).Roles[wire.ServiceInbox].Fence}).Fence
	ask(role.Commit, &role.CommitRequest{Fenced: role.Fenced{Service: wire.ServiceInbox, Fence: fence, After: fence}, Changes: []ledger.Change{
		{Type: "test.lost", Key: wire.KindText.Key(string(textless)), State: ledger.Of(&wire.MessageText{Message: textless}), Removed: true},
		{Type: "test.lost", Key: wire.KindMessage.Key(string(orphan.ID)), State: ledger.Of(&orphan), Removed: true},
	}})
	f.StartService(t, wire.ServiceInbox)
	same(t, "state of the one without a text", f.show(textless).State, wire.MessageClosed)
	same(t, "what is forgotten", f.facts(wire.FactMessageForgotten)[0].Key, wire.KindText.Key(string(orphan.ID)))
	f.nothingFor(f.open("bob"))
}

func TestEveryMessageIsAnsweredOnceWhileTheServingCopyIsKilled(t *testing.T) {
	f := start(t)
	f.StopService(t, wire.ServiceInbox)
	serving := rig.Muster(t, "serve", "inbox", "--server", f.URL())
	f.list()
	f.StartService(t, wire.ServiceInbox)

	alice, bob := f.open("alice"), f.open("bob")
	ctx, cancel := context.WithCancel(f.ctx)
	var answering sync.WaitGroup
	defer answering.Wait()
	defer cancel()
	answering.Go(func() {
		for answered := 0; ; answered++ {
			letter, err := bob.Receive(ctx)
			if err != nil {
				return
			}
			if answered == 20 {
				time.AfterFunc(time.Millisecond, serving.Kill)
			}
			if _, err := bob.Mail().Reply(f.ctx, letter.ID.Ref(), wire.Answer{Text: string(letter.ID)}); err != nil {
				t.Error(err)
			}
		}
	})
	const count = 50
	many(t, count, func() error {
		sent, err := alice.Mail().Send(f.ctx, wire.Draft{To: "bob", Text: "your id?"})
		if err != nil {
			return err
		}
		exchange, err := alice.Mail().Await(f.ctx, sent.Message.ID.Ref())
		if err == nil && exchange.Reply.Text != string(sent.Message.ID) {
			err = fmt.Errorf("message %s got the reply %q", sent.Message.ID, exchange.Reply.Text)
		}
		return err
	})
	<-serving.Exited()
	same(t, "sent, delivered and closed",
		[]int{len(f.facts(wire.FactMessageSent)), len(f.facts(wire.FactMessageDelivered)), len(f.facts(wire.FactMessageClosed))}, []int{2 * count, count, 2 * count})
}

// A commit that names a dead session is refused whole, so the others' part in it must be undone and decided again.
func TestSessionsDyingInTheMidstOfTrafficCostNobodyElseAMessage(t *testing.T) {
	f := start(t)
	const generations, each = 5, 40
	alice := f.open("alice")
	for range generations {
		var all sync.WaitGroup
		for range 4 {
			bob, busy := f.open("bob"), make(chan struct{})
			announce := sync.OnceFunc(func() { close(busy) })
			all.Go(func() {
				defer announce()
				for {
					sent, err := bob.Mail().Send(f.ctx, wire.Draft{To: "bob", Text: "to myself"})
					if err != nil {
						return
					}
					announce()
					_, _ = bob.Mail().Reply(f.ctx, sent.Message.ID.Ref(), wire.Answer{Text: "hi"}) // It may find the session killed.
				}
			})
			all.Go(func() {
				for letter, err := bob.Receive(f.ctx); err == nil; letter, err = bob.Receive(f.ctx) {
					_, _ = bob.AcceptWhileLive(f.ctx, letter.ID) // Likewise.
				}
			})
			all.Go(func() {
				<-busy
				if _, err := f.client.Kill(f.ctx, wire.KillRequest{Session: bob.ID()}); err != nil {
					t.Error(err)
				}
			})
		}
		many(t, each, func() error { return errorOf(alice.Mail().Send(f.ctx, wire.Draft{To: "bob", Text: "hello"})) })
		all.Wait()
	}
	query := wire.MessagesQuery{Limit: new(wire.MaxListLimit)}
	remembered := must(f.operator.List(f.ctx, query))(t).Messages
	f.newTerm(wire.ServiceInbox)
	same(t, "messages as the ledger has them", must(f.operator.List(f.ctx, query))(t).Messages, remembered)
	query.From, query.States = "alice", []wire.MessageState{wire.MessagePending}
	same(t, "pending messages of the survivor", len(must(f.operator.List(f.ctx, query))(t).Messages), generations*each)
}
