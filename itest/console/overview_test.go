//go:build unix

package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// overviewPage is the part of the overview that tests read.
type overviewPage struct {
	Needs struct {
		Rows []struct {
			Kind     string       `json:"kind"`
			About    string       `json:"about"`
			Agent    string       `json:"agent"`
			Item     *wire.Item   `json:"item"`
			ExitCode *int         `json:"exit_code"`
			Freeze   *wire.Freeze `json:"freeze"`
		} `json:"rows"`
		Total int `json:"total"`
	} `json:"needs"`
	More   bool `json:"more"`
	Frozen struct {
		Rows  []wire.Freeze `json:"rows"`
		Total int           `json:"total"`
	} `json:"frozen"`
}

func (f *fleet) overview(query string) overviewPage {
	return rig.Decode[overviewPage](f.T, f.api("overview?"+query, "").body)
}

// needsAre waits for the overview to list just these, each as its kind and what it is about.
func (f *fleet) needsAre(query string, want ...string) {
	f.T.Helper()
	rig.Eventually(f.T, "the overview has its needs", func() error {
		var got []string
		for _, n := range f.overview(query).Needs.Rows {
			about := cmp.Or(n.Agent, n.About)
			if n.Item != nil {
				about = n.Item.Title
			}
			got = append(got, n.Kind+" "+about)
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("got %q, want %q", got, want)
		}
		return nil
	})
}

func (f *fleet) losePatience() {
	change := wire.SettingsChange{Patience: new(wire.Millis(100))}
	rig.Must(f.ChangeSettings(f.T.Context(), wire.SettingsRequest{SettingsChange: change}))(f.T)
}

// awaitAlarms waits until an alarm of each kind has been raised.
func (f *fleet) awaitAlarms(kinds ...wire.AlarmKind) {
	f.T.Helper()
	for _, kind := range kinds {
		rig.Appears(f.T, func() string {
			return fmt.Sprint(rig.Must(f.Alarms(f.T.Context(), wire.AlarmsRequest{}))(f.T).Alarms)
		}, string(kind))
	}
}

func TestTheOverviewHasEachThingOnceAndTheMostUrgentFirst(t *testing.T) {
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	f.losePatience()
	alice := f.agent("alice")
	f.add(wire.ItemSpec{Title: "Held", Queue: "held"})
	rig.Must(f.Pause(ctx, wire.PauseRequest{Queue: "held"}))(t)
	rig.Must(f.Pause(ctx, wire.PauseRequest{Queue: "empty"}))(t)
	f.add(wire.ItemSpec{Title: "Unserved", Queue: "idle"})
	f.add(wire.ItemSpec{Title: "Drop it", Key: "drop", Gate: true})
	rig.Must(f.take(alice, wire.ItemSpec{Title: "Alone", Key: "alone", MaxFailures: new(1)}).Exit(ctx, 4, ""))(t)
	f.add(wire.ItemSpec{Title: "Outer", Key: "outer", Goal: true})
	f.add(wire.ItemSpec{Title: "Inner", Key: "inner", Goal: true, Parent: "outer"})
	step := f.take(f.agent("bob"), wire.ItemSpec{Title: "Step", Parent: "inner", MaxFailures: new(1)})
	rig.Must(step.Exit(ctx, 3, ""))(t)
	rig.Check(t, alice.SetStatus(ctx, wire.StatusBlocked, "needs a password"))
	rig.Must(alice.Mail().Send(ctx, wire.Draft{ToOperator: true, Text: "May I?"}))(t)
	expected := wire.ExpectationSpec{Agent: "indexer", Live: 1, Grace: new(wire.Millis(0))}
	rig.Must(f.Expect(ctx, wire.ExpectRequest{ExpectationSpec: expected}))(t)
	f.awaitAlarms(wire.AlarmGateWaiting, wire.AlarmGoalStuck, wire.AlarmAgentBlocked, wire.AlarmQueueUnserved,
		wire.AlarmOperatorMessaged)

	f.needsAre("", "goal_stuck Inner", "agent_absent indexer", "gate_waiting Drop it", "operator_messaged alice",
		"agent_blocked alice", "queue_unserved queue/idle", "work_failed Alone", "paused queue/held")
	f.needsAre("q=PASSWORD", "agent_blocked alice")
	f.needsAre("show=paused", "paused queue/held")
	rig.Same(t, "the exit code beneath the goal", f.overview("q=inner").Needs.Rows[0].ExitCode, new(3))
	rig.Same(t, "the failure's exit code", f.overview("q=alone").Needs.Rows[0].ExitCode, new(4))

	rig.Must(f.SkipItem(ctx, wire.ItemOrder{Item: "alone"}))(t)
	f.needsAre("q=alone")
}

