package work

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

// expireBeforeCommit has the sessions of an hour's lifetime expire after work has decided a
// request, and before leases sees its commit.
func (f *fleet) expireBeforeCommit(request func()) {
	f.Mesh.StopService(f.T, wire.ServiceLeases)
	commits := f.overhear(role.Commit)
	request()
	rig.Must(commits.NextMsg(rig.Patience))(f.T)
	rig.Check(f.T, commits.Unsubscribe())
	f.Clock.Step(2 * time.Hour)
	f.Mesh.StartService(f.T, wire.ServiceLeases)
}

func (f *fleet) openBrief() *muster.Session {
	return rig.Must(f.Open(f.Ctx, muster.SessionConfig{Agent: "alice", Lifetime: time.Hour}))(f.T)
}

func TestTakeOfASessionThatEndsBeforeTheCommitIsUndoneAndTheRestOfItsRoundGoesOn(t *testing.T) {
	f := start(t)
	f.Mesh.StopService(t, wire.ServiceSweeper)
	doomed, survivor := f.queue(f.openBrief()), f.queue(f.Session("bob"))
	f.expireBeforeCommit(func() { f.send("", wire.AdminWorkImport, part("", 0, false, spec("first"), spec("second"))) })
	rig.SameJSON(t, "the expired session's answer", next[wire.Refusal](f, doomed).Error.Code, wire.CodeNotLive)
	taken := next[wire.TakeReply](f, survivor)
	rig.SameJSON(t, "the survivor's item and attempt", []any{taken.Item.Title, taken.Attempt.Number}, []any{"first", 1})
	rig.SameJSON(t, "attempts at the other", want(f, "second", wire.ItemReady).Attempts, nil)
	rig.SameJSON(t, "counts", f.counts(), wire.WorkCounts{Ready: 1, Running: 1})
}

func TestCompletionOfASessionThatEndsBeforeTheCommitIsUndoneWithAllThatFollowedFromIt(t *testing.T) {
	f := start(t)
	f.allow(1)
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, spec("it"), spec("next", "it")))(t)
	alice := f.openBrief()
	a, waiting := f.take(alice), f.queue(f.Session("bob"))
	f.expireBeforeCommit(func() {
		f.send("alice", wire.WorkComplete, &wire.AttemptRequest{
			Acting: acting(alice), Item: a.Item(), Fence: a.Fence(),
		})
	})
	rig.SameJSON(t, "attempts at the waiting worker's item", outcomes(*next[wire.TakeReply](f, waiting).Item),
		[]wire.Outcome{wire.OutcomeLost, ""})
	want(f, "next", wire.ForPrerequisites)
	rig.SameJSON(t, "spent, completions and alarms",
		[]int{int(f.spent()), f.count(wire.FactWorkDone), len(f.alarms())}, []int{0, 0, 0})
}

func TestRepeatOfATakeMayAskForAnotherWaitAndNeverTakesASecondItem(t *testing.T) {
	f := start(t)
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, specs(2, 0)...))(t)
	alice := f.Session("alice")
	take := &wire.TakeRequest{
		Acting: wire.Acting{Mutation: wire.Mutation{RequestID: "take"}, Session: alice.ID()}, Wait: 1000,
	}
	first := rig.Must(rig.Ask[wire.TakeReply](f.Fleet, "alice", wire.WorkTake, take))(t)
	f.FailOver(wire.ServiceWork)
	take.Wait = 0
	rig.SameJSON(t, "the repeat", rig.Must(rig.Ask[wire.TakeReply](f.Fleet, "alice", wire.WorkTake, take))(t), first)
	rig.Must(rig.Ask[struct{}](f.Fleet, "alice", wire.WorkComplete, &wire.AttemptRequest{
		Acting: acting(alice), Item: first.Item.ID, Fence: first.Attempt.Fence,
	}))(t)
	rig.Refused(rig.Ask[struct{}](f.Fleet, "alice", wire.WorkTake, take))(t, muster.ErrStaleFence)
	take.Queue = "other"
	rig.Refused(rig.Ask[struct{}](f.Fleet, "alice", wire.WorkTake, take))(t, muster.ErrConflict)
	rig.SameJSON(t, "counts", f.counts(), wire.WorkCounts{Ready: 1, Done: 1})
}

