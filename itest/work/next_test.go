package work

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// workUntil has a session work through the default queue, and stop in the item with that title. It returns all titles.
func (f *fleet) workUntil(s *muster.Session, last string) string {
	ctx, cancel := context.WithCancel(f.Ctx)
	defer cancel()
	var titles []string
	rig.Is(f.T, s.Work(ctx, "", func(_ context.Context, a *muster.Attempt) error {
		titles = append(titles, a.Info().Item.Title+a.Info().Item.Body)
		if a.Info().Item.Title == last {
			cancel()
		}
		return nil
	}), context.Canceled)
	return strings.Join(titles, " ")
}

func TestWorkTakesEachItemWithTheLastCompletionAndNoneOnceItIsStopped(t *testing.T) {
	f := start(t)
	b := spec("b")
	b.Body = "-body"
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, spec("a"), b, spec("c"), spec("d")))(t)
	takes := f.overhear(wire.WorkTake)
	rig.Same(t, "what it did", f.workUntil(f.Session("alice"), "c"), "a b-body c")
	want(f, "c", wire.ItemDone)
	rig.SameJSON(t, "attempts", want(f, "d", wire.ItemReady).Attempts, nil)
	overheard, _, err := takes.Pending()
	rig.Check(t, err)
	rig.Same(t, "takes", overheard, 1)
}

func TestCompletionTakesNothingAheadOfWhatItLetsGoOrPastABudget(t *testing.T) {
	f := start(t)
	urgent := spec("urgent")
	urgent.After, urgent.Priority = []wire.ItemRef{"a"}, 1
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, spec("a"), spec("b"), urgent, spec("c"), spec("d")))(t)
	alice := f.Session("alice")
	rig.Same(t, "the order", f.workUntil(alice, "b"), "a urgent b")

	rig.Must(f.SetBudget(f.Ctx, wire.BudgetRequest{Agent: "alice", Units: new(int64(1))}))(t)
	request := andTake(alice, f.take(alice))
	reply := rig.Must(rig.Ask[wire.CompleteReply](f.Fleet, "alice", wire.WorkComplete, request))(t)
	rig.SameJSON(t, "what it took with its budget used up", reply.Next, nil)
}

func andTake(s *muster.Session, a *muster.Attempt) *wire.CompleteRequest {
	return &wire.CompleteRequest{
		AttemptRequest: wire.AttemptRequest{Acting: acting(s), Item: a.Item(), Fence: a.Fence()},
		Take:           wire.DefaultQueue,
	}
}

func TestRepeatedCompletionGivesTheSameNextAttemptWhileItsSessionLives(t *testing.T) {
	f := start(t)
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, spec("a"), spec("b"), spec("c")))(t)
	alice := f.Session("alice")
	request := andTake(alice, f.take(alice))
	request.RequestID = "once"
	ask := func() wire.CompleteReply {
		return rig.Must(rig.Ask[wire.CompleteReply](f.Fleet, "alice", wire.WorkComplete, request))(t)
	}
	first := ask()
	rig.Same(t, "the next item", first.Next.Item.Title, "b")
	rig.SameJSON(t, "the repeat", ask(), first)
	f.KillSession(alice.ID())
	rig.SameJSON(t, "the repeat of an ended session", ask(), wire.CompleteReply{Item: first.Item})
	rig.Same(t, "attempts", f.count(wire.FactWorkTaken), 2)
}

func TestItemThatAnUnansweredCompletionTookIsGivenBack(t *testing.T) {
	f := start(t)
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, spec("a"), spec("b")))(t)
	alice, relay := f.behindProxy(0)
	ctx, cancel := context.WithCancel(f.Ctx)
	defer cancel()
	worked := make(chan error, 1)
	go func() {
		worked <- alice.Work(ctx, "", func(context.Context, *muster.Attempt) error {
			relay.DropReplies()
			return nil
		})
	}()
	rig.Until(t, "the next is taken", func() bool { return f.count(wire.FactWorkTaken) == 2 })
	cancel()
	rig.Is(t, <-worked, context.Canceled)
	relay.Heal()
	taken := f.take(f.Session("bob")).Info().Item
	rig.SameJSON(t, "outcomes", outcomes(*taken), []wire.Outcome{wire.OutcomeReleased, ""})
}

func TestUnansweredCompletionThatTookNothingCostsNoOtherItemAnAttempt(t *testing.T) {
	f := start(t)
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, spec("a"), spec("b")))(t)
	alice, relay := f.behindProxy(0)
	ctx, cancel := context.WithCancel(f.Ctx)
	defer cancel()
	rig.Is(t, alice.Work(ctx, "", func(context.Context, *muster.Attempt) error {
		relay.DropReplies()
		rig.Must(f.CancelItem(f.Ctx, about("a")))(t)
		completions := f.overhear(wire.WorkComplete)
		go func() {
			_, _ = completions.NextMsgWithContext(ctx)
			cancel()
		}()
		return nil
	}), context.Canceled)
	relay.Heal()
	rig.Same(t, "the attempt at the next", f.take(alice).Info().Attempt.Number, 1)
}

func TestWorkLeavesTheTurnToAnotherLoopOfItsSession(t *testing.T) {
	f := start(t)
	other := spec("other")
	other.Queue = "other"
	alice := f.Session("alice")
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, spec("first"), other))(t)
	ctx, stop := context.WithCancelCause(f.Ctx)
	defer stop(nil)
	served := errors.New("the other queue was served")
	second := make(chan error, 1)
	err := alice.Work(ctx, "", func(_ context.Context, a *muster.Attempt) error {
		if a.Info().Item.Title == "first" {
			go func() {
				second <- alice.Work(ctx, "other", func(context.Context, *muster.Attempt) error {
					stop(served)
					return nil
				})
			}()
		}
		_, err := alice.AddItem(f.Ctx, wire.ItemSpec{Title: "one more"}) // Its own queue is never empty.
		return err
	})
	rig.Is(t, err, context.Canceled)
	rig.Is(t, <-second, context.Canceled)
	rig.Is(t, context.Cause(ctx), served)
}
