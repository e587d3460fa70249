package work

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/work/gates"
	"github.com/muster/muster/services/work/items"
)

// forest works out from nothing but a listing what work keeps running totals for.
type forest struct {
	all      map[wire.ItemID]*wire.Item
	children map[wire.ItemID][]*wire.Item
}

func (m forest) brokeBeneath(item *wire.Item, after time.Time) bool {
	return slices.ContainsFunc(m.children[item.ID], func(child *wire.Item) bool {
		broke := items.Broken(child) && child.FinishedAt.After(after)
		return child.State != wire.ItemDone && (broke || m.brokeBeneath(child, after))
	})
}

func (m forest) moves(item *wire.Item) bool {
	switch {
	case item.State.Finished():
		return false
	case item.State == wire.ItemRunning || slices.ContainsFunc(m.children[item.ID], m.moves):
		return true
	case gates.Last(item).State == wire.GatePending:
		return false
	}
	halted := func(id wire.ItemID) bool { return !m.moves(m.all[id]) }
	for at := item; at != nil; at = m.all[at.Parent] {
		if at.Paused || gates.HoldsStart(at) || slices.ContainsFunc(at.Needs, halted) {
			return false
		}
	}
	return !item.Goal && !item.AwaitsChildren
}

// stuckSince reports whether an item is stuck, with a failure or a cancellation after that time.
func (m forest) stuckSince(item *wire.Item, after time.Time) bool {
	return items.WaitsForChildren(item) && m.brokeBeneath(item, after) &&
		!slices.ContainsFunc(m.children[item.ID], m.moves)
}

// oversleeps reports whether a lead waits though it has news.
func (m forest) oversleeps(item *wire.Item) bool {
	undone := slices.ContainsFunc(m.children[item.ID], func(c *wire.Item) bool { return c.State != wire.ItemDone })
	return items.WaitsForChildren(item) && !item.Goal && (!undone || m.stuckSince(item, items.Last(item).StartedAt))
}

// familyRun gives random orders. Many are refused, which must change nothing.
type familyRun struct {
	*fleet
	random  *rand.Rand
	keys    []wire.ItemRef
	workers []*muster.Session
	taken   map[*muster.Session]*wire.AttemptRequest
	forest  forest
	story   []string
}

func (r *familyRun) recent() wire.ItemRef {
	return r.keys[len(r.keys)-1-r.random.IntN(min(len(r.keys), 12))]
}

func (r *familyRun) perhapsOne(odds int) []wire.ItemRef {
	if r.random.IntN(odds) > 0 {
		return []wire.ItemRef{}
	}
	return []wire.ItemRef{r.recent()}
}

func (r *familyRun) note(err error, what ...any) {
	if err == nil {
		r.story = append(r.story, fmt.Sprintln(what...))
	}
}

func (r *familyRun) addItem() {
	s := spec(fmt.Sprint("k", len(r.keys)))
	s.Goal, s.Review, s.Gate = r.random.IntN(3) == 0, r.random.IntN(8) == 0, r.random.IntN(12) == 0
	s.After, s.AfterAny = r.perhapsOne(2), r.perhapsOne(6)
	if r.random.IntN(6) > 0 {
		s.Parent = r.recent()
	}
	_, err := r.AddItem(r.Ctx, wire.AdminAddRequest{ItemSpec: s})
	if err == nil {
		r.keys = append(r.keys, wire.ItemRef(s.Key))
	}
	r.note(err, "add", string(rig.Must(wire.Marshal(s))(r.T)))
}

