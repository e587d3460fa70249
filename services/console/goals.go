package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// treeKinds are the kinds of key on which a tree depends. The time
// of a running step grows with no fact, so it is also read whenever the status is.
var treeKinds = slices.Concat(standingKinds, []wire.Kind{wire.KindSpend, wire.KindQueue, wire.KindRole})

var goalList = listKind[wire.Branch]{text: branchText, filters: filters[wire.Branch]{
	"unfinished": func(b *wire.Branch) bool { return !b.State.Finished() },
	"stuck":      func(b *wire.Branch) bool { return b.Stuck },
	"done":       func(b *wire.Branch) bool { return b.State == wire.ItemDone },
	"failed":     isBroken,
}}

func isBroken(b *wire.Branch) bool {
	return b.State == wire.ItemFailed || b.State == wire.ItemCancelled
}

func branchText(b *wire.Branch) []string {
	return []string{b.Title, b.Key, b.ID.Short(), string(b.Worker)}
}

// readGoals lists the items that have no parent, and are goals or have children, newest first.
func readGoals(w *watch, r *http.Request) (filtered[wire.Branch], error) {
	goals, err := w.branches(wire.TreeRequest{Goals: true})
	if err != nil {
		return filtered[wire.Branch]{}, err
	}
	return goals.page(r), nil
}

// branches returns all that a request keeps of the fleet's tree, the last first.
func (w *watch) branches(request wire.TreeRequest) (*listing[wire.Branch], error) {
	read := func(ctx context.Context, page wire.Page) ([]wire.Branch, wire.Page, error) {
		request.Page = page
		reply, err := w.client.Tree(ctx, request)
		for i := range reply.Items {
			reply.Items[i] = withoutPrerequisites(reply.Items[i])
		}
		return reply.Items, reply.NextPage, err
	}
	return recallCostly(w, fmt.Sprintf("tree %#v", request), treeKinds,
		func(context.Context) (*listing[wire.Branch], error) {
			branches, err := readAll(w, read)
			slices.Reverse(branches)
			return goalList.of(branches), err
		})
}

// withoutPrerequisites drops what no page shows, and may be long.
func withoutPrerequisites(b wire.Branch) wire.Branch {
	b.After, b.AfterAny = nil, nil
	return b
}
