//go:build unix

package channels

import (
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// These are as the manual states them.
const (
	longestChain = 200
	chainLapse   = 6 * time.Hour
)

// slowTurn keeps an agent within the hourly rates.
const slowTurn = 2 * time.Minute

// speaker is one agent of a ring, which says the same at each turn.
type speaker struct {
	agent   wire.Agent
	channel wire.Channel
	text    string
}

// goRound has each speak in turn, until one is refused or there have been so many turns.
func (f *fleet) goRound(turns int, between func(), ring ...speaker) (taken int, last wire.PostReply, _ error) {
	var sessions []*muster.Session
	for _, s := range ring {
		sessions = append(sessions, f.Session(s.agent))
	}
	for ; taken < turns; taken++ {
		s := ring[taken%len(ring)]
		reply, err := sessions[taken%len(ring)].Channels().Post(f.Ctx, s.channel, s.text)
		if err != nil {
			return taken, last, err
		}
		last = reply
		between()
		f.Clock.Step(slowTurn)
	}
	return taken, last, nil
}

func TestSlowAgentsThatOnlyWakeEachOtherAreStopped(t *testing.T) {
	long(t)
	for name, ring := range map[string][]speaker{
		"two":          {{"alice", team, "@bob"}, {"bob", team, "@alice"}},
		"three":        {{"alice", team, "@bob"}, {"bob", team, "@carol"}, {"carol", team, "@alice"}},
		"all":          {{"alice", team, "@all"}, {"bob", team, "@all"}},
		"two channels": {{"alice", team, "@bob"}, {"bob", "other", "@alice"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, rig.NoBeats)
			f.join(team, "alice", "bob", "carol")
			f.join("other", "alice", "bob")
			bystander := f.member("dave").Channels()
			taken, last, err := f.goRound(2*longestChain, func() { f.post(bystander, "news") }, ring...)
			rig.Is(t, err, muster.ErrFull)
			rig.Same(t, "the first post and its answers", taken, 1+longestChain)
			rig.Says(t, err.Error(), "send --operator")
			rig.Says(t, last.Warning, "200 answers in a row")
		})
	}
}

func TestStoppedAgentsGoOnAfterAWordFromOutsideOrARest(t *testing.T) {
	f := start(t, rig.NoBeats)
	alice, bob := f.member("alice").Channels(), f.member("bob").Channels()
	for _, free := range []func(){
		func() { f.Clock.Step(chainLapse) },
		func() { f.post(f.operator, "@all go on") },
	} {
		_, _, err := f.goRound(2*longestChain, func() {},
			speaker{"alice", team, "@bob"}, speaker{"bob", team, "@alice"})
		rig.Is(t, err, muster.ErrFull)
		f.FailOver(wire.ServiceInbox)
		f.post(bob, "this wakes nobody")
		rig.Refused(bob.Post(f.Ctx, team, "@alice"))(t, wire.CodeFull)
		free()
		f.post(bob, "@alice")
		f.post(alice, "@bob")
		f.Clock.Step(chainLapse)
	}
}

func TestBusyTeamThatIsNoLoopIsNotStopped(t *testing.T) {
	f := start(t, rig.NoBeats)
	f.join(team, "lead", "builder", "tester", "ci")
	_, _, err := f.goRound(3*longestChain, func() {},
		speaker{"ci", team, "@lead a build failed"}, speaker{"lead", team, "@builder mend it"},
		speaker{"builder", team, "@tester try this"}, speaker{"tester", team, "@lead it works"},
		speaker{"lead", team, "merged"})
	rig.Check(t, err)
}

func TestListenersWhoseCommandsAnswerEachOtherAreStopped(t *testing.T) {
	f := start(t, rig.NoBeats)
	alice, bob := f.member("alice"), f.member("bob")
	_, _, err := f.goRound(longestChain-4, func() {}, speaker{"alice", team, "@bob"}, speaker{"bob", team, "@alice"})
	rig.Check(t, err)
	f.drain(alice)
	f.drain(bob)
	f.post(alice.Channels(), "the listeners go on from here")
	f.Clock.Step(chainLapse) // What a command is run for wakes it, however old.
	answer := []string{"--", "sh", "-c", `"$0" post team "with no mention"`, binary.Path()}
	f.listen("alice", answer...)
	listener := f.listen("bob", answer...)
	rig.Appears(t, listener.Stderr.String, "leave it unanswered")
	rig.Same(t, "the first post and its answers", f.summary("").Posts, 1+longestChain)
	f.post(f.operator, "a new matter")
	rig.Until(t, "that is answered", func() bool { return f.summary("").Posts > 2+longestChain })
}
