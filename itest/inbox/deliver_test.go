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

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestSenderSeesEachStateOfItsMessage(t *testing.T) {
	f := start(t)
	alice, bob := f.open("alice"), f.open("bob")
	id := f.send(alice.Mail(), "BOB", "hello")
	state := func() wire.MessageState { return must(alice.Mail().Show(f.ctx, id.Ref()))(t).Message.State }
	same(t, "state", state(), wire.MessagePending)
	refused(t, errorOf(bob.Accept(f.ctx, id)), muster.ErrConflict)

	letter := f.receive(bob)
	same(t, "letter", []any{letter.ID, letter.From, letter.FromSession, letter.Text, letter.Redelivery}, []any{id, alice.Agent(), alice.ID(), "hello", false})
	same(t, "state", state(), wire.MessageDelivered)
	refused(t, errorOf(alice.Accept(f.ctx, id)), muster.ErrConflict)
	must(bob.Accept(f.ctx, id))(t)
	same(t, "state", state(), wire.MessageAccepted)
	same(t, "closer", must(bob.Mail().Close(f.ctx, id.Ref()))(t).ClosedBy, "bob")
	same(t, "state", state(), wire.MessageClosed)
	f.nothingFor(alice)
}

func TestMessageToAnAbsentOrFrozenAgentWaitsWithAWarning(t *testing.T) {
	f := start(t)
	warning := func() string {
		return must(f.operator.Send(f.ctx, wire.Draft{To: "bob", Text: "hi", Deadline: 1}))(t).Warning
	}
	if got := warning(); !strings.Contains(got, "never been seen") {
		t.Errorf("the warning is %q", got)
	}
	f.eventually("an alarm has made the identity", func() bool { return len(f.facts(wire.FactAgentCreated)) > 0 })
	if got := warning(); !strings.Contains(got, "never been seen") {
		t.Errorf("after an alarm, the warning is %q", got)
	}
	bob := f.open("bob")
	same(t, "warning while it is live", warning(), "")
	check(t, bob.Close(f.ctx))
	f.newTerm(wire.ServiceInbox)
	same(t, "warning once it has left", warning(), "")
	must(f.client.Freeze(f.ctx, wire.FreezeRequest{Agent: "bob"}))(t)
	if got := warning(); !strings.Contains(got, "muster unfreeze bob") {
		t.Errorf("the warning is %q", got)
	}
	check(t, f.client.Unfreeze(f.ctx, wire.FreezeRequest{Agent: "bob"}))
	bob = f.open("bob")
	for range 5 {
		same(t, "sender", f.take(bob).From, "")
	}
}

func TestIdleListenerAppendsNothingAndIsWokenInTheFrameOfTheSend(t *testing.T) {
	f := start(t)
	bob := f.open("bob")
	f.nothingFor(bob)
	stream := must(must(jetstream.New(f.conn))(t).Stream(f.ctx, wire.DefaultFleet.LedgerStream()))(t)
	frames := func() uint64 { return must(stream.Info(f.ctx))(t).State.LastSeq }
	before := frames()
	for range 5 {
		same(t, "what an idle wait gets", f.poll(bob, 50*time.Millisecond)(), nil)
	}
	same(t, "frames", frames(), before)

	answer := f.park(bob)
	id := f.send(f.operator, "bob", "wake up")
	same(t, "message", answer().ID, id)
	facts := f.facts(wire.FactMessageSent, wire.FactMessageDelivered)
	same(t, "time of the delivery's commit", facts[1].At, facts[0].At)
}

func TestNextMessageWaitsUntilTheLastIsAcceptedAndEachGoesToOneListener(t *testing.T) {
	f := start(t)
	one, two := f.open("bob"), f.open("bob")
	first, second := f.park(one), f.park(two)
	a, b := f.send(f.operator, "bob", "a"), f.send(f.operator, "bob", "b")
	same(t, "first", first().ID, a)
	same(t, "state of the second", f.show(b).State, wire.MessagePending)
	must(one.Accept(f.ctx, a))(t)
	same(t, "second", second().ID, b)
	f.nothingFor(one)
}

