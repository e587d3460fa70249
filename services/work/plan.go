package work

import (
	"slices"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/gates"
)

// plan ties the items of one request to each other, and to those that there are.
type plan struct {
	*backlog
	tx    *txn.Tx
	specs []wire.ItemSpec
	added []addition
	// indexes has the place of each key among the specs.
	indexes map[string]int
	// goal is set if the first is the parent of those that name none.
	goal bool
	// hosts has the items from before that get children, and tangled is set if the plan could hold a cycle.
	hosts   map[*entry]bool
	tangled bool
}

// link gives each fresh item its parent and its prerequisites, and refuses what may not be.
func (p *plan) link() error {
	for _, step := range []func(int) error{p.linkParent, p.linkPrerequisites} {
		for i := range p.added {
			if err := step(i); err != nil {
				return wire.AtIndex(i, err)
			}
		}
	}
	if !p.tangled {
		return nil
	}
	if err := p.checkCycles(); err != nil {
		return err
	}
	return p.checkSizes()
}

// resolve finds an item that the ith names, among the plan's own first.
func (p *plan) resolve(i int, ref wire.ItemRef) (*entry, error) {
	if at, listed := p.indexes[string(ref)]; listed {
		p.tangled = p.tangled || at >= i
		return p.added[at].entry, nil
	}
	return p.find(ref)
}

func (p *plan) linkParent(i int) (err error) {
	a, up := p.added[i], p.added[0].entry
	switch ref := p.specs[i].Parent; {
	case !a.fresh && !a.existing, ref == "" && (!p.goal || i == 0):
		return nil
	case ref != "":
		up, err = p.resolve(i, ref)
		if err != nil {
			return err
		}
	}
	if a.existing {
		if a.item.Parent == up.item.ID {
			return nil
		}
		return wire.Errorf(wire.CodeConflict,
			"key %q belongs to item %s, which is no child of this parent; give the child a key of its own",
			a.item.Key, a.item.ID.Short())
	}
	a.up, a.item.Parent, p.tangled = up, up.item.ID, true
	if p.entries[up.item.ID] != up || p.hosts[up] {
		return nil
	}
	p.hosts = upsert(p.hosts, up, true, true)
	if err := p.mayAddChild(p.tx, up); err != nil {
		return err
	}
	return checkOpen(up.item, "can have no new child")
}

// checkOpen refuses to have anything start beneath an item that is finished, or has been handed in.
func checkOpen(parent *wire.Item, consequence string) error {
	id := parent.ID.Short()
	switch gate := gates.Last(parent); {
	case parent.State == wire.ItemDone:
		return wire.Errorf(wire.CodeConflict, "parent %s is done, so it %s", id, consequence)
	case parent.State.Finished():
		return wire.Errorf(wire.CodeConflict, "parent %s is %s, so it %s; first: muster work retry %[1]s", id,
			parent.State, consequence)
	case gate.Stage == wire.StageReview && gate.State == wire.GatePending:
		return wire.Errorf(wire.CodeConflict,
			"parent %s is up for review, so it %s; first: muster work reject --rework %[1]s", id, consequence)
	}
	return nil
}

func (p *plan) linkPrerequisites(i int) error {
	a, spec := p.added[i], &p.specs[i]
	if !a.fresh || len(spec.After)+len(spec.AfterAny) == 0 {
		return nil
	}
	find := func(ref wire.ItemRef) (*entry, error) { return p.resolve(i, ref) }
	after, err := findAll(spec.After, find)
	if err != nil {
		return err
	}
	afterAny, err := findAll(spec.AfterAny, find)
	if err != nil {
		return err
	}
	require(a.item, after)
	a.item.AfterAny = idsOf(afterAny)
	for _, prerequisite := range afterAny {
		if !prerequisite.State.Finished() {
			a.anyOpen++
		}
	}
	return nil
}

// findAll returns each item once.
func findAll(refs []wire.ItemRef, find func(wire.ItemRef) (*entry, error)) (found []*wire.Item, _ error) {
	named := make(map[*entry]bool, len(refs))
	for _, ref := range refs {
		e, err := find(ref)
		if err != nil {
			return nil, err
		}
		if !named[e] {
			named[e], found = true, append(found, e.item)
		}
	}
	return found, nil
}

func idsOf(list []*wire.Item) (ids []wire.ItemID) {
	for _, item := range list {
		ids = append(ids, item.ID)
	}
	return ids
}

// require gives an item the prerequisites that must be done.
func require(item *wire.Item, after []*wire.Item) {
	item.After = idsOf(after)
	item.Needs = idsOf(slices.DeleteFunc(after, func(other *wire.Item) bool { return other.State == wire.ItemDone }))
}

func (p *plan) checkCycles() error {
	s := cycleSearch{
		backlog: p.backlog, changed: map[wire.ItemID]*wire.Item{}, adopted: map[wire.ItemID][]wire.ItemID{},
		harmless: p.harmless,
	}
	for _, a := range p.added {
		if a.fresh {
			s.changed[a.item.ID] = a.item
			s.adopted[a.item.Parent] = append(s.adopted[a.item.Parent], a.item.ID)
		}
	}
	for _, a := range p.added {
		if !a.fresh {
			continue
		}
		cycle := s.from(moment{a.item.ID, true})
		if cycle == nil {
			continue
		}
		members := map[wire.ItemID]bool{}
		for _, m := range cycle {
			members[m.id] = true
		}
		for i, other := range p.added {
			if other.fresh && members[other.item.ID] {
				return wire.AtIndex(i, s.refusal(cycle))
			}
		}
	}
	return nil
}

// harmless spares a plan that grows a step at a time a walk of all its steps. Only a host's end comes after a new
// item, and what already comes before that end cannot also come after it.
func (p *plan) harmless(e *entry, m moment) bool {
	for host := range p.hosts {
		if !e.within(host) || e == host && m.end {
			return false
		}
	}
	return true
}

func (p *plan) checkSizes() error {
	growth := map[*entry]int{}
	for i, a := range p.added {
		if !a.fresh {
			continue
		}
		root, depth := a.entry, 0
		for ; root.parent() != nil && depth <= wire.MaxDepth; depth++ {
			root = root.up
		}
		if depth > wire.MaxDepth {
			return wire.AtIndex(i, wire.Errorf(wire.CodeTooLarge,
				"it would have more than %d ancestors, which is the limit; add it higher up", wire.MaxDepth))
		}
		growth[root]++
		if depth > 0 && root.share().items+growth[root] > wire.MaxFamilyItems {
			return wire.AtIndex(i, wire.Errorf(wire.CodeFull,
				"the family of item %s would have more than %d items, which is the limit; start another goal",
				root.item.ID.Short(), wire.MaxFamilyItems))
		}
	}
	return nil
}
