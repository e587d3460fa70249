//go:build linux

package agents

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/muster/muster/itest/rig"
)

// eachServer runs a test with a Codex named a, in the daemon and in a run.
func eachServer(t *testing.T, test func(t *testing.T, f *rig.Fleet, u *user, term *terminal)) {
	t.Parallel()
	for name, before := range map[string][]string{
		"daemon": {"MUSTER_AGENT=a"}, "run": {"muster", "run", "--agent", "a", "--"},
	} {
		t.Run(name, func(t *testing.T) {
			f, u, dir := startCodex(t)
			test(t, f, u, u.launch(dir, "codex", before...))
		})
	}
}

func TestASideChatTakesNothingFromItsConversation(t *testing.T) {
	eachServer(t, func(t *testing.T, f *rig.Fleet, u *user, term *terminal) {
		u.prompt(term, "Write it").write("a.go", "package a")
		u.asked().say("Written.")
		main := awaitRoster(f, "a:idle")[0]
		term.enter("/side")
		term.shows("Side")
		u.prompt(term, "By the way").say("Indeed.")
		term.shows("Indeed.")
		rig.Same(t, "the session", awaitRoster(f, "a:idle")[0].ID, main.ID)
		tell(f, "a", "a word")
		rig.Same(t, "the roles of the side chat's prompt", u.asked("a word").roles("By the way"), nil)
		awaitLeases(f, 1)
	})
}

func TestMailFollowsTheViewerBackToAnEarlierConversation(t *testing.T) {
	eachServer(t, func(t *testing.T, f *rig.Fleet, u *user, term *terminal) {
		u.prompt(term, "The first").say("One.")
		term.shows("One.")
		first := strings.TrimSuffix(rig.Must(filepath.Glob(u.home + "/.codex/sessions/*/*/*/*.jsonl"))(t)[0], ".jsonl")
		term.order("/new", "One.")
		u.prompt(term, "The second").write("a.go", "package a")
		u.asked().say("Two.")
		term.shows("Two.")
		awaitLeases(f, 1)
		term.order("/resume "+first[len(first)-len(uuid.Nil.String()):], "Two.")
		awaitLeases(f, 0)
		tell(f, "a", "a word")
		r := u.asked("a word")
		rig.Same(t, "the roles of the second's prompt", r.roles("The second"), nil)
		r.say("Seen.")
		term.shows("Seen.")
	})
}

func TestADetachedCodexKeepsItsPermissionsAcrossViewers(t *testing.T) {
	f, u, dir := startCodex(t)
	u.shell(dir).OK("muster", "run", "--detach", "--agent", "a", "--",
		"codex", "-s", "read-only", "-a", "never", "Hello")
	u.asked("Hello").say("Good day.")
	for range 2 {
		viewer := u.open(dir, "muster", "attach", "a")
		viewer.shows("Good day.")
		viewer.shows(codexReady)
		viewer.enter("/quit")
		viewer.exits(0)
	}
	tell(f, "a", "write it")
	u.asked("write it").write("a.go", "package a")
	u.asked("rejected").say("I may not.")
	u.open(dir, "muster", "attach", "a").shows("I may not.")
	unwritten(t, dir+"/a.go")
	f.WantAlarms()
}

func TestAQuestionThatNobodyCanAnswerHoldsNothing(t *testing.T) {
	f, u, dir := startCodex(t)
	term := u.launch(dir, "codex", "MUSTER_AGENT=a")
	u.prompt(term, "Write it").write("a.go", "package a")
	u.asked().muster("inbox", `{"action":"send","to":"b","text":"hello"}`)
	awaitRoster(f, "a:blocked")
	term.close()
	awaitRoster(f, "")
	f.WantAlarms()
}
