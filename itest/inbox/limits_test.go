//go:build unix

package inbox

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestUnansweredMessageRaisesOneAlarmUnlessItIsForInformation(t *testing.T) {
	f := start(t, wire.SettingsChange{AlarmDedupe: new(wire.Millis(0))})
	alice := f.Session("alice")
	rig.Must(alice.Mail().Send(f.Ctx, wire.Draft{To: "bob", Text: "news", FYI: true}))(t)
	f.reply(f.operator, f.send(alice.Mail(), "bob", "answered in time, with a reply that nobody reads"), "yes")
	sooner := rig.Must(alice.Mail().Send(f.Ctx,
		wire.Draft{To: "bob", Text: "soon?", Deadline: wire.ToMillis(10 * time.Minute)}))(t).Message.ID
	later := f.send(alice.Mail(), "bob", "ever?")
	about := func() (keys []wire.Key) {
		for _, alarm := range rig.Must(f.Alarms(f.Ctx, wire.AlarmsRequest{}))(t).Alarms {
			rig.Same(t, "alarm", []any{alarm.Kind, alarm.Agent}, []any{wire.AlarmMessageUnanswered, wire.Agent("bob")})
			keys = append(keys, alarm.About)
		}
		return keys
	}
	f.Clock.Step(10 * time.Minute)
	rig.Same(t, "which are overdue", []bool{f.show(sooner).Overdue, f.show(later).Overdue}, []bool{true, false})
	f.Mesh.StopService(t, wire.ServiceInbox)
	f.Clock.Step(wire.DefaultDeadline)
	f.Mesh.StartService(t, wire.ServiceInbox)
	rig.Same(t, "state", f.show(later).State, wire.MessagePending)
	f.Clock.Step(wire.DefaultDeadline)
	f.Mesh.Restart(t)
	f.take(f.Session("bob"))
	rig.Same(t, "alarms", about(), []wire.Key{
		wire.KindMessage.Key(string(later)), wire.KindMessage.Key(string(sooner)),
	})
}

func TestOverdueMessagesOfOneAgentShareItsDedupeWindow(t *testing.T) {
	f := start(t)
	for range 3 {
		f.send(f.operator, "bob", "hello?")
	}
	f.Clock.Step(wire.DefaultDeadline)
	f.list()
	rig.Same(t, "overdue, raised and suppressed",
		[]int{
			len(f.Facts(wire.FactMessageOverdue)), len(f.Facts(wire.FactAlarmRaised)),
			len(f.Facts(wire.FactAlarmSuppressed)),
		}, []int{3, 1, 2})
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
	all.Wait()
	if t.Failed() {
		t.FailNow()
	}
}

func TestFullInboxRefusesSendersButNoReplyAndDropsNothing(t *testing.T) {
	f := start(t)
	alice, bob := f.Session("alice"), f.Session("bob")
	draft, question := wire.Draft{To: "bob", Text: "more"}, f.send(bob.Mail(), "alice", "well?")
	first := f.send(alice.Mail(), "bob", "first")
	many(t, wire.MaxInboxMessages-1, func() error { return rig.ErrorOf(alice.Mail().Send(f.Ctx, draft)) })
	f.FailOver(wire.ServiceInbox)
	rig.Is(t, rig.ErrorOf(alice.Mail().Send(f.Ctx, draft)), muster.ErrFull)
	rig.Is(t, rig.ErrorOf(f.operator.Send(f.Ctx, draft)), muster.ErrFull)
	f.send(alice.Mail(), "carol", "another inbox")
	reply := f.reply(alice.Mail(), question, "fine").Reply

	kept := map[wire.MessageID]bool{}
	for query := (wire.MessagesQuery{To: "bob", Limit: new(wire.MaxListLimit)}); ; {
		page := rig.Must(bob.Mail().List(f.Ctx, query))(t)
		for _, letter := range page.Messages {
			kept[letter.ID] = letter.State == wire.MessagePending
		}
		query.Page = page.NextPage
		if query.Page == "" {
			break
		}
	}
	rig.Same(t, "kept", []any{len(kept), kept[first], kept[reply]}, []any{wire.MaxInboxMessages + 1, true, true})
	rig.Must(bob.Mail().Close(f.Ctx, reply.Ref()))(t)
	rig.Must(bob.Mail().Close(f.Ctx, f.receive(bob).ID.Ref()))(t)
	f.send(alice.Mail(), "bob", "there is room")
}

