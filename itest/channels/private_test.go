//go:build unix

package channels

import (
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestAgentJoinsOnlyItselfAndActsOnlyWhereItIsAMember(t *testing.T) {
	f := start(t)
	f.member("alice")
	f.post(f.operator, secret)
	eve := f.Session("eve")
	for _, err := range []error{
		rig.ErrorOf(eve.Channels().Join(f.Ctx, team, "bob")), rig.ErrorOf(eve.Channels().Leave(f.Ctx, team, "alice")),
		rig.ErrorOf(eve.Channels().Read(f.Ctx, wire.PostsQuery{Channel: team})),
		rig.ErrorOf(eve.Channels().Post(f.Ctx, team, "hello")),
	} {
		rig.Is(t, err, muster.ErrDenied)
	}
	f.wantTexts("what a stranger is given", f.peek(eve, wire.UnreadQuery{}).Posts)
	rig.Same(t, "members", f.summary("").Members, []wire.Agent{"alice"})
}

func TestTextIsInNoPublicViewFromPostingToForgetting(t *testing.T) {
	f := start(t, rig.NoBeats)
	events := rig.Overhear(t, f.Conn, "muster.default.event.>")
	alice, bob := f.member("alice"), f.member("bob")
	f.post(alice.Channels(), "@bob "+secret+" @"+secret)
	f.drain(bob)
	views := map[string]string{"channel ls": f.Shell().OK("channel", "ls", "--json")}
	f.Clock.Step(retention)
	rig.Same(t, "posts", f.summary("").Posts, 0)
	for _, args := range []string{"log", "log --json"} {
		views[args] = f.Shell().OK(strings.Fields(args)...)
	}
	for !strings.Contains(views["events"], string(wire.FactPostForgotten)) {
		event := string(rig.Next(t, events).Data)
		views["events"] += event
		if strings.Contains(event, `"key":"post/`) && strings.Contains(event, `"sum"`) {
			t.Errorf("an event has a digest of the text: %s", event)
		}
	}
	for name, view := range views {
		if strings.Contains(view, secret) {
			t.Errorf("%s shows the text: %.2000s", name, view)
		}
	}
	rig.HasLine(t, views["log"], "post.written", "1 in team from alice", "mentions bob")
}
