package console

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// maxSteps is how many of a goal's steps are read. The rest are reached through the goals beneath it.
const maxSteps = 20_000

// step is an item beneath a goal.
type step struct {
	wire.Branch
	// Critical is set on the critical path, and on the parents of what is.
	Critical bool `json:"critical,omitzero"`
	// Began is when the first attempt at it or beneath it did.
	Began time.Time `json:"began,omitzero"`
	// Ahead is the forecast of what is left of it.
	Ahead  *interval `json:"ahead,omitzero"`
	Folded bool      `json:"folded,omitzero"`
}

// plan is all the steps of a goal, each before its children.
type plan struct {
	steps  *listing[step]
	Totals wire.Totals `json:"totals"`
	// Cut is set if there are more than [maxSteps]. It then has no critical path and no forecast.
	Cut bool `json:"cut"`
	// Chain is the length of the critical path, and Left how long that is expected to go on for.
	Chain int         `json:"chain"`
	Left  wire.Millis `json:"left_ms"`
	// Guessed is set if no step is done, from which to tell how long one takes.
	Guessed bool `json:"guessed"`
}

// goal is what a goal's page shows.
type goal struct {
	plan
	Item  wire.Item      `json:"item"`
	Steps filtered[step] `json:"steps"`
}

var stepList = listKind[step]{text: stepText, filters: filters[step]{
	"critical": func(s *step) bool { return s.Critical && s.Beneath == 0 },
	"running":  func(s *step) bool { return s.State == wire.ItemRunning },
	"ready":    func(s *step) bool { return s.State == wire.ItemReady },
	"waiting":  func(s *step) bool { return s.State == wire.ItemWaiting },
	"done":     func(s *step) bool { return s.State == wire.ItemDone },
	"failed":   func(s *step) bool { return isBroken(&s.Branch) },
}}

func stepText(s *step) []string { return branchText(&s.Branch) }

func readGoal(w *watch, r *http.Request) (goal, error) {
	detail, err := readItem(w, r)
	if err != nil {
		return goal{}, err
	}
	id := detail.Item.ID
	p, err := recallCostly(w, "plan "+string(id), treeKinds, func(context.Context) (plan, error) {
		return w.plan(id)
	})
	if err != nil {
		return goal{}, err
	}
	g := goal{plan: p, Item: detail.Item, Steps: p.steps.page(r)}
	narrowed := len(searchOf(r)) > 0 || stepList.filters[r.FormValue("show")] != nil
	if folds := r.FormValue("fold"); folds != "" && !narrowed { // A fold hides no match.
		shown := p.steps.part("fold "+folds, func() []*step { return fold(p.steps.rows, strings.Split(folds, ",")) })
		g.Steps.window = shown.window(r.FormValue("from"))
	}
	return g, nil
}

func (w *watch) plan(id wire.ItemID) (plan, error) {
	ctx, cancel := context.WithTimeout(w.ctx, costlyTimeout)
	defer cancel()
	var tree []wire.Branch
	for request := (wire.TreeRequest{Item: wire.ItemRef(id)}); ; {
		reply, err := w.client.Tree(ctx, request)
		if err != nil {
			return plan{}, err
		}
		tree = append(tree, reply.Items...)
		request.Page = reply.NextPage
		if reply.NextPage == "" || len(tree) > maxSteps {
			return newPlan(tree, reply.Totals, reply.NextPage != ""), nil
		}
	}
}

// newPlan takes a tree with its goal first.
func newPlan(tree []wire.Branch, totals wire.Totals, cut bool) plan {
	p := plan{steps: stepList.of(nil), Totals: totals, Cut: cut}
	if len(tree) == 0 {
		return p
	}
	steps := make([]step, len(tree)-1)
	byID := make(map[wire.ItemID]*step, len(tree))
	for i, branch := range tree[1:] {
		steps[i] = step{Branch: withoutPrerequisites(branch), Began: branch.StartedAt}
		byID[branch.ID] = &steps[i]
	}
	if !cut {
		p.addForecast(newForecast(tree, time.Now()), byID)
	}
	p.steps = stepList.of(steps)
	for _, child := range slices.Backward(p.steps.rows) {
		parent := byID[child.Parent]
		if parent == nil {
			continue
		}
		parent.Critical = parent.Critical || child.Critical
		if !child.Began.IsZero() && (parent.Began.IsZero() || child.Began.Before(parent.Began)) {
			parent.Began = child.Began
		}
	}
	return p
}

func (p *plan) addForecast(f *forecast, steps map[wire.ItemID]*step) {
	p.Guessed = f.guessed
	for _, id := range f.criticalPath() {
		steps[id].Critical = true
		p.Chain++
	}
	for id, s := range steps {
		s.Ahead = f.ahead(id)
		if s.Ahead != nil {
			p.Left = max(p.Left, s.Ahead.To)
		}
	}
}

// fold leaves out what is beneath the steps with those short ids. The word "all" turns that round.
func fold(steps []*step, ids []string) (shown []*step) {
	all, hideBelow := slices.Contains(ids, "all"), wire.MaxDepth+1
	for _, s := range steps {
		if s.Depth > hideBelow {
			continue
		}
		hideBelow = wire.MaxDepth + 1
		if s.Beneath > 0 && slices.Contains(ids, s.ID.Short()) != all {
			s = new(*s) // Other pages share the step.
			s.Folded, hideBelow = true, s.Depth
		}
		shown = append(shown, s)
	}
	return shown
}
