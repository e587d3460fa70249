package console

import (
	"context"
	"net/http"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// treeKinds are the kinds of key on which a tree depends.
var treeKinds = slices.Concat(standingKinds, []wire.Kind{wire.KindSpend, wire.KindQueue})

var goalFilters = filters[wire.Branch]{
	"unfinished": func(b *wire.Branch) bool { return !b.State.Finished() },
	"stuck":      func(b *wire.Branch) bool { return b.Stuck },
	"done":       func(b *wire.Branch) bool { return b.State == wire.ItemDone },
	"failed":     isBroken,
}

func isBroken(b *wire.Branch) bool {
	return b.State == wire.ItemFailed || b.State == wire.ItemCancelled
}

func branchText(b *wire.Branch) []string {
	return []string{b.Title, b.Key, b.ID.Short(), string(b.Worker)}
}

// readGoals lists the items that have no parent, and are goals or have children, newest first.
func readGoals(w *watch, r *http.Request) (filtered[wire.Branch], error) {
	goals, err := recallAll(w, "goals", treeKinds,
		func(ctx context.Context, page wire.Page) ([]wire.Branch, wire.Page, error) {
			reply, err := w.client.Tree(ctx, wire.TreeRequest{Goals: true, Page: page})
			for i := range reply.Items {
				reply.Items[i] = withoutPrerequisites(reply.Items[i])
			}
			return reply.Items, reply.NextPage, err
		})
	goals = slices.Clone(goals)
	slices.Reverse(goals)
	return filter(r, goals, branchText, goalFilters), err
}

// withoutPrerequisites drops what no page shows, and may be long.
func withoutPrerequisites(b wire.Branch) wire.Branch {
	b.After, b.AfterAny = nil, nil
	return b
}
