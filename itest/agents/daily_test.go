//go:build linux

package agents

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestEscLeavesAnAgentIdleAndItsNewsUnclosed(t *testing.T) {
	eachProgram(t, func(t *testing.T, f *rig.Fleet, u *user, dir, program string) {
		term := u.launch(dir, program, "MUSTER_AGENT=a")
		awaitRoster(f, "a:idle")
		first := tell(f, "a", "the first word")
		r := u.asked("the first word")
		awaitRoster(f, "a:working")
		term.shows("esc to interrupt")
		term.press("Escape")
		rig.Receive(t, "the request is dropped", r.dropped)
		awaitRoster(f, "a:idle")
		rig.Same(t, "its state", first(), "accepted")

		second := tell(f, "a", "the second word")
		r = u.asked("the second word", "the first word")
		r.showsAsData("the second word")
		r.say("Noted.")
		rig.Appears(t, first, "closed")
		rig.Appears(t, second, "closed")
		awaitRoster(f, "a:idle")
	})
}

func TestAPostIsSeenAtTheNextTurnAndReadsNeedNoPermission(t *testing.T) {
	eachProgram(t, func(t *testing.T, f *rig.Fleet, u *user, dir, program string) {
		f.Shell().OK("channel", "join", "team", "--agent", "a")
		term := u.launch(dir, program, "MUSTER_AGENT=a")
		awaitRoster(f, "a:idle")
		f.Shell().OK("post", "team", "lunch is at noon")
		r := u.prompt(term, "What is new?")
		if program == "claude" {
			rig.Says(t, r.news(), "operator in #team", "unread tool")
			r.muster("unread", `{}`)
		} else {
			r.muster("roster", `{}`)
		}
		r = u.asked("lunch is at noon")
		r.showsAsData("lunch is at noon")
		for _, read := range [][3]string{
			{"leases_read", `{"action":"list"}`, "No leases"}, {"work_read", `{"action":"list"}`, "No "},
			{"inbox_read", `{"action":"list"}`, "No messages"}, {"unread", `{}`, "Muster has messages"},
			{"channels_read", `{"action":"read","channel":"team"}`, "lunch is at noon"},
		} {
			if read[0] == "unread" && program == "claude" {
				read[2] = "nothing new"
			}
			r.muster(read[0], read[1])
			r = u.asked(read[2])
		}
		r.say("Lunch.")
		awaitRoster(f, "a:idle")
		rig.Until(t, "the post is marked as read", func() bool {
			return rig.Must(f.Channels("").List(t.Context(), wire.ChannelsQuery{Agent: "a"}))(t).Channels[0].Unread == 0
		})
	})
}

func TestAMissingMeshIsShownToTheUser(t *testing.T) {
	eachProgram(t, func(t *testing.T, _ *rig.Fleet, u *user, dir, program string) {
		term := u.launch(dir, program, "NATS_URL=nats://"+rig.FreeAddr(t))
		u.prompt(term, "Write it").write(dir+"/a.go", "package a")
		if program == "claude" {
			term.pressWhile("Do you want", "Enter")
		}
		u.asked().say("Written.")
		term.shows("Written.")
		rig.Same(t, "the file", rig.ReadFile(t, dir+"/a.go"), "package a\n")
		term.shows("Muster: this edit is not protected")
	})
}

func TestAStoppedAgentRunsNoFurtherCommand(t *testing.T) {
	eachProgram(t, func(t *testing.T, _ *rig.Fleet, u *user, dir, program string) {
		f := rig.Start(t, rig.NoBeats) // So only the hook can learn of it.
		r := u.prompt(u.launch(dir, program, "MUSTER_AGENT=a", "NATS_URL="+f.URL), "Go on")
		f.KillSession(awaitRoster(f, "a:working")[0].ID)
		r.shell("touch late")
		u.asked("Muster refused this command", "operator has stopped")
		unwritten(t, dir+"/late")
	})
}

