//go:build unix

package channels

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

var retention = wire.DefaultSettings().Retention.Duration()

func TestMemberIsToldOnceHowManyPostsAgedOutUnread(t *testing.T) {
	f := start(t, rig.NoBeats)
	bob := f.member("bob")
	f.post(f.operator, "read")
	f.drain(bob)
	f.post(f.operator, "lost", "@bob read early", "lost")
	f.post(bob.Channels(), "its own")
	rig.Check(t, bob.MarkRead(f.Ctx, f.peek(bob, wire.UnreadQuery{Mentions: true})))
	f.Clock.Step(retention / 2)
	f.post(f.operator, "kept")
	f.Clock.Step(retention / 2)
	row := f.summary("bob")
	rig.Same(t, "kept, unread and lost", []int{row.Posts, row.Unread, row.Lost}, []int{1, 1, 2})

	f.FailOver(wire.ServiceInbox)
	got := f.drain(bob)
	f.wantTexts("posts", got.Posts, "kept")
	rig.Same(t, "losses", got.Lost, []wire.Loss{{Channel: team, Count: 2, Total: 2}})

	f.post(f.operator, "given, and then aged out", "lost")
	given := f.peek(bob, wire.UnreadQuery{Limit: 1})
	f.Clock.Step(retention)
	rig.Check(t, bob.MarkRead(f.Ctx, given))
	rig.Same(t, "later losses", f.drain(bob).Lost, []wire.Loss{{Channel: team, Count: 1, Total: 3}})
	rig.Same(t, "the number after an empty spell", f.post(f.operator, "next").Post.Number, 9)
}

func TestFullChannelDropsItsOldestAndFillsNoInbox(t *testing.T) {
	f := start(t)
	bob := f.member("bob")
	f.flood(f.operator, team, "news", wire.KeptChannelPosts+7)
	rig.Must(f.Mail("").Send(f.Ctx, wire.Draft{To: "bob", Text: "mail"}))(t)
	rig.Same(t, "mail", rig.Must(bob.Receive(f.Ctx))(t).Text, "mail")
	got := f.drain(bob)
	rig.Same(t, "losses", got.Lost, []wire.Loss{{Channel: team, Count: 7, Total: 7}})
	rig.Same(t, "count and first", []int{len(got.Posts), int(got.Posts[0].Number)}, []int{wire.KeptChannelPosts, 8})
}

func TestBusiestChannelPaysForTheFleetsBytes(t *testing.T) {
	f := start(t)
	f.join("quiet", "bob")
	f.flood(f.operator, "quiet", "the oldest of all", 1)
	const fit = wire.KeptPostBytes / wire.MaxPostBytes
	f.flood(f.operator, team, strings.Repeat("x", wire.MaxPostBytes), fit+5)
	rig.Same(t, "posts kept", f.summary("").Posts, fit-1)
	f.wantTexts("the quiet channel", f.drain(f.Session("bob")).Posts, "the oldest of all")
	page := rig.Must(f.operator.Read(f.Ctx, wire.PostsQuery{Channel: team}))(t)
	rig.Same(t, "a page of the largest posts has more", page.More, true)
}

func TestChannelGoesWithItsLastMemberAndPost(t *testing.T) {
	f := start(t)
	f.join(team, "bob")
	f.post(f.operator, "one")
	rig.Must(f.operator.Leave(f.Ctx, team, "bob"))(t)
	rig.Same(t, "posts", f.summary("").Posts, 1)
	f.Clock.Step(retention)
	rig.Is(t, rig.ErrorOf(f.operator.Read(f.Ctx, wire.PostsQuery{Channel: team})), muster.ErrNotFound)
	state := rig.Load(t, f.Store())
	rig.Same(t, "keys", state.Count(wire.KindChannel)+state.Count(wire.KindMember)+state.Count(wire.KindPost), 0)
}

