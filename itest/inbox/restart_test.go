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
	bob := f.Session("bob")
	for i := range 3 {
		f.send(f.operator, "bob", fmt.Sprint(secret, i))
	}
	f.take(bob)
	f.receive(bob)
	before := f.list()
	rig.Must(f.ChangeSettings(f.Ctx, wire.SettingsRequest{
		SettingsChange: wire.SettingsChange{HistoryAge: new(wire.Millis(1000))},
	}))(t)
	rig.Until(f.T, "the frames that held the texts are trimmed", func() bool {
		return len(f.Facts(ledger.FactLedgerTrimmed)) > 0 && len(f.Facts(wire.FactMessageWritten)) == 0
	})
	rig.Must(f.ChangeSettings(f.Ctx, wire.SettingsRequest{
		SettingsChange: wire.SettingsChange{HistoryAge: new(wire.DefaultSettings().HistoryAge)},
	}))(t)
	f.Mesh.Restart(t)
	rig.Same(t, "messages", f.list(), before)

	file, config := filepath.Join(t.TempDir(), "backup"), mesh.Config{Data: t.TempDir(), Listen: "127.0.0.1:0"}
	rig.Must(mesh.Backup(f.Ctx, mesh.Config{Server: f.URL}, file))(t)
	rig.Must(mesh.Restore(f.Ctx, config, file, mesh.RestoreOptions{}))(t)
	restored := rig.Must(mesh.Start(config))(t)
	defer func() { rig.Check(t, restored.Stop()) }()
	f.Client = rig.Connect(t, restored.URL())
	f.operator, bob = f.Mail(""), f.Session("bob")
	f.send(f.operator, "bob", secret+"3")
	for i := 1; i <= 3; i++ {
		letter := f.take(bob)
		rig.Same(t, "after the restore", []any{letter.Text, letter.Redelivery}, []any{fmt.Sprint(secret, i), i == 1})
	}
	rig.Same(t, "the accepted one", f.show(before[0].ID), before[0])
	for _, fact := range f.Facts(wire.FactMessageWritten) {
		rig.Same(t, "public state of a text", string(fact.State),
			fmt.Sprintf(`{"message":%q}`, fact.Key[len("text/"):]))
	}
}

func TestNewHolderReturnsWhatEndedSessionsLeft(t *testing.T) {
	f := start(t)
	working, reading := f.Session("bob"), f.Session("bob")
	first, second := f.send(f.operator, "bob", "one"), f.send(f.operator, "bob", "two")
	rig.Must(working.AcceptWhileLive(f.Ctx, f.receive(working).ID))(t)
	f.receive(reading)
	f.Mesh.StopService(t, wire.ServiceInbox)
	f.KillSession(reading.ID())
	f.KillSession(working.ID())
	f.Mesh.StartService(t, wire.ServiceInbox)
	bob := f.Session("bob")
	rig.Same(t, "redeliveries", []wire.MessageID{f.take(bob).ID, f.take(bob).ID}, []wire.MessageID{first, second})
}

func TestHalfAMessageThatARepairLeftIsNeverDelivered(t *testing.T) {
	f := start(t)
	textless, orphan := f.send(f.operator, "bob", "one"), f.show(f.send(f.operator, "bob", "two")).Message
	f.Mesh.StopService(t, wire.ServiceInbox)
	ask := func(endpoint wire.Endpoint, request wire.Request) role.Grant {
		return rig.Must(link.Ask[role.Grant](f.Ctx, f.Conn, endpoint.Subject(wire.DefaultFleet, ""),
			rig.Must(wire.Marshal(request))(t), rig.Patience))(t)
	}
	fence := ask(role.Bid, &role.Claimant{
		Service: wire.ServiceInbox, Instance: "test",
		Fence: rig.Must(f.Status(f.Ctx))(t).Roles[wire.ServiceInbox].Fence,
	}).Fence
	ask(role.Commit, &role.CommitRequest{Fenced: role.Fenced{Service: wire.ServiceInbox, Fence: fence, After: fence},
		Changes: []ledger.Change{
			{
				Type: "test.lost", Key: wire.KindText.Key(string(textless)),
				State: ledger.Of(&wire.MessageText{Message: textless}), Removed: true,
			},
			{Type: "test.lost", Key: wire.KindMessage.Key(string(orphan.ID)), State: ledger.Of(&orphan), Removed: true},
		}})
	f.Mesh.StartService(t, wire.ServiceInbox)
	rig.Same(t, "state of the one without a text", f.show(textless).State, wire.MessageClosed)
	rig.Same(t, "what is forgotten", f.Facts(wire.FactMessageForgotten)[0].Key, wire.KindText.Key(string(orphan.ID)))
	f.nothingFor(f.Session("bob"))
}

