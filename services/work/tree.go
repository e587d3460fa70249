package work

import (
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/index"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/budgets"
	"github.com/muster/muster/services/work/items"
	"github.com/muster/muster/services/work/schedules"
)

// branch is an item in its place in a tree, with the sums of it and all beneath it.
type branch struct {
	item  *wire.Item
	depth int
	time  time.Duration
	spent int64
	// beneath counts all that is beneath it, and done those of them that are.
	beneath, done int
}

// tree is items in the order that they are shown. A page is named by the serial of its first, so items that are added
// meanwhile repeat none.
type tree struct {
	viewer
	children map[wire.ItemID][]*wire.Item
	branches []branch
	totals   wire.Totals
	open     bool
	request  *wire.TreeRequest
}

func (b *backlog) tree(tx *txn.Tx, r *wire.TreeRequest) (func() (wire.Tree, error), error) {
	var top *wire.Item
	if r.Item != "" {
		e, err := b.find(r.Item)
		if err != nil {
			return nil, err
		}
		top = e.item
	}
	t, bytes := &tree{viewer: b.viewer(tx).snapshot(), request: r}, b.core.PageBytes()
	return func() (reply wire.Tree, err error) {
		t.grow(top)
		reply.Totals = t.totals
		reply.Items, reply.NextPage, err = index.Page(t, r.Page, wire.MaxListLimit, bytes, t.show)
		return reply, err
	}, nil
}

// grow takes the item at the top, or nil for all that have no parent.
func (t *tree) grow(top *wire.Item) {
	t.children, t.totals.States = map[wire.ItemID][]*wire.Item{}, map[wire.ItemState]int{}
	tops := []*wire.Item{top}
	if top == nil {
		tops = nil
	}
	t.byID.Ascend(0, func(_ uint64, item *wire.Item) bool {
		if item.Parent != "" && (top != nil || t.byID.Get(item.Parent) != nil) {
			t.children[item.Parent] = append(t.children[item.Parent], item)
		} else if top == nil {
			tops = append(tops, item)
		}
		return true
	})
	for _, item := range tops {
		whole := t.add(item, 0)
		t.totals.Time += wire.ToMillis(whole.time)
		t.totals.Spent = budgets.Sum(t.totals.Spent, whole.spent)
	}
	if t.open {
		t.totals.FinishedAt = time.Time{}
	}
}

func (t *tree) add(item *wire.Item, depth int) branch {
	at := len(t.branches)
	whole := branch{item: item, depth: depth, time: items.TimeTaken(item, t.now), spent: t.annexOf(item).spent}
	t.branches = append(t.branches, branch{})
	for _, child := range t.children[item.ID] {
		part := t.add(child, depth+1)
		whole.time, whole.spent = whole.time+part.time, budgets.Sum(whole.spent, part.spent)
		whole.beneath += part.beneath + 1
		whole.done += part.done
		if child.State == wire.ItemDone {
			whole.done++
		}
	}
	t.branches[at] = whole
	t.count(item)
	return whole
}

func (t *tree) count(item *wire.Item) {
	t.totals.Items++
	t.totals.States[t.shown(item).State]++
	if len(item.Attempts) > 0 {
		t.totals.StartedAt = sooner(t.totals.StartedAt, item.Attempts[0].StartedAt)
	}
	if item.FinishedAt.After(t.totals.FinishedAt) {
		t.totals.FinishedAt = item.FinishedAt
	}
	t.open = t.open || !item.State.Finished()
}

// Ascend implements [index.Serials], from the item with that serial. If that has aged out, so has its
// family, and it goes on from the next.
func (t *tree) Ascend(from uint64, visit func(serial uint64, b branch) bool) {
	first := slices.IndexFunc(t.branches, func(b branch) bool { return b.item.Serial == from })
	if first < 0 {
		first = slices.IndexFunc(t.branches, func(b branch) bool { return b.depth == 0 && b.item.Serial > from })
	}
	for i := first; i >= 0 && i < len(t.branches) && visit(t.branches[i].item.Serial, t.branches[i]); {
		i++
	}
}

func (t *tree) keeps(b branch) bool {
	if t.request.Goals && (b.depth > 0 || !b.item.Goal && b.beneath == 0) {
		return false
	}
	return t.request.Schedule == "" || t.request.Schedule == schedules.Of(b.item)
}

func (t *tree) show(b branch) *wire.Branch {
	if !t.keeps(b) {
		return nil
	}
	item, last := t.view(b.item), items.Last(b.item)
	var started time.Time
	if len(item.Attempts) > 0 {
		started = item.Attempts[0].StartedAt
	}
	return &wire.Branch{
		ID: item.ID, Parent: item.Parent, Depth: b.depth, Key: item.Key, Title: item.Title, Goal: item.Goal,
		State: item.State, WaitingFor: item.WaitingFor, BlockedBy: item.BlockedBy, Stuck: item.Stuck,
		Skipped: item.Skipped, Why: item.Why, Worker: last.Agent, Tries: last.Number,
		Time: wire.ToMillis(items.TimeTaken(item, t.now)), Spent: t.annexOf(item).spent,
		TotalTime: wire.ToMillis(b.time), TotalSpent: b.spent, MaxSpend: item.MaxSpend,
		Beneath: b.beneath, DoneBeneath: b.done, After: item.After, AfterAny: item.AfterAny,
		AddedAt: item.AddedAt, StartedAt: started, FinishedAt: item.FinishedAt,
	}
}
