//go:build unix

package inbox

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestUnansweredMessageRaisesOneAlarmUnlessItIsForInformation(t *testing.T) {
	f := start(t, wire.SettingsChange{AlarmDedupe: new(wire.Millis(0))})
	alice := f.open("alice")
	must(alice.Mail().Send(f.ctx, wire.Draft{To: "bob", Text: "news", FYI: true}))(t)
	f.reply(f.operator, f.send(alice.Mail(), "bob", "answered in time, with a reply that nobody reads"), "yes")
	sooner := must(alice.Mail().Send(f.ctx, wire.Draft{To: "bob", Text: "soon?", Deadline: wire.ToMillis(10 * time.Minute)}))(t).Message.ID
	later := f.send(alice.Mail(), "bob", "ever?")
	about := func() (keys []wire.Key) {
		for _, alarm := range must(f.client.Alarms(f.ctx, wire.AlarmsRequest{}))(t).Alarms {
			same(t, "alarm", []any{alarm.Kind, alarm.Agent}, []any{wire.AlarmMessageUnanswered, wire.Agent("bob")})
			keys = append(keys, alarm.About)
		}
		return keys
	}
	f.pass(10 * time.Minute)
	same(t, "which are overdue", []bool{f.show(sooner).Overdue, f.show(later).Overdue}, []bool{true, false})
	f.StopService(t, wire.ServiceInbox)
	f.pass(wire.DefaultDeadline)
	f.StartService(t, wire.ServiceInbox)
	same(t, "state", f.show(later).State, wire.MessagePending)
	f.pass(wire.DefaultDeadline)
	f.Restart(t)
	f.take(f.open("bob"))
	same(t, "alarms", about(), []wire.Key{wire.KindMessage.Key(string(later)), wire.KindMessage.Key(string(sooner))})
}

func TestOverdueMessagesOfOneAgentShareItsDedupeWindow(t *testing.T) {
	f := start(t)
	for range 3 {
		f.send(f.operator, "bob", "hello?")
	}
	f.pass(wire.DefaultDeadline)
	f.list()
	same(t, "overdue, raised and suppressed",
		[]int{len(f.facts(wire.FactMessageOverdue)), len(f.facts(wire.FactAlarmRaised)), len(f.facts(wire.FactAlarmSuppressed))}, []int{3, 1, 2})
}