func TestWorktreesAreToldOfEachOthersChanges(t *testing.T) {
	f, trees := start(t), repository(t, "fix")
	a, b := newUser(f, t, trees...), newUser(f, t, trees...)
	a.setUp(trees[0], "claude", "--leases", "worktree")
	b.setUp(trees[1], "codex", "--leases", "worktree", "--project") // Its hooks must go to the main checkout.
	claude, codex := a.launch(trees[0], "claude", "MUSTER_AGENT=a"), b.launch(trees[1], "codex", "MUSTER_AGENT=b")

	// An edit that its user rejects holds nothing, and is no change.
	a.prompt(claude, "Try this").write(trees[0]+"/b.go", "package a")
	claude.shows("Do you want")
	f.AwaitStatus("a", wire.StatusBlocked)
	awaitLeases(f, 1)
	held := tell(f, "a", "while you were asking")
	claude.pressWhile("Do you want", "Escape")
	r := a.asked("while you were asking")
	rig.Same(t, "its state", held(), "accepted")
	claude.shows("Muster: messages from the fleet's operator")
	awaitLeases(f, 0)

	r.write(trees[0]+"/a.go", "package a")
	claude.pressWhile("Do you want to create a.go", "Enter")
	r = a.asked("a.go")
	b.prompt(codex, "Change both").write("b.go", "package b")
	other := b.asked()
	if roles := other.roles("another worktree"); roles != nil {
		t.Errorf("it was told of an edit that was rejected: %s", other.news())
	}
	other.write("a.go", "package b")
	b.asked(`agent "a" has changed the same file`, trees[0]+"/a.go").say("Done.")
	r.muster("roster", `{}`)
	a.asked(`agent "b" has changed the same file`, trees[1]+"/a.go").say("Done.")
	awaitLeases(f, 0)
}

func TestClearBeginsANewSession(t *testing.T) {
	f, dir := start(t), repository(t)[0]
	u := newUser(f, t, dir)
	u.setUp(dir, "claude")
	term := u.open(dir, "MUSTER_AGENT=a", "claude", "--permission-mode", "acceptEdits", "--allowedTools", "Bash")
	term.shows("accept edits")
	u.prompt(term, "Write it").write(dir+"/a.go", "package a")
	u.asked("a.go").answer <- stream(anthropic{}.call("Bash", `{"command":"sleep 300","run_in_background":true}`))
	u.asked("background").say("Written.")
	before := awaitRoster(f, "a:idle")[0]
	awaitLeases(f, 1)
	tell(f, "a", "beside a task") // A task in the background does not keep it from being woken.
	u.asked("beside a task").say("Seen.")
	term.shows("Seen.")

	term.enter("/clear")
	awaitLeases(f, 0)
	if after := awaitRoster(f, "a:idle")[0]; after.ID == before.ID {
		t.Error("it has the same session")
	}
	tell(f, "a", "to the new one")
	u.asked("to the new one").say("Seen too.")
	f.WantAlarms()
}

func TestAFloodOfMessagesDoesNotLeaveClaudeCodeDeaf(t *testing.T) {
	f, dir := start(t), repository(t)[0]
	u := newUser(f, t, dir)
	u.setUp(dir, "claude")
	u.launch(dir, "claude", "MUSTER_AGENT=a")
	for i := range 10 {
		state := tell(f, "a", fmt.Sprint("word ", i))
		u.asked(fmt.Sprint("word ", i)).say("Noted.")
		rig.Appears(t, state, "closed")
	}
}

func TestClaudeCodeReadsItsMessagesWithSettingsThatAllowNothing(t *testing.T) {
	f, dir := start(t), repository(t)[0]
	u := newUser(f, t, dir)
	u.setUp(dir, "claude")
	settings := u.home + "/.claude/settings.json"
	rig.WriteFile(t, settings, strings.ReplaceAll(rig.ReadFile(t, settings), "mcp__muster__", "mcp__other__"))
	state := tell(f, "a", "a word")
	run := u.shell(dir).Start("muster", "run", "--agent", "a", "--",
		"claude", "-p", "--permission-mode", "default", "Hi")
	u.asked("unread tool").muster("unread", `{}`)
	u.asked("a word").say("Read.")
	run.Exits(0)
	rig.Same(t, "its state", state(), "closed")
}
