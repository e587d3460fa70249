package work

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// Each worker's session is killed at its tenth item, just after the action and before its receipt.
func TestEveryItemIsDoneAndActsOnceThroughKillsAFailoverAndARestart(t *testing.T) {
	f := start(t)
	items := specs(300, 200)
	for i := range items {
		items[i].Key = fmt.Sprint("k", i)
		if i%10 > 0 {
			items[i].After = []wire.ItemRef{wire.ItemRef(items[i-1].Key)}
		}
	}
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, items...))(t)

	var mu sync.Mutex
	lines := map[wire.ItemID]int{}
	write := func(id wire.ItemID, more int) (own, all int) {
		mu.Lock()
		defer mu.Unlock()
		if more > 0 {
			lines[id] += more
		}
		return lines[id], len(lines)
	}
	ctx, stop := context.WithCancel(f.Ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	for range 8 {
		workers.Go(func() {
			for ctx.Err() == nil {
				s, err := f.Open(ctx, muster.SessionConfig{Agent: "worker"})
				if err != nil {
					continue
				}
				taken := 0
				// It ends when the session does.
				_ = s.Work(ctx, "", func(ctx context.Context, a *muster.Attempt) error {
					_, err := a.Effect(ctx, muster.Action{
						Key: "append",
						Do: func(ctx context.Context) (_ string, err error) {
							write(a.Item(), 1)
							taken++
							if taken == 10 {
								_, err = f.Kill(ctx, wire.KillRequest{Session: s.ID()})
							}
							return "", err
						},
						Readback: func(context.Context) (bool, string, error) {
							own, _ := write(a.Item(), 0)
							return own > 0, "", nil
						},
					})
					return err
				})
			}
		})
	}
	for i, fault := range []func(){func() { f.FailOver(wire.ServiceWork) }, func() { f.Mesh.Restart(t) }} {
		rig.Until(f.T, "more is written", func() bool { _, all := write("", 0); return all >= 80*(i+1) })
		fault()
	}
	rig.Until(f.T, "all are done", func() bool { return f.counts() == wire.WorkCounts{Done: len(items)} })

	stop()
	workers.Wait()
	for id, count := range lines {
		rig.SameJSON(t, "lines of "+string(id), count, 1)
	}
	rig.SameJSON(t, "items with a line", len(lines), len(items))
	if unknown := f.count(wire.FactEffectUnknown); unknown < 10 {
		t.Errorf("only %d effects were ever unknown", unknown)
	}
}
