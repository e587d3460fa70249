//go:build unix

package channels

import (
	"fmt"
	"slices"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestEveryMemberGetsTheOthersPostsOnceInOneOrder(t *testing.T) {
	f := start(t)
	members := []*muster.Session{f.member("alice"), f.member("bob"), f.member("carol")}
	f.times(90, func(i int) error { return rig.ErrorOf(members[i%3].Channels().Post(f.Ctx, team, fmt.Sprint(i))) })
	f.FailOver(wire.ServiceInbox)
	all := rig.Must(f.operator.Read(f.Ctx, wire.PostsQuery{Channel: team}))(t).Posts
	rig.Same(t, "posts", len(all), 90)
	for i, post := range all {
		rig.Same(t, "number", post.Number, wire.PostNumber(i+1))
	}
	for _, m := range members {
		others := slices.DeleteFunc(slices.Clone(all), func(p wire.Post) bool { return p.From == m.Agent() })
		rig.Same(t, "unread", f.summary(m.Agent()).Unread, 60)
		rig.SameJSON(t, "posts of "+string(m.Agent()), f.drain(m).Posts, others)
	}
}

func TestMemberThatWasAwayGetsWhatItMissedButNothingFromBeforeItJoined(t *testing.T) {
	f := start(t)
	f.post(f.operator, "before")
	f.join(team, "bob")
	f.post(f.operator, "one", "two")
	first := f.member("bob") // Joining again moves no place.
	f.wantTexts("at first", f.drain(first).Posts, "one", "two")
	f.KillSession(first.ID())
	f.post(f.operator, "three")
	f.FailOver(wire.ServiceInbox)
	second := f.Session("bob")
	f.wantTexts("on its return", f.drain(second).Posts, "three")

	rig.Must(second.Channels().Leave(f.Ctx, team, ""))(t)
	rig.Is(t, rig.ErrorOf(second.Channels().Leave(f.Ctx, team, "")), muster.ErrNotFound)
	f.post(f.operator, "while it was out")
	f.join(team, "bob")
	f.wantTexts("after joining again", f.drain(second).Posts)
}

func TestPeekSpansChannelsOldestFirstAndMarksNothing(t *testing.T) {
	f := start(t)
	bob := f.member("bob")
	f.join("alerts", "bob")
	f.post(f.operator, "one")
	f.flood(f.operator, "alerts", "two", 1)
	f.post(f.operator, "three")
	for range 2 {
		unread := f.peek(bob, wire.UnreadQuery{Limit: 2})
		f.wantTexts("the first two", unread.Posts, "one", "two")
		rig.Same(t, "more", unread.More, true)
	}
	all := f.peek(bob, wire.UnreadQuery{Limit: 3})
	rig.Same(t, "more", all.More, false)
	rig.Is(t, bob.MarkRead(f.Ctx, wire.Unread{Posts: all.Posts[1:]}), muster.ErrConflict) // That would skip one.
	f.wantTexts("after a refused mark", f.peek(bob, wire.UnreadQuery{}).Posts, "one", "two", "three")
	for range 2 {
		rig.Check(t, bob.MarkRead(f.Ctx, wire.Unread{Posts: all.Posts[:2]}))
		f.wantTexts("the rest", f.peek(bob, wire.UnreadQuery{}).Posts, "three")
	}
}

func TestMentionWakesFromBehindABacklogAndIsReadOnce(t *testing.T) {
	f := start(t)
	alice, bob, carol := f.member("alice"), f.member("bob"), f.member("carol")
	mentions := wire.UnreadQuery{Mentions: true}
	forBob, forCarol := f.await(bob, mentions), f.await(carol, mentions)
	f.flood(alice.Channels(), team, "mail bob@example.com", 500)
	f.post(alice.Channels(), "@Bob, look")
	woken := forBob()
	f.wantTexts("what wakes bob", woken.Posts, "@Bob, look")
	rig.Check(t, bob.MarkRead(f.Ctx, woken))
	rig.Same(t, "unread", f.summary("bob").Unread, 500)

	f.post(alice.Channels(), "@all stop")
	f.wantTexts("what wakes carol", forCarol().Posts, "@all stop")
	f.wantTexts("what wakes its writer", f.peek(alice, mentions).Posts)
	rest := f.drain(bob).Posts
	f.wantTexts("the end of the rest", rest[499:], "mail bob@example.com", "@all stop")
}

func TestUnmarkedPostsGoToTheNextSessionAsRedeliveries(t *testing.T) {
	f := start(t)
	first, second := f.member("bob"), f.Session("bob")
	f.post(f.operator, "one", "two", "three", "@bob four")
	f.peek(first, wire.UnreadQuery{Limit: 2, WhileLive: true})
	f.peek(first, wire.UnreadQuery{Mentions: true})
	f.Clock.Step(2 * wire.MarkWithin)
	f.wantTexts("while the first has them", f.peek(second, wire.UnreadQuery{}).Posts)

	next := f.await(second, wire.UnreadQuery{Limit: 1})
	f.KillSession(first.ID())
	f.wantTexts("once it has ended", next().Posts, "one again")
	repeated := f.peek(second, wire.UnreadQuery{Limit: 1})
	f.wantTexts("if that reply was lost", repeated.Posts, "one again")
	rig.Check(t, second.MarkRead(f.Ctx, repeated))
	f.wantTexts("the rest", f.drain(second).Posts, "two again", "three", "@bob four again")
}

func TestSessionThatOnlyPeeksKeepsPostsFromOthersForAWhile(t *testing.T) {
	f := start(t)
	first, second := f.member("bob"), f.Session("bob")
	f.post(f.operator, "one")
	f.peek(first, wire.UnreadQuery{})
	next := f.await(second, wire.UnreadQuery{})
	f.Clock.Step(wire.MarkWithin)
	f.wantTexts("posts", next().Posts, "one again")
}

func TestPostWarnsOfWhomItDoesNotReach(t *testing.T) {
	f := start(t)
	rig.Says(t, f.post(f.operator, "anyone?").Warning, "no member")
	f.member("bob")
	f.Session("eve")
	rig.Says(t, f.post(f.operator, "@eve hello").Warning, `"eve" is not a member`)
	posted := f.post(f.operator, "@bob use @dataclass")
	rig.Same(t, "warning", posted.Warning, "")
	rig.Same(t, "mentioned", posted.Post.Mentioned, []wire.Agent{"bob"})
}