func TestEndOfAnIDThatTwoMessagesShareNamesNeither(t *testing.T) {
	f := start(t)
	var ends sync.Map
	var shared atomic.Pointer[wire.MessageRef]
	for lap := 0; shared.Load() == nil; lap++ { // Some three hundred make it likely.
		many(t, 100, func() error {
			sent, err := f.operator.Send(f.Ctx, wire.Draft{To: wire.Agent(fmt.Sprint("bob", lap)), Text: "hi"})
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
	rig.Is(t, rig.ErrorOf(f.operator.Close(f.Ctx, *shared.Load())), muster.ErrConflict)
}

func TestInboxIsBoundedInBytesAndUnreadRepliesStopTheirOwnAgent(t *testing.T) {
	f := start(t)
	alice, largest := f.Session("alice"), strings.Repeat("é\n", wire.MaxMessageBytes/4)
	rig.Is(t, rig.ErrorOf(f.operator.Send(f.Ctx, wire.Draft{To: "bob", Text: largest + "x"})), muster.ErrTooLarge)
	for range wire.MaxInboxBytes / wire.MaxMessageBytes {
		f.reply(f.operator, f.send(alice.Mail(), "bob", "well?"), largest)
	}
	rig.Is(t, rig.ErrorOf(f.operator.Send(f.Ctx, wire.Draft{To: "alice", Text: largest})), muster.ErrFull)
	f.send(f.operator, "alice", "a small one fits")

	id := f.send(alice.Mail(), "bob", largest)
	f.reply(f.operator, id, largest)
	exchange := rig.Must(alice.Mail().Show(f.Ctx, id.Ref()))(t)
	rig.Same(t, "texts", []string{exchange.Message.Text, exchange.Reply.Text}, []string{largest, largest})
	rig.Is(t, rig.ErrorOf(alice.Mail().Send(f.Ctx, wire.Draft{To: "bob", Text: "more?"})), muster.ErrFull)
	rig.Must(alice.Mail().Close(f.Ctx, exchange.Reply.ID.Ref()))(t)
	f.send(alice.Mail(), "bob", "more?")
}

func TestClosedMessagesAgeOutAndOpenOnesNever(t *testing.T) {
	f := start(t)
	open, old := f.send(f.operator, "bob", "open"), f.send(f.operator, "bob", "old")
	f.reply(f.operator, old, "and its reply")
	retention := wire.DefaultSettings().Retention.Duration()
	f.Clock.Step(retention / 2)
	young := f.send(f.operator, "bob", "young")
	rig.Must(f.operator.Close(f.Ctx, young.Ref()))(t)
	rig.Same(t, "messages", len(f.list()), 4)
	f.Clock.Step(retention / 2)
	rig.Is(t, rig.ErrorOf(f.operator.Show(f.Ctx, old.Ref())), muster.ErrNotFound)
	rig.Same(t, "messages", len(f.list()), 2)

	rig.Must(f.ChangeSettings(f.Ctx, wire.SettingsRequest{
		SettingsChange: wire.SettingsChange{Retention: new(wire.Millis(1000))},
	}))(t)
	rig.Until(f.T, "three messages and their texts are forgotten", func() bool {
		return len(f.Facts(wire.FactMessageForgotten)) == 6
	})
	rig.Same(t, "text", f.show(open).Text, "open")
}

func TestOldestClosedMessagesMakeWayHoweverYoung(t *testing.T) {
	rig.Long(t, "it stores 64 MiB")
	f := start(t)
	var ids []wire.MessageID
	for range wire.KeptMessageBytes/wire.MaxMessageBytes + 1 {
		id := f.send(f.operator, "bob", strings.Repeat("x", wire.MaxMessageBytes))
		ids = append(ids, rig.Must(f.operator.Close(f.Ctx, id.Ref()))(t).ID)
	}
	rig.Same(t, "the oldest that is kept", f.list()[0].ID, ids[1])
}
