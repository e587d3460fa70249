//go:build linux

package agents

import (
	"os"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// startCodex returns a user whose Codex has the leases that last until they are released.
func startCodex(t *testing.T) (f *rig.Fleet, u *user, dir string) {
	f, dir = start(t), repository(t)[0]
	u = newUser(f, t, dir)
	u.setUp(dir, "codex")
	return f, u, dir
}

// servers counts the app-servers that are running, without their launchers.
func (u *user) servers() (count int) {
	for _, line := range u.processes() {
		if strings.Contains(line, "app-server --listen") && !strings.HasPrefix(line, "node ") {
			count++
		}
	}
	return count
}

func TestEachTerminalOfTheDaemonHasItsOwnSession(t *testing.T) {
	f, u, dir := startCodex(t)
	config := u.home + "/.codex/config.toml"
	rig.WriteFile(t, config, "thread_unload_delay_secs = 3600\n"+rig.ReadFile(t, config))
	a := u.launch(dir, "codex", "MUSTER_AGENT=a")
	awaitRoster(f, "a:idle")
	b := u.launch(dir, "codex", "MUSTER_AGENT=b")
	first := awaitRoster(f, "a:idle b:idle")[0]
	u.prompt(a, "Write it").write("a.go", "package a")
	u.asked().say("Written.")
	u.prompt(b, "Write it too").write("a.go", "package b")
	u.asked(`held by agent "a"`).say("It is held.")
	rig.Same(t, "the file", rig.ReadFile(t, dir+"/a.go"), "package a\n")

	// Codex keeps a thread loaded after its terminal has left it, here for longer than the test.
	awaitRoster(f, "a:idle b:idle")
	a.order("/new", "Written.")
	if next := awaitRoster(f, "b:idle a:idle")[1]; next.ID == first.ID {
		t.Error("the new conversation has the old session")
	}
	awaitLeases(f, 0)
	b.enter("/quit")
	awaitRoster(f, "a:idle")

	// A kill interrupts the turn, and does not keep out a fresh Codex.
	r := u.prompt(a, "Go on")
	f.KillSession(awaitRoster(f, "a:working")[0].ID)
	rig.Receive(t, "the turn is interrupted", r.dropped)
	u.prompt(u.launch(dir, "codex", "MUSTER_AGENT=a"), "Begin again").write("c.go", "package c")
	u.asked().say("Begun.")
	rig.Same(t, "the file", rig.ReadFile(t, dir+"/c.go"), "package c\n")
	awaitRoster(f, "a:idle")
	f.WantAlarms()
}

func TestARunOwnsItsCodexAndNoOther(t *testing.T) {
	f, u, dir := startCodex(t)
	run := u.launch(dir, "codex", "muster", "run", "--agent", "run", "--")
	first := awaitRoster(f, "run:idle")[0]
	u.launch(dir, "codex", "MUSTER_AGENT=plain")
	awaitRoster(f, "run:idle plain:idle")
	u.shell(dir).OK("muster", "run", "--detach", "--agent", "kept", "--", "codex")
	awaitRoster(f, "run:idle plain:idle kept:idle")
	rig.Same(t, "the servers", u.servers(), 3)
	f.Shell().OK("retire", "kept")
	rig.Same(t, "the servers", u.servers(), 2)

	// A new conversation has the run's session, and none of the old one's files.
	u.prompt(run, "Write it").write("a.go", "package a")
	u.asked().say("Written.")
	awaitRoster(f, "run:idle plain:idle")
	awaitLeases(f, 1)
	run.shows("Written.")
	run.order("/new", "Written.")
	awaitLeases(f, 0)
	tell(f, "run", "to the new one")
	r := u.asked("to the new one")
	rig.Same(t, "the roles of the old prompt", r.roles("Write it"), nil)
	rig.Same(t, "its session", awaitRoster(f, "run:working plain:idle")[0].ID, first.ID)

	f.KillSession(first.ID)
	r.write("late.go", "package a")
	run.exits(76)
	unwritten(t, dir+"/late.go")
	rig.Same(t, "the servers", u.servers(), 1)
	for len(u.requests) > 0 { // It may have been asked about the refusal.
		<-u.requests
	}
	tell(f, "plain", "still there?")
	u.asked("still there?").say("Yes.")
}

func TestACodexThatAScriptStartsIsStoppedWithItsRun(t *testing.T) {
	f, u, dir := startCodex(t)
	u.launch(dir, "codex", "MUSTER_AGENT=plain")
	awaitRoster(f, "plain:idle")
	run := u.open(dir, "muster", "run", "--agent", "run", "--", "sh", "-c", "codex; true")
	run.shows(codexReady)
	r := u.prompt(run, "Go on")
	sessions := awaitRoster(f, "plain:idle run:working run:working")
	rig.Same(t, "the conversation's parent", sessions[2].Parent, sessions[1].ID)
	f.KillSession(sessions[1].ID)
	r.write("late.go", "package a")
	rig.Receive(t, "the turn is interrupted", u.asked("Muster refused this edit").dropped)
	unwritten(t, dir+"/late.go")
	awaitRoster(f, "plain:idle")
}

func TestASubagentActsInItsConversationsSession(t *testing.T) {
	for name, flags := range map[string][]string{"daemon": nil, "alone": {"--no-daemon"}} {
		t.Run(name, func(t *testing.T) {
			f, u, dir := startCodex(t)
			term := u.open(dir, append([]string{"MUSTER_AGENT=a", "codex"}, flags...)...)
			term.shows(codexReady)
			session := awaitRoster(f, "a:idle")[0]
			u.prompt(term, "Delegate").delegate("Look around")
			parent, child := u.parentAndChild()
			rig.Same(t, "the subagent's parent", awaitRoster(f, "a:working a:working")[1].Parent, session.ID)
			child.muster("roster", `{}`)
			u.asked("You are agent a, session " + session.ID.Short()).say("I have looked.")
			rig.Same(t, "the session", awaitRoster(f, "a:working")[0].Status, wire.StatusWorking)
			parent.say("Delegated.")
		})
	}
}

func TestCodexWithNoServerFetchesItsMessages(t *testing.T) {
	f, u, dir := startCodex(t)
	term := u.open(dir, "MUSTER_AGENT=a", "codex", "--no-daemon")
	term.shows(codexReady)
	awaitRoster(f, "a:idle")
	state := tell(f, "a", "a word")
	r := u.prompt(term, "What is new?")
	rig.Says(t, r.news(), "unread tool")
	r.muster("unread", `{}`)
	u.asked("a word").showsAsData("a word")
	rig.Appears(t, state, "closed")
}

func TestCodexIsFollowedThroughItsServerWhereHooksAreMissing(t *testing.T) {
	f, dir := start(t), repository(t)[0]
	u := newUser(f, t, dir)
	u.shell(dir).OK("muster", "setup", "codex", "--write")
	rig.Check(t, os.Remove(u.home+"/.codex/hooks.json"))
	term := u.launch(dir, "codex", "MUSTER_AGENT=a")
	r := u.prompt(term, "Go on")
	awaitRoster(f, "a:working")
	state := tell(f, "a", "a word")
	term.pressWhile("esc to interrupt", "Escape")
	rig.Receive(t, "the request is dropped", r.dropped)
	r = u.asked("a word")
	rig.Same(t, "its state", state(), "accepted")
	r.say("Noted.")
	rig.Appears(t, state, "closed")
	awaitRoster(f, "a:idle")
}