func (r *familyRun) work() {
	s := r.workers[r.random.IntN(len(r.workers))]
	attempt := r.taken[s]
	delete(r.taken, s)
	if attempt == nil {
		if reply := r.look(s); reply.Item != nil {
			r.taken[s] = &wire.AttemptRequest{Acting: acting(s), Item: reply.Item.ID, Fence: reply.Attempt.Fence}
			r.note(nil, "take", reply.Item.Key)
		}
		return
	}
	endpoint, request := wire.WorkComplete, wire.Request(&wire.CompleteRequest{AttemptRequest: *attempt})
	switch roll, leads := r.random.IntN(3), len(r.forest.children[attempt.Item]) > 0; {
	case roll == 0 && !leads:
		failure := &wire.FailRequest{Final: true}
		failure.Session, failure.Item, failure.Fence = attempt.Session, attempt.Item, attempt.Fence
		endpoint, request = wire.WorkFail, failure
	case roll < 2 && leads:
		endpoint, request = wire.WorkWait, &wire.WaitRequest{AttemptRequest: *attempt, Wait: wire.Wait{Children: true}}
	}
	r.note(rig.ErrorOf(rig.Ask[wire.ItemReply](r.Fleet, s.Agent(), endpoint, request)), endpoint,
		r.forest.all[attempt.Item].Key)
}

func (r *familyRun) order() {
	key := r.recent()
	order, pause := about(key), wire.PauseRequest{Item: key}
	decision := wire.ApproveRequest{ItemOrder: order}
	switch r.random.IntN(12) {
	case 0, 1:
		r.note(rig.ErrorOf(r.CancelItem(r.Ctx, order)), "cancel", key)
	case 2, 3:
		r.note(rig.ErrorOf(r.RetryItem(r.Ctx, order)), "retry", key)
	case 4:
		r.note(rig.ErrorOf(r.SkipItem(r.Ctx, order)), "skip", key)
	case 5:
		r.note(rig.ErrorOf(r.Pause(r.Ctx, pause)), "pause", key)
	case 6, 7:
		r.note(rig.ErrorOf(r.Resume(r.Ctx, pause)), "resume", key)
	case 8, 9:
		edit := wire.EditRequest{ItemOrder: order, ItemChange: wire.ItemChange{After: new(r.perhapsOne(2))}}
		r.note(rig.ErrorOf(r.EditItem(r.Ctx, edit)), "edit", key, *edit.After)
	case 10:
		r.note(rig.ErrorOf(r.Approve(r.Ctx, decision)), "approve", key)
	default:
		r.note(rig.ErrorOf(r.Reject(r.Ctx, wire.RejectRequest{ApproveRequest: decision, Rework: true})), "rework", key)
	}
}

// check returns how many items are stuck.
func (r *familyRun) check() (stuck int) {
	r.forest = forest{all: map[wire.ItemID]*wire.Item{}, children: map[wire.ItemID][]*wire.Item{}}
	for _, item := range rig.Must(r.Items(r.Ctx, wire.ItemsRequest{}))(r.T).Items {
		r.forest.all[item.ID], r.forest.children[item.Parent] = &item, append(r.forest.children[item.Parent], &item)
	}
	for _, item := range r.forest.all {
		if item.Stuck != r.forest.stuckSince(item, time.Time{}) || r.forest.oversleeps(item) {
			r.T.Fatalf("%s has stuck=%v, and %s, after:\n%s", item.Key, item.Stuck, item.Why, strings.Join(r.story, ""))
		}
		if item.Stuck {
			stuck++
		}
	}
	return stuck
}

func TestStuckIsWhatAWalkOfTheWholeFamilyFinds(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := familyRun{fleet: start(t), random: rand.New(rand.NewPCG(seed, 0)), keys: []wire.ItemRef{"goal"}}
			r.workers = []*muster.Session{r.Session("a"), r.Session("b"), r.Session("c")}
			r.taken = map[*muster.Session]*wire.AttemptRequest{}
			r.goal(wire.ItemSpec{})
			stuck := r.check()
			for range 250 {
				switch roll := r.random.IntN(100); {
				case roll < 20:
					r.addItem()
				case roll < 55:
					r.work()
				case roll < 99:
					r.order()
				default:
					r.FailOver(wire.ServiceWork)
					r.note(nil, "fail over")
				}
				stuck += r.check()
			}
			if stuck == 0 {
				t.Error("nothing was ever stuck, so this seed tests little")
			}
		})
	}
}