func TestDesertedChannelGivesWayWhenTheFleetHasTooMany(t *testing.T) {
	f := start(t)
	f.flood(f.operator, team, "deserted first", 2)
	f.flood(f.operator, "second", "deserted next", 1)
	members := agents(wire.MaxChannels - 2)
	f.times(len(members), func(i int) error {
		return rig.ErrorOf(f.operator.Join(f.Ctx, wire.Channel(members[i]), members[i]))
	})
	f.join("new", "bob")
	rig.Is(t, rig.ErrorOf(f.operator.Read(f.Ctx, wire.PostsQuery{Channel: team})), muster.ErrNotFound)
	f.wantTexts("the other", rig.Must(f.operator.Read(f.Ctx, wire.PostsQuery{Channel: "second"}))(t).Posts,
		"deserted next")
	f.join("second", "bob")
	rig.Refused(f.operator.Join(f.Ctx, team, "bob"))(t, wire.CodeFull)
}

func TestTwoAgentsThatWakeEachOtherAreStopped(t *testing.T) {
	f := start(t, rig.NoBeats)
	speaker, hearer := f.member("alice"), f.member("bob")
	var err error
	posts := 0
	for ; posts <= 2*wire.MaxMentionsPerHour; posts++ {
		_, err = speaker.Channels().Post(f.Ctx, team, "thanks, @"+string(hearer.Agent()))
		if err != nil {
			break
		}
		rig.Check(t, hearer.MarkRead(f.Ctx, f.await(hearer, wire.UnreadQuery{Mentions: true})()))
		speaker, hearer = hearer, speaker
	}
	rig.Is(t, err, muster.ErrFull)
	rig.Same(t, "posts", posts, 2*wire.MaxMentionsPerHour)

	alice := speaker.Channels()
	rig.Must(alice.Leave(f.Ctx, team, ""))(t)
	f.FailOver(wire.ServiceInbox)
	f.join(team, "alice", "carol")
	rig.Says(t, rig.Refused(alice.Post(f.Ctx, team, "@bob"))(t, wire.CodeFull).Message, "mentioned bob 60 times")
	f.post(alice, "no mention", "@carol")
	f.Clock.Step(time.Hour)
	f.post(alice, "@bob")
}

func TestAgentsPostsAreLimitedByTheHourAndTheOperatorsAreNot(t *testing.T) {
	f := start(t, rig.NoBeats)
	alice := f.member("alice").Channels()
	f.flood(alice, team, "@all", wire.MaxMentionsPerHour)
	rig.Refused(alice.Post(f.Ctx, team, "@all"))(t, wire.CodeFull)
	f.flood(alice, team, "news", wire.MaxPostsPerHour-wire.MaxMentionsPerHour)
	rig.Says(t, rig.Refused(alice.Post(f.Ctx, team, "news"))(t, wire.CodeFull).Message, "may post again in")
	f.flood(f.operator, team, "@alice", wire.MaxPostsPerHour+1)
	f.Clock.Step(time.Hour)
	f.post(alice, "news")
}

func TestWhatIsTooMuchIsRefusedAndStoresNothing(t *testing.T) {
	f := start(t)
	crowd, text := agents(wire.MaxMentions+1), ""
	f.join(team, crowd...)
	for _, agent := range crowd {
		text += " @" + string(agent)
	}
	rig.Says(t, rig.Refused(f.operator.Post(f.Ctx, team, text))(t, wire.CodeTooLarge).Message, "@all")
	rig.Refused(f.operator.Post(f.Ctx, team, strings.Repeat("x", wire.MaxPostBytes+1)))(t, wire.CodeTooLarge)
	rig.Refused(f.operator.Post(f.Ctx, team, ""))(t, wire.CodeInvalid)
	rig.Refused(f.operator.Post(f.Ctx, "a.>", "x"))(t, wire.CodeInvalid)
	rig.Same(t, "posts", f.summary("").Posts, 0)

	f.times(wire.MaxAgentChannels, func(i int) error {
		return rig.ErrorOf(f.operator.Join(f.Ctx, wire.Channel(fmt.Sprint("c", i)), "bob"))
	})
	rig.Refused(f.operator.Join(f.Ctx, team, "bob"))(t, wire.CodeFull)
}
