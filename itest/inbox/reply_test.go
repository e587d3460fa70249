//go:build unix

package inbox

import (
	"errors"
	"slices"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestOneOfManyRepliesWinsAndClosesTheOriginalInItsOwnCommit(t *testing.T) {
	f := start(t)
	alice := f.Session("alice")
	id := f.send(alice.Mail(), "bob", "well?")
	rig.Is(t, rig.ErrorOf(alice.Mail().Reply(f.Ctx, id.Ref(), wire.Answer{})), muster.ErrConflict)
	rivals := []muster.Mail{f.operator, f.Session("bob").Mail(), f.Session("bob").Mail(), f.Session("bob").Mail()}
	results := make(chan error)
	for _, rival := range rivals {
		go func() { results <- rig.ErrorOf(rival.Reply(f.Ctx, id.Ref(), wire.Answer{Text: "mine"})) }()
	}
	var errs []error
	for range rivals {
		errs = append(errs, <-results)
	}
	rig.Same(t, "what was no conflict",
		slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, muster.ErrConflict) }), []error{nil})
	facts := f.Facts(wire.FactMessageClosed, wire.FactMessageSent)
	rig.Same(t, "facts", len(facts), 3)
	rig.Same(t, "time of the reply's commit", facts[2].At, facts[1].At)
}

func TestReplyWakesASenderThatDidNotWaitAndTakesNoReplyItself(t *testing.T) {
	f := start(t)
	old := f.Session("alice")
	id := f.send(old.Mail(), "bob", "well?")
	rig.Check(t, old.Close(f.Ctx))
	alice := f.Session("alice")
	answer := f.park(alice)
	f.reply(f.Session("bob").Mail(), id, "fine")
	reply := answer()
	rig.Same(t, "reply", []any{reply.ReplyTo, reply.From, reply.Text, reply.FYI, reply.Redelivery},
		[]any{id, wire.Agent("bob"), "fine", true, false})
	rig.Is(t, rig.ErrorOf(alice.Mail().Reply(f.Ctx, reply.ID.Ref(), wire.Answer{Text: "thanks"})), muster.ErrConflict)
}

func TestAwaitedReplyReachesItsWaiterAloneUnlessThatHasGone(t *testing.T) {
	f := start(t)
	alice, bob := f.Session("alice"), f.Session("bob")
	ask := func() wire.MessageID {
		return rig.Must(alice.Mail().Send(f.Ctx, wire.Draft{To: "bob", Text: "well?", Awaited: true}))(t).Message.ID
	}
	listener := f.park(f.Session("alice"))
	id := ask()
	f.reply(bob.Mail(), id, "collected")
	rig.Same(t, "reply", rig.Must(alice.Mail().Await(f.Ctx, id.Ref()))(t).Reply.Text, "collected")
	rig.Same(t, "open messages", len(f.list(wire.MessagePending, wire.MessageDelivered)), 0)

	f.reply(bob.Mail(), ask(), "left behind")
	f.Clock.Step(wire.CollectWithin)
	rig.Same(t, "what the listener got", listener().Text, "left behind")
}

func TestOperatorAsksAnswersAndClosesAndASenderWithdraws(t *testing.T) {
	f := start(t)
	alice := f.Session("alice")
	id := f.send(f.operator, "alice", "status?")
	f.reply(alice.Mail(), id, "")
	reply := rig.Must(f.operator.Await(f.Ctx, id.Ref()))(t).Reply
	rig.Same(t, "reply to the operator", []any{reply.To, reply.Text, reply.State},
		[]any{wire.Agent(""), "", wire.MessageClosed})

	f.reply(f.operator, f.send(alice.Mail(), "bob", "there?"), "bob is away")
	letter := f.take(alice)
	rig.Same(t, "reply by the operator", []any{letter.From, letter.Text}, []any{wire.Agent(""), "bob is away"})

	for _, closer := range []muster.Mail{f.operator, alice.Mail()} {
		id = f.send(alice.Mail(), "bob", "never mind")
		closed := rig.Must(closer.Close(f.Ctx, wire.MessageRef(id.Short())))(t)
		rig.Same(t, "second close", rig.Must(f.operator.Close(f.Ctx, id.Ref()))(t), closed)
		rig.Same(t, "reply", rig.Must(alice.Mail().Await(f.Ctx, id.Ref()))(t).Reply, nil)
		rig.Is(t, rig.ErrorOf(f.operator.Reply(f.Ctx, id.Ref(), wire.Answer{})), muster.ErrConflict)
	}
	f.nothingFor(f.Session("bob"))
}

func TestAgentCanWriteToItself(t *testing.T) {
	f := start(t)
	alice := f.Session("alice")
	id := f.send(alice.Mail(), "alice", "remember")
	f.reply(alice.Mail(), f.take(alice).ID, "done")
	rig.Same(t, "what the reply answers", f.take(alice).ReplyTo, id)
	f.nothingFor(alice)
	rig.Same(t, "edges", f.settledEdges(), nil)
}