// crashLoop has an agent crash three times, as a run that restarts does, and start again.
func (f *fleet) crashLoop(name wire.Agent) {
	for range 3 {
		rig.Check(f.T, f.agent(name).Exit(f.T.Context(), 7, "no such table"))
	}
	f.agent(name)
}

func TestACrashLoopOutlastsBeingMarkedAsSeen(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "")
	f.crashLoop("looper")
	rig.Check(t, f.agent("once").Exit(t.Context(), 1, ""))
	until := fmt.Sprintf("+%d", time.Now().Add(time.Minute).UnixMilli())
	f.needsAre("seen=another"+until, "crash_loop looper", "agent_session_failed once")
	seen := "seen=" + string(wire.DefaultFleet) + until
	f.needsAre(seen, "crash_loop looper")
	rig.Same(t, "the exit code", f.overview(seen).Needs.Rows[0].ExitCode, new(7))
	rig.Must(f.Freeze(t.Context(), wire.FreezeRequest{Agent: "looper"}))(t)
	f.needsAre(seen)
}

func TestFrozenAgentsArePagedAndSearched(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "")
	for i := range 52 {
		rig.Must(f.Freeze(t.Context(), wire.FreezeRequest{Agent: wire.Agent(fmt.Sprintf("cold-%02d", i))}))(t)
	}
	last := f.overview("frozen=50").Frozen
	if last.Total != 52 || len(last.Rows) != 2 || last.Rows[1].Agent != "cold-51" || last.Rows[1].ETag == "" {
		t.Errorf("the last page is %+v", last)
	}
	rig.Same(t, "found", f.overview("q=cold-51").Frozen.Total, 1)
}

func TestAFailureWhoseAlarmWasHeldBackIsListedAndARejectionIsNot(t *testing.T) {
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	alice := f.agent("alice")
	for _, title := range []string{"First", "Second"} {
		rig.Must(f.take(alice, wire.ItemSpec{Title: title}).GiveUp(ctx, "it cannot be done"))(t)
	}
	f.add(wire.ItemSpec{Title: "Refused", Key: "refused", Gate: true})
	rig.Must(f.Reject(ctx, wire.RejectRequest{ApproveRequest: wire.ApproveRequest{
		ItemOrder: wire.ItemOrder{Item: "refused"},
	}}))(t)
	f.needsAre("q=first", "work_failed First")
	f.needsAre("q=second", "work_failed Second")
	f.needsAre("q=refused")
}

func TestTheOverviewReadsFiveHundredOfAKindHoweverLargeAndSaysIfThereAreMore(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "")
	gated := wire.ItemSpec{Title: strings.Repeat("w", wire.MaxTitleBytes), Gate: true}
	rig.Must(f.AddItems(t.Context(), wire.Order{}, slices.Repeat([]wire.ItemSpec{gated}, 510)...))(t)
	rig.Appears(t, func() string {
		page := f.overview("from=450")
		return fmt.Sprintf("%d of %d, more: %v", len(page.Needs.Rows), page.Needs.Total, page.More)
	}, "50 of 500, more: true")
}

func TestAnAgentThatIsAbsentBecauseItIsFrozenCanBeUnfrozen(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "")
	rig.Must(f.Freeze(t.Context(), wire.FreezeRequest{Agent: "indexer"}))(t)
	f.expectLive("indexer")
	f.needsAre("q=frozen", "agent_absent indexer")
	if freeze := f.overview("").Needs.Rows[0].Freeze; freeze == nil || freeze.ETag == "" {
		t.Errorf("its freeze is %+v", freeze)
	}
}

func TestAnItemThatALeaseOrAClaimHoldsBackIsCountedAsWaiting(t *testing.T) {
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	f.add(wire.ItemSpec{Title: "Deploy", Assignee: "bob", Leases: []wire.ItemLease{{Resource: "prod"}}})
	countsAre := func(want wire.WorkCounts) {
		t.Helper()
		rig.Appears(t, func() string {
			counts := rig.Decode[struct {
				Work wire.WorkCounts `json:"work"`
			}](t, f.api("attention", "").body).Work
			listed := rig.Decode[struct {
				Total int `json:"total"`
			}](t, f.api("items?state=ready", "").body).Total
			return fmt.Sprint(counts, listed)
		}, fmt.Sprint(want, want.Ready))
	}
	countsAre(wire.WorkCounts{Ready: 1})
	alice := f.agent("alice")
	lease := rig.Must(alice.Acquire(ctx, "prod"))(t)
	countsAre(wire.WorkCounts{Waiting: 1})
	rig.Check(t, lease.Release(ctx))
	countsAre(wire.WorkCounts{Ready: 1})
	rig.Must(alice.TakeClaims(ctx, "prod"))(t)
	countsAre(wire.WorkCounts{Waiting: 1})
}
