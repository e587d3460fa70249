//go:build unix

package inbox

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestSenderSeesEachStateOfItsMessage(t *testing.T) {
	f := start(t)
	alice, bob := f.Session("alice"), f.Session("bob")
	id := f.send(alice.Mail(), "BOB", "hello")
	state := func() wire.MessageState { return rig.Must(alice.Mail().Show(f.Ctx, id.Ref()))(t).Message.State }
	rig.Same(t, "state", state(), wire.MessagePending)
	rig.Is(t, rig.ErrorOf(bob.Accept(f.Ctx, id)), muster.ErrConflict)

	letter := f.receive(bob)
	rig.Same(t, "letter", []any{letter.ID, letter.From, letter.FromSession, letter.Text, letter.Redelivery}, []any{
		id, alice.Agent(), alice.ID(), "hello", false,
	})
	rig.Same(t, "state", state(), wire.MessageDelivered)
	rig.Is(t, rig.ErrorOf(alice.Accept(f.Ctx, id)), muster.ErrConflict)
	rig.Must(bob.Accept(f.Ctx, id))(t)
	rig.Same(t, "state", state(), wire.MessageAccepted)
	rig.Same(t, "closer", rig.Must(bob.Mail().Close(f.Ctx, id.Ref()))(t).ClosedBy, "bob")
	rig.Same(t, "state", state(), wire.MessageClosed)
	f.nothingFor(alice)
}

func TestMessageToAnAbsentOrFrozenAgentWaitsWithAWarning(t *testing.T) {
	f := start(t)
	warning := func() string {
		return rig.Must(f.operator.Send(f.Ctx, wire.Draft{To: "bob", Text: "hi", Deadline: 1}))(t).Warning
	}
	if got := warning(); !strings.Contains(got, "never been seen") {
		t.Errorf("the warning is %q", got)
	}
	rig.Until(f.T, "an alarm has made the identity", func() bool { return len(f.Facts(wire.FactAgentCreated)) > 0 })
	if got := warning(); !strings.Contains(got, "never been seen") {
		t.Errorf("after an alarm, the warning is %q", got)
	}
	bob := f.Session("bob")
	rig.Same(t, "warning while it is live", warning(), "")
	rig.Check(t, bob.Close(f.Ctx))
	f.FailOver(wire.ServiceInbox)
	rig.Same(t, "warning once it has left", warning(), "")
	rig.Must(f.Freeze(f.Ctx, wire.FreezeRequest{Agent: "bob"}))(t)
	if got := warning(); !strings.Contains(got, "muster unfreeze bob") {
		t.Errorf("the warning is %q", got)
	}
	rig.Check(t, f.Unfreeze(f.Ctx, wire.FreezeRequest{Agent: "bob"}))
	bob = f.Session("bob")
	for range 5 {
		rig.Same(t, "sender", f.take(bob).From, "")
	}
}

func TestIdleListenerAppendsNothingAndIsWokenInTheFrameOfTheSend(t *testing.T) {
	f := start(t)
	bob := f.Session("bob")
	f.nothingFor(bob)
	stream := rig.Must(rig.Must(jetstream.New(f.Conn))(t).Stream(f.Ctx, wire.DefaultFleet.LedgerStream()))(t)
	frames := func() uint64 { return rig.Must(stream.Info(f.Ctx))(t).State.LastSeq }
	before := frames()
	for range 5 {
		rig.Same(t, "what an idle wait gets", f.poll(bob, 50*time.Millisecond)(), nil)
	}
	rig.Same(t, "frames", frames(), before)

	answer := f.park(bob)
	id := f.send(f.operator, "bob", "wake up")
	rig.Same(t, "message", answer().ID, id)
	facts := f.Facts(wire.FactMessageSent, wire.FactMessageDelivered)
	rig.Same(t, "time of the delivery's commit", facts[1].At, facts[0].At)
}

func TestNextMessageWaitsUntilTheLastIsAcceptedAndEachGoesToOneListener(t *testing.T) {
	f := start(t)
	one, two := f.Session("bob"), f.Session("bob")
	first, second := f.park(one), f.park(two)
	a, b := f.send(f.operator, "bob", "a"), f.send(f.operator, "bob", "b")
	rig.Same(t, "first", first().ID, a)
	rig.Same(t, "state of the second", f.show(b).State, wire.MessagePending)
	rig.Must(one.Accept(f.Ctx, a))(t)
	rig.Same(t, "second", second().ID, b)
	f.nothingFor(one)
}

