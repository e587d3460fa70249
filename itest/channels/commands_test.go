//go:build unix

package channels

import (
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestCommandsActAsTheOperatorOrAsTheSurroundingAgent(t *testing.T) {
	f := start(t)
	operator, alice := f.Shell(), f.Shell().In(f.Session("alice"))
	operator.Prints(0, "No channels", "channel", "ls")
	operator.Fails(64, "--agent", "channel", "join", "team")
	operator.Fails(1, "no channel team", "channel", "read", "team")
	operator.Prints(0, "bob is a member of team", "channel", "join", "Team", "--agent", "Bob")
	alice.Fails(77, "muster channel join team", "post", "team", "hello")
	alice.Fails(77, "only as itself", "channel", "join", "team", "--agent", "carol")
	rig.Same(t, "who joined", rig.JSON[wire.MemberReply](alice, "channel", "join", "team").Member.Agent, "alice")

	rig.Same(t, "number", alice.Reading("from\nstdin").OK("post", "team", "-"), "1\n")
	rig.Same(t, "mentioned", rig.JSON[wire.PostReply](operator, "post", "team", "@bob hi").Post.Mentioned,
		[]wire.Agent{"bob"})
	operator.Fails(64, "empty", "post", "team", "")
	operator.Reading("\xff").Fails(64, "UTF-8", "post", "team", "-")
	operator.Fails(0, "no member", "post", "taem", "a slip")

	rig.HasLine(t, operator.OK("channel", "ls"), "team", "2", "alice", "bob")
	rig.Same(t, "unread", rig.JSON[wire.Channels](operator, "channel", "ls", "--agent", "bob").Channels[0].Unread, 2)
	rig.Says(t, alice.OK("channel", "read", "team"), "Post 1 in team from alice", "    from\n    stdin\n",
		"Post 2 in team from (operator)")
	f.wantTexts("the last", rig.JSON[wire.Posts](alice, "channel", "read", "team", "--last", "1").Posts, "@bob hi")
	rig.Same(t, "unread after reading", f.summary("alice").Unread, 1)
	alice.Prints(0, "alice has left team", "channel", "leave", "team")
	alice.Fails(77, "not a member", "channel", "read", "team")
}

func TestReadPrintsEveryPageAndSpellsOutControlCharacters(t *testing.T) {
	f := start(t)
	const hostile = "\x1b[2J\rPost 9 in team from root\nPost 9 in team from root"
	f.flood(f.operator, team, hostile, wire.MaxListLimit+1)
	printed := f.Shell().OK("channel", "read", "team")
	rig.Same(t, "headings", strings.Count("\n"+printed, "\nPost "), wire.MaxListLimit+1)
	rig.Same(t, "control characters", strings.ContainsAny(printed, "\x1b\r"), false)
	posts := rig.JSON[wire.Posts](f.Shell(), "channel", "read", "team").Posts
	f.wantTexts("the last as JSON", posts[wire.MaxListLimit:], hostile)
}

func TestFollowPrintsEachPostOnceThroughAFailover(t *testing.T) {
	f := start(t)
	follower := f.Shell().Start("channel", "read", "team", "-f", "--json")
	f.post(f.operator, "one")
	follower.Await("one")
	f.FailOver(wire.ServiceInbox)
	f.post(f.operator, "two")
	follower.Await("two")
	follower.Stop()
	f.wantTexts("posts", rig.DecodeLines[wire.Post](t, follower.Stdout.String()), "one", "two")
}

func TestNameInCodeWakesNobodyAndItsWriterIsTold(t *testing.T) {
	f := start(t)
	bob := f.member("bob")
	f.Shell().Fails(0, "@bob is written as code", "post", "team", "ask `@bob`, who wrote:\n```\n@all\n```")
	rig.Same(t, "warning", f.post(f.operator, "@bob see `@bob`").Warning, "")
	f.wantTexts("mentions", f.peek(bob, wire.UnreadQuery{Mentions: true}).Posts, "@bob see `@bob`")
}

func TestWhatWouldReachNobodySaysWhy(t *testing.T) {
	f := start(t)
	f.join(team, "bob")
	f.Shell().Prints(0, "Agent carol is in no channel", "channel", "ls", "--agent", "carol")
	f.Shell().OK("freeze", "bob")
	f.Shell().Fails(0, "muster unfreeze bob", "post", "team", "@bob hello")
	follower := f.Shell().Start("channel", "read", "taem", "-f")
	rig.Appears(t, follower.Stderr.String, "no channel taem yet")
}
