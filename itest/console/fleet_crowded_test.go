//go:build unix

package console

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// crowdedTeams is how many a crowded fleet has of each thing, at the least. That is over two pages.
const crowdedTeams = 110

// crowdedFleet has a crowd of all that the console can show, with the longest names and titles.
func crowdedFleet(t *testing.T) *fleet {
	f := startFleet(t, "")
	lead := f.agent(wire.Agent(longestName("lead", 0)))
	for i := range crowdedTeams {
		member := f.addCrowdedAgents(lead, i)
		f.addCrowdedWork(member, i)
	}
	f.addDeepGoal() // The newest is listed first, and so is pictured.
	return f
}

// addDeepGoal adds one of five levels, each of which has several steps.
func (f *fleet) addDeepGoal() {
	var specs []wire.ItemSpec
	var parent wire.ItemRef
	for level := range 5 {
		key := longestName("level", level)
		specs = append(specs, wire.ItemSpec{Key: key, Title: longestTitle("Level", level), Goal: true, Parent: parent})
		parent = wire.ItemRef(key)
		for i := range crowdedTeams / 10 {
			specs = append(specs, wire.ItemSpec{Title: longestTitle("Step", i), Parent: parent, Gate: i%2 == 0})
		}
	}
	rig.Must(f.AddItems(f.T.Context(), wire.Order{}, specs...))(f.T)
}

// longestName has no place at which a line may break.
func longestName(kind string, number int) string {
	return fmt.Sprintf("%s%03d%s", kind, number, strings.Repeat("w", wire.MaxNameBytes))[:wire.MaxNameBytes]
}

func longestTitle(kind string, number int) string {
	words := strings.Repeat("and then some more words ", 20) + strings.Repeat("W", wire.MaxTitleBytes)
	return fmt.Sprintf("%s %d %s", kind, number, words)[:wire.MaxTitleBytes]
}

func longestResource(kind string, number int) wire.Resource {
	return wire.Resource(strings.Repeat(longestName(kind, number)+"/", 8)[:wire.MaxResourceBytes])
}

// addCrowdedAgents adds a live agent, which it returns, one that crashed, and one that is frozen and expected.
func (f *fleet) addCrowdedAgents(lead *muster.Session, i int) *muster.Session {
	t, ctx, text := f.T, f.T.Context(), longestTitle("Note", i)
	name, frozen := wire.Agent(longestName("member", i)), wire.Agent(longestName("frozen", i))
	member := f.open(muster.SessionConfig{Agent: name, Parent: lead.ID(), Title: longestTitle("Session", i)})
	statuses := []wire.Status{wire.StatusBlocked, wire.StatusWorking, wire.StatusIdle, wire.StatusDone}
	rig.Check(t, member.SetStatus(ctx, statuses[i%len(statuses)], text))
	rig.Check(t, member.Prompt(ctx, lead.ID()))
	rig.Must(member.Acquire(ctx, longestResource("plain", i)))(t)
	rig.Must(member.AcquireAs(ctx, wire.Sharing{Shared: true}, longestResource("shared", i%2)))(t)
	rig.Must(member.AcquireAs(ctx, wire.Sharing{Slots: crowdedTeams}, longestResource("slots", i%2)))(t)
	rig.Must(member.TakeClaims(ctx, longestResource("claimed", i)))(t)

	rig.Check(t, f.agent(wire.Agent(longestName("crashed", i))).Exit(ctx, 1, text))
	rig.Must(f.Freeze(ctx, wire.FreezeRequest{Agent: frozen, Order: wire.Order{Note: text}}))(t)
	f.expectLive(frozen)
	f.expectLive(name)
	rig.Must(f.SetBudget(ctx, wire.BudgetRequest{Agent: name, Units: new(int64(9_000_000_000))}))(t)

	rig.Must(member.Mail().Send(ctx, wire.Draft{To: lead.Agent(), Text: text}))(t)
	if i < wire.MaxOperatorMessages {
		rig.Must(member.Mail().Send(ctx, wire.Draft{ToOperator: true, Text: text}))(t)
	}
	for _, channel := range []wire.Channel{wire.Channel(longestName("all", 0)), wire.Channel(longestName("own", i))} {
		rig.Must(member.Channels().Join(ctx, channel, name))(t)
		rig.Must(member.Channels().Post(ctx, channel, text))(t)
	}
	return member
}

// addCrowdedWork adds a schedule, a goal whose steps each need a person, and a goal that is behind a lease.
func (f *fleet) addCrowdedWork(worker *muster.Session, i int) {
	t, ctx, text := f.T, f.T.Context(), longestTitle("Why", i)
	goal, queue := longestName("goal", i), wire.Queue(longestName("queue", i))
	f.addScheduleThatRan(worker, wire.ScheduleName(longestName("schedule", i)), longestTitle("Run", i))
	f.add(wire.ItemSpec{Key: goal, Title: longestTitle("Goal", i), Goal: true})
	start := func(kind string) *muster.Attempt {
		return f.take(worker, wire.ItemSpec{Title: longestTitle(kind, i), Parent: wire.ItemRef(goal), Queue: queue})
	}
	failing := start("Failed")
	rig.Must(failing.Spend(ctx, "model", 1_000_000_000))(t)
	rig.Must(failing.GiveUp(ctx, text))(t)
	rig.Must(start("Gated").Wait(ctx, wire.Wait{Gate: text}))(t)
	rig.Must(start("Monitored").Wait(ctx, wire.Wait{Monitor: &wire.MonitorSpec{Target: text}}))(t)
	unsure, effect := start("Unsure"), longestName("effect", i)
	rig.Must(unsure.BeginEffect(ctx, effect, text))(t)
	rig.Must(unsure.SettleEffect(ctx, wire.Settlement{Key: effect, State: wire.EffectUnknown}))(t)
	rig.Must(unsure.Wait(ctx, wire.Wait{Effect: true}))(t)

	held := f.add(wire.ItemSpec{Title: longestTitle("Held goal", i), Goal: true})
	f.add(wire.ItemSpec{
		Title: longestTitle("Held", i), Parent: wire.ItemRef(held.ID), Queue: queue,
		Leases: []wire.ItemLease{{Resource: longestResource("plain", i)}},
	})
}
