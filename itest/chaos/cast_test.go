//go:build unix

package chaos_test

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

// cast starts the clients, and returns those whose connections the plan may harm.
// It returns once each has played its part as intended, so that no schedule can
// leave a checker without evidence. Players repeat their parts until the faults
// are over, and finishers until nothing that the players began is left.
func (r *run) cast(players, finishers *sync.WaitGroup) (exposed []*client) {
	var rehearsal sync.WaitGroup
	defer rehearsal.Wait()
	repeat := func(c *client, play part, group *sync.WaitGroup, over *atomic.Bool) *client {
		rehearsal.Add(1)
		group.Go(func() {
			r.until(fmt.Sprintf("%s has played its part", c.agent), func() bool { return play(c) })
			rehearsal.Done()
			for !over.Load() && r.ctx.Err() == nil {
				play(c)
			}
		})
		return c
	}
	add := func(agent wire.Agent, play part) *client { return repeat(r.connect(agent), play, players, &r.closing) }
	addFinisher := func(agent wire.Agent, play part) *client {
		return repeat(r.connect(agent), play, finishers, &r.drained)
	}

	workers := []wire.Agent{"worker-0", "worker-1", "worker-2"}
	for _, agent := range workers {
		exposed = append(exposed, add(agent, work))
	}
	for _, agent := range []wire.Agent{"pooler-0", "pooler-1", "pooler-2"} {
		exposed = append(exposed, add(agent, share))
	}
	for i, counter := range check.Counters() {
		for _, suffix := range []wire.Resource{"-0", "-1"} {
			exposed = append(exposed, add(wire.Agent(counter+suffix), count(counter)))
		}
		add(wire.Agent(counter+"-stalled"), stall(counter, i%2 == 1))
	}
	add("deserter", desert)
	add("vanisher", vanish)
	add("outliver", outlive)
	add("prober", probe)
	add("crasher", crashAnew())
	if r.evidence.Overflowed {
		announcer := r.connect("announcer")
		players.Go(announcer.overflow)
		exposed = append(exposed, add(laggard, lag))
	}
	r.house(players, &rehearsal)

	return append(exposed, add("operator", operate(workers)),
		add("planner", plan), addFinisher("builder-0", build), addFinisher("builder-1", build),
		add("heir", handOver), add("reviser", revise), add("spender", overspend),
		add("lead", leadTeam(r.connect("hand"))), add("runaway", runAway), add("sharer", shareFiles),
		add("tinker", tinker), add("fitter", shareTools), add("librarian", takeTurns),
		add("asker", ask), addFinisher("asker", listen), addFinisher("helper", listen), addFinisher("helper", listen),
		add("diarist", writeToSelf),
		add("talker", talk), add("talker", talk), add("chatter", talk), add("proofreader", proofread))
}
