//go:build unix

package inbox

import (
	"errors"
	"slices"
	"testing"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestOneOfManyRepliesWinsAndClosesTheOriginalInItsOwnCommit(t *testing.T) {
	f := start(t)
	alice := f.open("alice")
	id := f.send(alice.Mail(), "bob", "well?")
	refused(t, errorOf(alice.Mail().Reply(f.ctx, id.Ref(), wire.Answer{})), muster.ErrConflict)
	rivals := []muster.Mail{f.operator, f.open("bob").Mail(), f.open("bob").Mail(), f.open("bob").Mail()}
	results := make(chan error)
	for _, rival := range rivals {
		go func() { results <- errorOf(rival.Reply(f.ctx, id.Ref(), wire.Answer{Text: "mine"})) }()
	}
	var errs []error
	for range rivals {
		errs = append(errs, <-results)
	}
	same(t, "what was no conflict", slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, muster.ErrConflict) }), []error{nil})
	facts := f.facts(wire.FactMessageClosed, wire.FactMessageSent)
	same(t, "facts", len(facts), 3)
	same(t, "time of the reply's commit", facts[2].At, facts[1].At)
}

func TestReplyWakesASenderThatDidNotWaitAndTakesNoReplyItself(t *testing.T) {
	f := start(t)
	old := f.open("alice")
	id := f.send(old.Mail(), "bob", "well?")
	check(t, old.Close(f.ctx))
	alice := f.open("alice")
	answer := f.park(alice)
	f.reply(f.open("bob").Mail(), id, "fine")
	reply := answer()
	same(t, "reply", []any{reply.ReplyTo, reply.From, reply.Text, reply.FYI, reply.Redelivery}, []any{id, wire.Agent("bob"), "fine", true, false})
	refused(t, errorOf(alice.Mail().Reply(f.ctx, reply.ID.Ref(), wire.Answer{Text: "thanks"})), muster.ErrConflict)
}

func TestAwaitedReplyReachesItsWaiterAloneUnlessThatHasGone(t *testing.T) {
	f := start(t)
	alice, bob := f.open("alice"), f.open("bob")
	ask := func() wire.MessageID {
		return must(alice.Mail().Send(f.ctx, wire.Draft{To: "bob", Text: "well?", Awaited: true}))(t).Message.ID
	}
	listener := f.park(f.open("alice"))
	id := ask()
	f.reply(bob.Mail(), id, "collected")
	same(t, "reply", must(alice.Mail().Await(f.ctx, id.Ref()))(t).Reply.Text, "collected")
	same(t, "open messages", len(f.list(wire.MessagePending, wire.MessageDelivered)), 0)

	f.reply(bob.Mail(), ask(), "left behind")
	f.pass(wire.CollectWithin)
	same(t, "what the listener got", listener().Text, "left behind")
}

func TestOperatorAsksAnswersAndClosesAndASenderWithdraws(t *testing.T) {
	f := start(t)
	alice := f.open("alice")
	id := f.send(f.operator, "alice", "status?")
	f.reply(alice.Mail(), id, "")
	reply := must(f.operator.Await(f.ctx, id.Ref()))(t).Reply
	same(t, "reply to the operator", []any{reply.To, reply.Text, reply.State}, []any{wire.Agent(""), "", wire.MessageClosed})

	f.reply(f.operator, f.send(alice.Mail(), "bob", "there?"), "bob is away")
	letter := f.take(alice)
	same(t, "reply by the operator", []any{letter.From, letter.Text}, []any{wire.Agent(""), "bob is away"})

	for _, closer := range []muster.Mail{f.operator, alice.Mail()} {
		id = f.send(alice.Mail(), "bob", "never mind")
		closed := must(closer.Close(f.ctx, wire.MessageRef(id.Short())))(t)
		same(t, "second close", must(f.operator.Close(f.ctx, id.Ref()))(t), closed)
		same(t, "reply", must(alice.Mail().Await(f.ctx, id.Ref()))(t).Reply, nil)
		refused(t, errorOf(f.operator.Reply(f.ctx, id.Ref(), wire.Answer{})), muster.ErrConflict)
	}
	f.nothingFor(f.open("bob"))
}

func TestAgentCanWriteToItself(t *testing.T) {
	f := start(t)
	alice := f.open("alice")
	id := f.send(alice.Mail(), "alice", "remember")
	f.reply(alice.Mail(), f.take(alice).ID, "done")
	same(t, "what the reply answers", f.take(alice).ReplyTo, id)
	f.nothingFor(alice)
	same(t, "edges", f.settledEdges(), nil)
}