func TestManyListenersAcceptEveryMessageOnceAndInOrder(t *testing.T) {
	f := start(t)
	const count = 60
	var mu sync.Mutex
	var got, want []string
	var listeners sync.WaitGroup
	ctx, cancel := context.WithCancel(f.Ctx)
	for range 3 {
		session := f.Session("bob")
		listeners.Go(func() {
			for letter, err := session.Receive(ctx); err == nil; letter, err = session.Receive(ctx) {
				mu.Lock()
				got = append(got, letter.Text)
				if len(got) == count {
					cancel()
				}
				mu.Unlock()
				if _, err := session.Accept(f.Ctx, letter.ID); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for i := range count {
		want = append(want, fmt.Sprint(i))
		f.send(f.operator, "bob", want[i])
	}
	listeners.Wait()
	cancel()
	rig.Same(t, "texts", got, want)
}

// The wait is never renewed, so a missed wake-up would show as no message.
func TestMessageSentJustAsTheRecipientGoesIdleIsDeliveredWithNoFurtherEvent(t *testing.T) {
	f := start(t)
	bob, random := f.Session("bob"), rand.New(rand.NewPCG(1, 2))
	f.send(f.operator, "bob", "0")
	last := f.receive(bob)
	for i := 1; i <= 100; i++ {
		sent, delay := make(chan error, 1), time.Duration(random.IntN(3000))*time.Microsecond
		go func() {
			time.Sleep(delay)
			sent <- rig.ErrorOf(f.operator.Send(f.Ctx, wire.Draft{To: "bob", Text: fmt.Sprint(i)}))
		}()
		f.reply(bob.Mail(), last.ID, "done")
		next := f.poll(bob, wire.MaxWait)()
		rig.Check(t, <-sent)
		if next == nil || next.Text != fmt.Sprint(i) || next.DeliveredAt.Sub(next.SentAt) > wire.MaxWait/2 {
			t.Fatalf("race %d delivered %+v", i, next)
		}
		last = *next
	}
}

func TestUnacceptedMessageGoesToTheNextSessionAsARedeliveryAheadOfLaterOnes(t *testing.T) {
	f := start(t)
	id := f.send(f.operator, "bob", "first")
	f.send(f.operator, "bob", "second")
	old, next := f.Session("bob"), f.Session("bob")
	f.receive(old)
	answer := f.park(next)
	f.KillSession(old.ID())
	letter := answer()
	rig.Same(t, "redelivery", []any{letter.ID, letter.Text, letter.Redelivery}, []any{id, "first", true})
	rig.Is(t, rig.ErrorOf(old.Accept(f.Ctx, id)), muster.ErrNotLive)
	rig.Is(t, rig.ErrorOf(old.Mail().Reply(f.Ctx, id.Ref(), wire.Answer{})), muster.ErrNotLive)
	f.take(next)
	rig.Same(t, "the second is a redelivery", f.take(next).Redelivery, false)
}

func TestDeliveryThatNobodyHeardReachesThatSessionsNextRequest(t *testing.T) {
	f := start(t)
	bob := f.Session("bob")
	f.park(bob) // Its answer is never read.
	answer := f.park(bob)
	id := f.send(f.operator, "bob", "hello")
	rig.Same(t, "message", answer().ID, id)
	rig.Same(t, "message", f.receive(bob).ID, id)
	rig.Same(t, "deliveries", len(f.Facts(wire.FactMessageDelivered)), 1)
}

func TestDeliveryToALiveSessionThatStoppedListeningPassesToAnother(t *testing.T) {
	f := start(t)
	deaf, other := f.Session("bob"), f.Session("bob")
	f.park(deaf)
	id := f.send(f.operator, "bob", "hello")
	f.nothingFor(other)
	answer := f.park(other)
	f.Clock.Step(wire.AcceptWithin)
	letter := answer()
	rig.Same(t, "redelivery", []any{letter.ID, letter.Redelivery}, []any{id, true})
	rig.Is(t, rig.ErrorOf(deaf.Accept(f.Ctx, id)), muster.ErrConflict)
	rig.Must(other.Accept(f.Ctx, id))(t)
}

func TestAcceptedMessageOutlivesItsSessionAndStillRaisesItsAlarm(t *testing.T) {
	f := start(t)
	id := f.send(f.operator, "bob", "hello")
	old, next := f.Session("bob"), f.Session("bob")
	f.take(old)
	f.KillSession(old.ID())
	f.nothingFor(next)
	f.Clock.Step(wire.DefaultDeadline)
	rig.Until(f.T, "it is overdue", func() bool { return f.show(id).Overdue })
	rig.Same(t, "state", f.reply(next.Mail(), id, "late").State, wire.MessageClosed)
}

func TestMessageAcceptedWhileLiveReturnsWithEachDeathUpToALimit(t *testing.T) {
	f := start(t)
	id := f.send(f.operator, "bob", "poison")
	for i := range wire.MaxRequeues + 1 {
		bob := f.Session("bob")
		letter := f.receive(bob)
		rig.Same(t, "delivery", []any{letter.ID, letter.Redelivery}, []any{id, i > 0})
		rig.Must(bob.AcceptWhileLive(f.Ctx, id))(t)
		f.KillSession(bob.ID())
	}
	f.nothingFor(f.Session("bob"))
	rig.Same(t, "state", f.show(id).State, wire.MessageAccepted)
}