func TestManyListenersAcceptEveryMessageOnceAndInOrder(t *testing.T) {
	f := start(t)
	const count = 60
	var mu sync.Mutex
	var got, want []string
	var listeners sync.WaitGroup
	ctx, cancel := context.WithCancel(f.ctx)
	for range 3 {
		session := f.open("bob")
		listeners.Go(func() {
			for letter, err := session.Receive(ctx); err == nil; letter, err = session.Receive(ctx) {
				mu.Lock()
				if got = append(got, letter.Text); len(got) == count {
					cancel()
				}
				mu.Unlock()
				if _, err := session.Accept(f.ctx, letter.ID); err != nil {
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
	same(t, "texts", got, want)
}

// The wait is never renewed, so a missed wake-up would show as no message.
func TestMessageSentJustAsTheRecipientGoesIdleIsDeliveredWithNoFurtherEvent(t *testing.T) {
	f := start(t)
	bob, random := f.open("bob"), rand.New(rand.NewPCG(1, 2))
	f.send(f.operator, "bob", "0")
	last := f.receive(bob)
	for i := 1; i <= 100; i++ {
		sent, delay := make(chan error, 1), time.Duration(random.IntN(3000))*time.Microsecond
		go func() {
			time.Sleep(delay)
			sent <- errorOf(f.operator.Send(f.ctx, wire.Draft{To: "bob", Text: fmt.Sprint(i)}))
		}()
		f.reply(bob.Mail(), last.ID, "done")
		next := f.poll(bob, wire.MaxWait)()
		if check(t, <-sent); next == nil || next.Text != fmt.Sprint(i) || next.DeliveredAt.Sub(next.SentAt) > wire.MaxWait/2 {
			t.Fatalf("race %d delivered %+v", i, next)
		}
		last = *next
	}
}

func TestUnacceptedMessageGoesToTheNextSessionAsARedeliveryAheadOfLaterOnes(t *testing.T) {
	f := start(t)
	id := f.send(f.operator, "bob", "first")
	f.send(f.operator, "bob", "second")
	old, next := f.open("bob"), f.open("bob")
	f.receive(old)
	answer := f.park(next)
	f.kill(old)
	letter := answer()
	same(t, "redelivery", []any{letter.ID, letter.Text, letter.Redelivery}, []any{id, "first", true})
	refused(t, errorOf(old.Accept(f.ctx, id)), muster.ErrNotLive)
	refused(t, errorOf(old.Mail().Reply(f.ctx, id.Ref(), wire.Answer{})), muster.ErrNotLive)
	f.take(next)
	same(t, "the second is a redelivery", f.take(next).Redelivery, false)
}

func TestDeliveryThatNobodyHeardReachesThatSessionsNextRequest(t *testing.T) {
	f := start(t)
	bob := f.open("bob")
	f.park(bob) // Its answer is never read.
	answer := f.park(bob)
	id := f.send(f.operator, "bob", "hello")
	same(t, "message", answer().ID, id)
	same(t, "message", f.receive(bob).ID, id)
	same(t, "deliveries", len(f.facts(wire.FactMessageDelivered)), 1)
}

func TestDeliveryToALiveSessionThatStoppedListeningPassesToAnother(t *testing.T) {
	f := start(t)
	deaf, other := f.open("bob"), f.open("bob")
	f.park(deaf)
	id := f.send(f.operator, "bob", "hello")
	f.nothingFor(other)
	answer := f.park(other)
	f.pass(wire.AcceptWithin)
	letter := answer()
	same(t, "redelivery", []any{letter.ID, letter.Redelivery}, []any{id, true})
	refused(t, errorOf(deaf.Accept(f.ctx, id)), muster.ErrConflict)
	must(other.Accept(f.ctx, id))(t)
}

func TestAcceptedMessageOutlivesItsSessionAndStillRaisesItsAlarm(t *testing.T) {
	f := start(t)
	id := f.send(f.operator, "bob", "hello")
	old, next := f.open("bob"), f.open("bob")
	f.take(old)
	f.kill(old)
	f.nothingFor(next)
	f.pass(wire.DefaultDeadline)
	f.eventually("it is overdue", func() bool { return f.show(id).Overdue })
	same(t, "state", f.reply(next.Mail(), id, "late").State, wire.MessageClosed)
}

func TestMessageAcceptedWhileLiveReturnsWithEachDeathUpToALimit(t *testing.T) {
	f := start(t)
	id := f.send(f.operator, "bob", "poison")
	for i := range wire.MaxRequeues + 1 {
		bob := f.open("bob")
		letter := f.receive(bob)
		same(t, "delivery", []any{letter.ID, letter.Redelivery}, []any{id, i > 0})
		must(bob.AcceptWhileLive(f.ctx, id))(t)
		f.kill(bob)
	}
	f.nothingFor(f.open("bob"))
	same(t, "state", f.show(id).State, wire.MessageAccepted)
}
