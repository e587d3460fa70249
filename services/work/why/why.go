package why

import (
	"slices"
	"sync"

	"github.com/muster/muster/pkg/wire"
)

// Explain gives the account of what a checked request names. Its item must be a whole id.
func Explain(known World, r *wire.WhyRequest) (wire.Why, error) {
	w := &world{World: known, subject: wire.ItemID(r.Item)}
	w.work, w.sessions = sync.OnceValue(w.indexWork), sync.OnceValue(w.indexSessions)
	w.holdings, w.questions = sync.OnceValue(w.indexHoldings), sync.OnceValue(w.indexQuestions)
	subject, err := w.find(r)
	if err != nil {
		return wire.Why{}, err
	}
	g := &graph{world: w, byThing: map[thing]*vertex{}}
	g.follow(subject)
	root := g.vertex(subject)
	why := wire.Why{Outlook: outlooks[root.severity], Partial: g.partial() || w.Line.Omitted > 0}

	if root.severity == deadlocked {
		path, start := root.pathToCycle()
		lead, cycle := tell(path[:start]), tell(path[start:])
		why.Chain, why.Cycle = shorten(slices.Concat(lead, cycle), len(lead))
		why.Fixes = waysOutOf(cycle)
		return why, nil
	}
	path := root.pathToCause()
	if len(path) == 0 {
		return wire.Why{}, wire.Errorf(wire.CodeTooLarge,
			"it waits for more than can be followed at once; ask about one of the things that it waits for")
	}
	steps := tell(path)
	why.Chain, _ = shorten(steps, 0)
	why.Fixes = fixesOf(steps)
	if root.severity == needsPerson {
		why.Others, why.MoreOthers = otherCauses(root, path[len(path)-1])
		why.HeldUp = g.heldUpBy(r)
	}
	return why, nil
}

func (w *world) find(r *wire.WhyRequest) (thing, error) {
	switch {
	case r.Item != "":
		return itemThing{w.Items.Get(w.subject)}, nil
	case r.Resource != "":
		return resourceThing(r.Resource), nil
	case !w.knows(r.Agent):
		return nil, wire.Errorf(wire.CodeNotFound,
			"the fleet knows no agent %q; `muster history` lists those that it does", r.Agent)
	}
	return agentThing(r.Agent), nil
}

func tell(path []*edge) (steps []step) {
	for _, e := range path {
		if e.tell != nil {
			steps = append(steps, e.tell())
		}
	}
	return steps
}

// shorten leaves out the middle of a long chain, but not the step at keep. It returns that one's number, from 1.
func shorten(steps []step, keep int) (links []wire.WaitLink, kept int) {
	const head = wire.MaxWaitLinks / 3
	tail, omitted := len(steps)-(wire.MaxWaitLinks-head-1), 0
	for i, s := range steps {
		if len(steps) > wire.MaxWaitLinks && i >= head && i < tail && i != keep {
			omitted++
			continue
		}
		s.Omitted, omitted = omitted, 0
		links = append(links, s.WaitLink)
		if i == keep {
			kept = len(links)
		}
	}
	return links, kept
}

// fixesOf begins with the cause's. Those of the links before it get round the cause.
func fixesOf(steps []step) []wire.Fix {
	fixes := []wire.Fix{}
	for _, s := range slices.Backward(steps) {
		for _, fix := range s.fixes {
			if len(fixes) < wire.MaxFixes && !slices.Contains(fixes, fix) {
				fixes = append(fixes, fix)
			}
		}
	}
	return fixes
}

// waysOutOf ends one of a cycle's sessions if nothing gentler would do. Items alone make no cycle.
func waysOutOf(cycle []step) []wire.Fix {
	fixes := fixesOf(cycle)
	if i := slices.IndexFunc(cycle, func(s step) bool { return s.Session != "" }); i >= 0 && len(fixes) == 0 {
		fixes = append(fixes, kill(cycle[i].Agent, cycle[i].Session))
	}
	return fixes
}

// otherCauses counts those that one fix would not also remove, as far as their words tell.
func otherCauses(root *vertex, told *edge) (others []wire.WaitLink, more int) {
	causes, _ := root.causes(true)
	seen := map[string]bool{told.tell().Text: true}
	for _, cause := range causes {
		link := cause.tell().WaitLink
		switch {
		case seen[link.Text]:
		case len(others) < wire.MaxOtherCauses:
			others = append(others, link)
		default:
			more++
		}
		seen[link.Text] = true
	}
	return others, more
}

// heldUpBy looks among all that wait for a resource or await an item, and the subject's own family.
func (g *graph) heldUpBy(r *wire.WhyRequest) []wire.WaitLink {
	w := g.world
	var waiters []thing
	for _, item := range append(slices.Clone(w.work().contending), w.Items.Get(w.subject)) {
		if family := slices.Collect(w.lineage(item)); len(family) > 0 {
			waiters = append(waiters, itemThing{family[len(family)-1]})
		}
	}
	for s := range all[wire.Session](w.State, wire.KindSession) {
		if len(w.holdings().places[s.ID])+len(w.Awaits[s.ID]) > 0 {
			waiters = append(waiters, sessionThing{s, forOthers})
		}
	}
	g.follow(waiters...)
	targets := slices.DeleteFunc(slices.Clone(g.vertices), func(v *vertex) bool {
		return v.severity == fine || !isPartOf(v.thing, r)
	})
	links, _ := shorten(tell(pathFromFarthest(targets, importance)), 0)
	return links
}

// isPartOf reports whether to wait for a thing is to wait for what the request names.
func isPartOf(t thing, r *wire.WhyRequest) bool {
	switch t := t.(type) {
	case itemThing:
		return t.ID == wire.ItemID(r.Item)
	case holdThing:
		return t.item.ID == wire.ItemID(r.Item)
	case sessionThing:
		return t.Agent == r.Agent
	case leaseThing:
		return r.Resource != "" && slices.ContainsFunc(t.Resources, r.Resource.Overlaps)
	case claimThing:
		return t.Agent == r.Agent || r.Resource != "" && t.Resource.Overlaps(r.Resource)
	}
	return false
}

func importance(t thing) int {
	switch t := t.(type) {
	case itemThing:
		if t.Goal {
			return 2
		}
		return 1
	case sessionThing:
		return 1
	}
	return 0
}