// many calls do that often, from several goroutines.
func many(t *testing.T, times int, do func() error) {
	t.Helper()
	const width = 50
	var all sync.WaitGroup
	for lane := range width {
		all.Go(func() {
			for i := lane; i < times; i += width {
				if err := do(); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	if all.Wait(); t.Failed() {
		t.FailNow()
	}
}

func TestFullInboxRefusesSendersButNoReplyAndDropsNothing(t *testing.T) {
	f := start(t)
	alice, bob := f.open("alice"), f.open("bob")
	draft, question := wire.Draft{To: "bob", Text: "more"}, f.send(bob.Mail(), "alice", "well?")
	first := f.send(alice.Mail(), "bob", "first")
	many(t, wire.MaxInboxMessages-1, func() error { return errorOf(alice.Mail().Send(f.ctx, draft)) })
	f.newTerm(wire.ServiceInbox)
	refused(t, errorOf(alice.Mail().Send(f.ctx, draft)), muster.ErrFull)
	refused(t, errorOf(f.operator.Send(f.ctx, draft)), muster.ErrFull)
	f.send(alice.Mail(), "carol", "another inbox")
	reply := f.reply(alice.Mail(), question, "fine").Reply

	kept := map[wire.MessageID]bool{}
	for query := (wire.MessagesQuery{To: "bob", Limit: new(wire.MaxListLimit)}); ; {
		page := must(bob.Mail().List(f.ctx, query))(t)
		for _, letter := range page.Messages {
			kept[letter.ID] = letter.State == wire.MessagePending
		}
		if query.Page = page.NextPage; query.Page == "" {
			break
		}
	}
	same(t, "kept", []any{len(kept), kept[first], kept[reply]}, []any{wire.MaxInboxMessages + 1, true, true})
	must(bob.Mail().Close(f.ctx, reply.Ref()))(t)
	must(bob.Mail().Close(f.ctx, f.receive(bob).ID.Ref()))(t)
	f.send(alice.Mail(), "bob", "there is room")
}

func TestEndOfAnIDThatTwoMessagesShareNamesNeither(t *testing.T) {
	f := start(t)
	var ends sync.Map
	var shared atomic.Pointer[wire.MessageRef]
	for lap := 0; shared.Load() == nil; lap++ { // Some three hundred make it likely.
		many(t, 100, func() error {
			sent, err := f.operator.Send(f.ctx, wire.Draft{To: wire.Agent(fmt.Sprint("bob", lap)), Text: "hi"})
			if err != nil {
				return err
			}
			end := sent.Message.ID.Ref()[32:]
			if _, twice := ends.LoadOrStore(end, true); twice {
				shared.Store(&end)
			}
			return nil
		})
	}
	refused(t, errorOf(f.operator.Close(f.ctx, *shared.Load())), muster.ErrConflict)
}

func TestInboxIsBoundedInBytesAndUnreadRepliesStopTheirOwnAgent(t *testing.T) {
	f := start(t)
	alice, largest := f.open("alice"), strings.Repeat("é\n", wire.MaxMessageBytes/4)
	refused(t, errorOf(f.operator.Send(f.ctx, wire.Draft{To: "bob", Text: largest + "x"})), muster.ErrTooLarge)
	for range wire.MaxInboxBytes / wire.MaxMessageBytes {
		f.reply(f.operator, f.send(alice.Mail(), "bob", "well?"), largest)
	}
	refused(t, errorOf(f.operator.Send(f.ctx, wire.Draft{To: "alice", Text: largest})), muster.ErrFull)
	f.send(f.operator, "alice", "a small one fits")

	id := f.send(alice.Mail(), "bob", largest)
	f.reply(f.operator, id, largest)
	exchange := must(alice.Mail().Show(f.ctx, id.Ref()))(t)
	same(t, "texts", []string{exchange.Message.Text, exchange.Reply.Text}, []string{largest, largest})
	refused(t, errorOf(alice.Mail().Send(f.ctx, wire.Draft{To: "bob", Text: "more?"})), muster.ErrFull)
	must(alice.Mail().Close(f.ctx, exchange.Reply.ID.Ref()))(t)
	f.send(alice.Mail(), "bob", "more?")
}

func TestClosedMessagesAgeOutAndOpenOnesNever(t *testing.T) {
	f := start(t)
	open, old := f.send(f.operator, "bob", "open"), f.send(f.operator, "bob", "old")
	f.reply(f.operator, old, "and its reply")
	retention := wire.DefaultSettings().Retention.Duration()
	f.pass(retention / 2)
	young := f.send(f.operator, "bob", "young")
	must(f.operator.Close(f.ctx, young.Ref()))(t)
	same(t, "messages", len(f.list()), 4)
	f.pass(retention / 2)
	refused(t, errorOf(f.operator.Show(f.ctx, old.Ref())), muster.ErrNotFound)
	same(t, "messages", len(f.list()), 2)

	must(f.client.ChangeSettings(f.ctx, wire.SettingsRequest{SettingsChange: wire.SettingsChange{Retention: new(wire.Millis(1000))}}))(t)
	f.eventually("three messages and their texts are forgotten", func() bool { return len(f.facts(wire.FactMessageForgotten)) == 6 })
	same(t, "text", f.show(open).Text, "open")
}

func TestOldestClosedMessagesMakeWayHoweverYoung(t *testing.T) {
	if os.Getenv("MUSTER_LONG") != "1" {
		t.Skip("it stores 64 MiB; set MUSTER_LONG=1")
	}
	f := start(t)
	var ids []wire.MessageID
	for range wire.KeptMessageBytes/wire.MaxMessageBytes + 1 {
		id := f.send(f.operator, "bob", strings.Repeat("x", wire.MaxMessageBytes))
		ids = append(ids, must(f.operator.Close(f.ctx, id.Ref()))(t).ID)
	}
	same(t, "the oldest that is kept", f.list()[0].ID, ids[1])
}