func TestRepeatOfABeginGivesLeaveToActOnlyWhileItIsUnused(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{})
	alice := f.Session("alice")
	a := f.take(alice)
	for _, settled := range []wire.EffectState{wire.EffectAbsent, wire.EffectCommitted} {
		at := wire.AttemptRequest{
			Acting: wire.Acting{Mutation: wire.Mutation{RequestID: wire.RequestID(settled)}, Session: alice.ID()},
			Item:   a.Item(), Fence: a.Fence(),
		}
		begin := func() (wire.EffectReply, error) {
			return rig.Ask[wire.EffectReply](f.Fleet, "alice", wire.EffectBegin,
				&wire.BeginRequest{AttemptRequest: at, Key: "push"})
		}
		first := rig.Must(begin())(t)
		f.FailOver(wire.ServiceWork)
		rig.SameJSON(t, "the repeat", rig.Must(begin())(t), first)
		rig.Must(a.SettleEffect(f.Ctx, wire.Settlement{Key: "push", State: settled}))(t)
		late, _ := begin()
		rig.SameJSON(t, "whether a late copy is open, and the state",
			[]any{late.Effect.State == wire.EffectOpen, f.Show("it").Effects[0].State}, []any{false, settled})
	}
}

func TestLargestItemStillFitsItsCommitsAndReplies(t *testing.T) {
	f := start(t)
	full := func(bytes int) string { return strings.Repeat(`"`, bytes/2) }
	var after []wire.ItemRef
	for _, id := range rig.Must(f.AddItems(f.Ctx, wire.Order{}, specs(wire.MaxPrerequisites, 0)...))(t).IDs {
		after = append(after, wire.ItemRef(id))
	}
	ctx, stop := context.WithCancel(f.Ctx)
	defer stop()
	for range 25 {
		//nolint:errcheck // It is stopped below.
		go f.Session("bob").Work(ctx, "", func(context.Context, *muster.Attempt) error { return nil })
	}
	rig.Until(f.T, "the prerequisites are done", func() bool { return f.counts().Done == len(after) })
	stop()
	alice := f.Session(wire.Agent(strings.Repeat("a", wire.MaxNameBytes)))
	f.add(wire.ItemSpec{
		Title: full(wire.MaxTitleBytes), Key: "it", Body: full(wire.MaxItemBodyBytes), Assignee: alice.Agent(),
		After: after, Revision: wire.Revision(full(wire.MaxRevisionBytes)), Review: true,
	})
	words := wire.ItemOrder{
		Item: "it", Order: wire.Order{
			By: strings.Repeat("\x01", wire.MaxByBytes), Note: strings.Repeat("\x01", wire.MaxNoteBytes),
		},
	}
	for i := range wire.KeptGates {
		rig.Must(f.take(alice).Wait(f.Ctx, wire.Wait{Gate: fmt.Sprint(i, full(wire.MaxQuestionBytes-2))}))(t)
		rig.Must(f.Approve(f.Ctx, wire.ApproveRequest{ItemOrder: words}))(t)
	}
	rig.Must(f.take(alice).Wait(f.Ctx, wire.Wait{
		Monitor: &wire.MonitorSpec{
			Target: full(wire.MaxTargetBytes), Seen: new(full(wire.MaxObservationBytes)),
			Deadline: new(wire.Millis(50)),
		},
	}))(t)
	for range wire.KeptAttempts {
		rig.Check(t, f.take(alice).Release(f.Ctx, full(wire.MaxNoteBytes)))
	}
	a := f.take(alice)
	for range 5 {
		rig.Must(a.Note(f.Ctx, wire.Note{
			Progress: new(full(wire.MaxProgressBytes)), Next: new(full(wire.MaxNextBytes)),
			Evidence: []string{full(16_000)},
		}))(t)
	}
	var err error
	for i := 0; err == nil; i++ {
		_, err = a.Effect(f.Ctx, muster.Action{Key: fmt.Sprint(i), Intent: full(780), Do: (&outside{}).action("").Do})
	}
	rig.Is(t, err, muster.ErrFull)
	rig.Must(a.Note(f.Ctx, wire.Note{Revision: wire.Revision(strings.Repeat("r", wire.MaxRevisionBytes))}))(t)
	rig.SameJSON(t, "whether a take is answered", f.look(alice).Item != nil, true)
	rig.Must(a.Complete(f.Ctx, full(wire.MaxResultBytes)))(t)
	want(f, "it", wire.ForGate)
	rig.Must(f.Approve(f.Ctx, wire.ApproveRequest{ItemOrder: words}))(t)
	f.Clock.Step(8 * 24 * time.Hour)
	rig.Until(f.T, "all is forgotten", func() bool { return f.counts() == wire.WorkCounts{} })
}
