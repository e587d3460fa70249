package snapshot

import (
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/pkg/wire"
)

func TestAPollIsHeldUntilTheViewMovesItsWaitEndsOrItIsStale(t *testing.T) {
	t.Parallel()
	start, held := time.Now(), newHeldPolls()
	poll := func(cursor wire.Cursor, wait time.Duration) *request {
		return &request{arrived: start, cursor: cursor, wait: wait}
	}
	want := func(what string, got []*request, want ...*request) {
		t.Helper()
		if !slices.Equal(got, want) {
			t.Fatalf("%s: %d polls are due, want %d others", what, len(got), len(want))
		}
	}
	behind, short, long := poll("a", time.Minute), poll("b", time.Millisecond), poll("b", time.Minute)
	want("at once", held.step(start, "b", false, []*request{behind, long, short}), behind)
	want("after the short wait", held.step(start.Add(time.Millisecond), "b", false, nil), short)
	want("after a move", held.step(start.Add(time.Millisecond), "c", false, nil), long)

	first, twin := poll("c", time.Minute), poll("c", time.Minute)
	want("at the new cursor", held.step(start, "c", false, []*request{first, twin}))
	want("when the view turns stale", held.step(start, "c", true, nil))
	want("a second later", held.step(start.Add(staleWait), "c", false, nil), first, twin)
	if long.stale || !first.stale || !twin.stale {
		t.Error("only those that waited while the view was stale must say so")
	}
}

func TestPollsShareAReplyOnlyIfTheyAskTheSameAndAreEquallySure(t *testing.T) {
	t.Parallel()
	sure, once, follow := query{confirmed: true}, &wire.ChangesRequest{}, &wire.ChangesRequest{Follow: true}
	polls := []*request{
		{changes: once, cursor: "a", query: sure},
		{changes: once, cursor: "b", query: sure},
		{changes: once, cursor: "a", query: query{stale: true}},
		{changes: once, query: sure},
		{changes: once, query: sure},
		{cursor: "a", query: sure},
		{changes: once, cursor: "a", query: sure},
		{changes: follow, cursor: "a", query: sure, wait: time.Second},
		{changes: follow, cursor: "a", query: sure, wait: time.Second, replies: maxReplies - 1},
	}
	groups := groupAlike(polls)
	if len(groups) != len(polls)-1 || !slices.Equal(groups[0], []*request{polls[0], polls[6]}) {
		t.Errorf("there are %d groups, the first of %d; want only the first and seventh together", len(groups),
			len(groups[0]))
	}
}