func TestEveryMessageIsAnsweredOnceWhileTheServingCopyIsKilled(t *testing.T) {
	f := start(t)
	f.Mesh.StopService(t, wire.ServiceInbox)
	serving := rig.Muster(t, "serve", "inbox", "--server", f.URL)
	f.list()
	f.Mesh.StartService(t, wire.ServiceInbox)

	alice, bob := f.Session("alice"), f.Session("bob")
	ctx, cancel := context.WithCancel(f.Ctx)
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
			if _, err := bob.Mail().Reply(f.Ctx, letter.ID.Ref(), wire.Answer{Text: string(letter.ID)}); err != nil {
				t.Error(err)
			}
		}
	})
	const count = 50
	many(t, count, func() error {
		sent, err := alice.Mail().Send(f.Ctx, wire.Draft{To: "bob", Text: "your id?"})
		if err != nil {
			return err
		}
		exchange, err := alice.Mail().Await(f.Ctx, sent.Message.ID.Ref())
		if err == nil && exchange.Reply.Text != string(sent.Message.ID) {
			err = fmt.Errorf("message %s got the reply %q", sent.Message.ID, exchange.Reply.Text)
		}
		return err
	})
	<-serving.Exited()
	rig.Same(t, "sent, delivered and closed",
		[]int{
			len(f.Facts(wire.FactMessageSent)), len(f.Facts(wire.FactMessageDelivered)),
			len(f.Facts(wire.FactMessageClosed)),
		}, []int{2 * count, count, 2 * count})
}

// A commit that names a dead session is refused whole, so the others' part in it must be undone and decided again.
func TestSessionsDyingInTheMidstOfTrafficCostNobodyElseAMessage(t *testing.T) {
	f := start(t)
	const generations, each = 5, 40
	alice := f.Session("alice")
	for range generations {
		var all sync.WaitGroup
		for range 4 {
			bob, busy := f.Session("bob"), make(chan struct{})
			announce := sync.OnceFunc(func() { close(busy) })
			all.Go(func() {
				defer announce()
				for {
					sent, err := bob.Mail().Send(f.Ctx, wire.Draft{To: "bob", Text: "to myself"})
					if err != nil {
						return
					}
					announce()
					// It may find the session killed.
					_, _ = bob.Mail().Reply(f.Ctx, sent.Message.ID.Ref(), wire.Answer{Text: "hi"})
				}
			})
			all.Go(func() {
				for letter, err := bob.Receive(f.Ctx); err == nil; letter, err = bob.Receive(f.Ctx) {
					_, _ = bob.AcceptWhileLive(f.Ctx, letter.ID) // Likewise.
				}
			})
			all.Go(func() {
				<-busy
				if _, err := f.Kill(f.Ctx, wire.KillRequest{Session: bob.ID()}); err != nil {
					t.Error(err)
				}
			})
		}
		many(t, each, func() error {
			return rig.ErrorOf(alice.Mail().Send(f.Ctx, wire.Draft{To: "bob", Text: "hello"}))
		})
		all.Wait()
	}
	query := wire.MessagesQuery{Limit: new(wire.MaxListLimit)}
	remembered := rig.Must(f.operator.List(f.Ctx, query))(t).Messages
	f.FailOver(wire.ServiceInbox)
	rig.Same(t, "messages as the ledger has them", rig.Must(f.operator.List(f.Ctx, query))(t).Messages, remembered)
	query.From, query.States = "alice", []wire.MessageState{wire.MessagePending}
	rig.Same(t, "pending messages of the survivor", len(rig.Must(f.operator.List(f.Ctx, query))(t).Messages),
		generations*each)
}
