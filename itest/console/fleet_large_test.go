//go:build unix

package console

import (
	"bytes"
	"flag"
	"fmt"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

var (
	largeItems    = flag.Int("console.items", 100_000, "items in the benchmark's fleet, in whole thousands")
	largeSessions = flag.Int("console.sessions", 10_000, "sessions in the benchmark's fleet, in whole hundreds")
)

// largeFleet has as many sessions and items as the flags say, and a hundredth as many of the rest as it has sessions.
func largeFleet(b *testing.B) *fleet {
	if *largeItems < 1000 || *largeSessions < 100 {
		b.Fatal("give -console.items at least 1000, and -console.sessions at least 100")
	}
	f, ctx := startFleet(b, ""), b.Context()
	f.crowd(*largeSessions)
	for g := range *largeItems / 1000 {
		f.addThousandItems(g)
	}
	worker := f.agent("worker")
	for i := range *largeSessions / 100 {
		agent, channel := crowdMember(i), wire.Channel(fmt.Sprint("channel-", i))
		f.addScheduleThatRan(worker, wire.ScheduleName(fmt.Sprint("schedule-", i)), "Write a report")
		f.expectLive(agent)
		rig.Must(f.SetBudget(ctx, wire.BudgetRequest{Agent: agent, Units: new(int64(1000))}))(b)
		rig.Must(f.Channels("").Join(ctx, channel, agent))(b)
		rig.Must(f.Channels("").Post(ctx, channel, "Hold the deploy until noon."))(b)
	}
	printing := f.take(worker, wire.ItemSpec{Key: "printing", Title: "Print a log"})
	rig.Must(printing.Output().Write(bytes.Repeat([]byte("one more line\n"), 1000)))(b)
	rig.Check(b, printing.Output().Flush(ctx))
	return f
}

// addThousandItems adds a goal with a key such as goal-0. Its steps are spread over
// twenty queues. Every tenth is at a gate, and the others each follow the one before.
func (f *fleet) addThousandItems(region int) {
	goal := fmt.Sprint("goal-", region)
	specs := []wire.ItemSpec{{Key: goal, Title: fmt.Sprint("Migrate region ", region), Goal: true}}
	for i := range 999 {
		step := wire.ItemSpec{
			Key: fmt.Sprint(goal, "-step-", i), Title: fmt.Sprintf("Move table %d of region %d", i, region),
			Parent: wire.ItemRef(goal), Queue: wire.Queue(fmt.Sprint("queue-", i%20)), Gate: i%10 == 0,
		}
		if !step.Gate {
			step.After = []wire.ItemRef{wire.ItemRef(specs[i].Key)}
		}
		specs = append(specs, step)
	}
	rig.Must(f.AddItems(f.T.Context(), wire.Order{}, specs...))(f.T)
}
