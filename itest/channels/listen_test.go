//go:build unix

package channels

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func (f *fleet) listen(agent wire.Agent, args ...string) *rig.Process {
	return f.Shell().Args("inbox", "listen", "--agent", string(agent)).Start(args...)
}

func (f *fleet) awaitAllRead(agent wire.Agent) {
	f.T.Helper()
	rig.Until(f.T, "all is marked", func() bool {
		row := f.summary(agent)
		return row.Unread+row.Lost == 0
	})
}

func TestListenerPrintsEveryPostOnceAndStillGetsMail(t *testing.T) {
	f := start(t)
	f.join(team, "bob")
	f.post(f.operator, "missed")
	first := f.listen("bob")
	first.Await("missed")
	rig.Must(f.Mail("").Send(f.Ctx, wire.Draft{To: "bob", Text: "a letter"}))(t)
	first.Await("a letter")
	f.join("later", "bob")
	f.flood(f.operator, "later", "in a new channel", 1)
	first.Await("in a new channel")
	first.Stop()

	f.post(f.operator, "meanwhile")
	second := f.listen("bob", "--json")
	second.Await("meanwhile")
	second.Stop()
	f.wantTexts("the next listener's", rig.DecodeLines[wire.Post](t, second.Stdout.String()), "meanwhile")
}

func TestCommandGetsEachPostAndItsOutputIsSentNowhere(t *testing.T) {
	f := start(t, rig.NoBeats)
	alice := f.member("alice")
	f.join(team, "bob")
	f.post(f.operator, "aged")
	f.Clock.Step(retention)
	f.post(alice.Channels(), "fail", "@bob $(id)")
	bob := f.listen("bob", "--", "sh", "-c", `text=$(cat)
		echo "$MUSTER_CHANNEL|$MUSTER_POST|$MUSTER_MESSAGE_FROM|$MUSTER_POST_MENTIONED|$MUSTER_POST_LOST|$text"
		[ "$text" != fail ]`)
	f.awaitAllRead("bob")
	bob.Stop()
	rig.Same(t, "output", bob.Stdout.String(), "team|2|alice||1|fail\nteam|3|alice|1||@bob $(id)\n")
	rig.Says(t, bob.Stderr.String(), "aged out before they were read: 1", "post 2 of channel team: the command exited")
	rig.Same(t, "posts and messages written", len(f.Facts(wire.FactPostWritten, wire.FactMessageWritten)), 3)
}

func TestPostOfAStoppedListenerGoesToTheNext(t *testing.T) {
	f := start(t)
	f.join(team, "bob")
	f.post(f.operator, "one", "two")
	first := f.listen("bob", "--", "sh", "-c", "echo begun; sleep 60")
	first.Await("begun")
	first.Stop()
	second := f.listen("bob", "--", "sh", "-c", `echo "$(cat) $MUSTER_MESSAGE_REDELIVERY"`)
	f.awaitAllRead("bob")
	second.Stop()
	rig.Same(t, "output", second.Stdout.String(), "one 1\ntwo \n")
}

func TestReplicasOfAListenerShareThePostsInOrder(t *testing.T) {
	f := start(t)
	f.join(team, "bob")
	file := filepath.Join(t.TempDir(), "posts")
	for range 3 {
		f.listen("bob", "--", "sh", "-c", `cat >> "$0"`, file)
	}
	rig.Until(t, "all listen", func() bool { return len(f.SessionsOf("bob")) == 3 })
	const alphabet = "abcdefghijklmnopqrstuvwxyz"
	f.post(f.operator, strings.Split(alphabet, "")...)
	f.awaitAllRead("bob")
	rig.Same(t, "what the commands got", rig.ReadFile(t, file), alphabet)
}
