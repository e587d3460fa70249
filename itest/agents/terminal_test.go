//go:build linux

package agents

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
)

// terminal is a window of tmux, whose screen the test can read.
type terminal struct {
	t    *testing.T
	tmux rig.Shell
}

var blank = regexp.MustCompile(`\s*\n`)

// open runs a command in a new one. If the test fails, its last screen is logged.
func (u *user) open(dir string, command ...string) *terminal {
	u.t.Helper()
	term := &terminal{u.t, u.shell(dir).Args("tmux", "-f", "/dev/null", "-S", u.home+"/"+newID("tmux"))}
	term.tmux.OK(append([]string{"start-server", ";", "set", "-g", "remain-on-exit", "on", ";",
		"new-session", "-d", "-x", "160", "-y", "50",
		"sh", "-c", `env "$@"; echo "It exited with $?."`, "sh"}, command...)...)
	u.t.Cleanup(func() {
		if u.t.Failed() { // The test's context has ended by now.
			screen, _ := term.tmux.Cmd(context.Background(), "capture-pane", "-p", "-J").Output()
			u.t.Logf("the screen of %q:\n%s", command, blank.ReplaceAll(screen, []byte("\n")))
		}
	})
	return term
}

func (term *terminal) screen() string { return term.tmux.OK("capture-pane", "-p", "-J", "-S", "-") }

// shows waits until the screen, or what has scrolled off it, has the text.
func (term *terminal) shows(text string) {
	term.t.Helper()
	rig.Appears(term.t, term.screen, text)
}

// press takes tmux's names of keys.
func (term *terminal) press(keys ...string) { term.tmux.OK(append([]string{"send-keys"}, keys...)...) }

func (term *terminal) visible() string { return term.tmux.OK("capture-pane", "-p", "-J") }

// insist acts until the screen shows that it was heeded. Both programs drop what comes as a new view opens.
func (term *terminal) insist(what string, act func(), heeded func(screen string) bool) {
	term.t.Helper()
	const again = 2 * time.Second
	for range rig.Patience / again {
		act()
		for began := time.Now(); time.Since(began) < again; time.Sleep(20 * time.Millisecond) {
			if heeded(term.visible()) {
				return
			}
		}
	}
	term.t.Fatalf("gave up trying to %s", what)
}

// pressWhile answers a dialog that has the text.
func (term *terminal) pressWhile(text, key string) {
	term.t.Helper()
	term.shows(text)
	term.insist("answer "+text, func() { term.press(key) },
		func(screen string) bool { return !strings.Contains(screen, text) })
}

// draft types a text, and does not send it.
func (term *terminal) draft(text string) {
	term.t.Helper()
	before := strings.Count(term.visible(), text)
	term.insist("type "+text,
		func() { term.tmux.OK("send-keys", "C-u", ";", "set-buffer", text, ";", "paste-buffer", "-p") },
		func(screen string) bool { return strings.Count(screen, text) > before })
}

func (term *terminal) enter(text string) {
	term.t.Helper()
	term.draft(text)
	term.press("Enter")
}

// exits waits for the command to end with that code.
func (term *terminal) exits(code int) {
	term.t.Helper()
	term.shows(fmt.Sprintf("It exited with %d.", code))
}

// close hangs up, as closing a window does.
func (term *terminal) close() { term.tmux.OK("kill-server") }

// setUp runs `muster setup` for a program, in dir. For Codex it then trusts the hooks, as its user is asked to.
func (u *user) setUp(dir, program string, flags ...string) {
	u.t.Helper()
	u.shell(dir).OK(append([]string{"muster", "setup", program, "--write"}, flags...)...)
	if program == "codex" {
		u.trustHooks(dir)
	}
}

func (u *user) trustHooks(dir string) {
	u.t.Helper()
	term := u.open(dir, "NATS_URL=nats://"+rig.FreeAddr(u.t), "codex", "--no-daemon") // It is not to join the fleet.
	term.pressWhile("› 1. Review hooks", "Down")
	term.pressWhile("› 2. Trust all", "Enter")
	term.shows(codexReady)
	rig.Appears(u.t, func() string { return rig.Peek(u.home + "/.codex/config.toml") }, "trusted_hash")
	term.close()
}

// What each program shows once it takes a prompt.
const claudeReady, codexReady = "? for shortcuts", " default · /"

// launch opens a program in dir, after any variables or commands that are to come before it, and waits for its prompt.
func (u *user) launch(dir, program string, before ...string) *terminal {
	u.t.Helper()
	command, ready := []string{"codex"}, codexReady
	if program == "claude" {
		command, ready = []string{"claude", "--permission-mode", "default"}, claudeReady
	}
	term := u.open(dir, slices.Concat(before, command)...)
	term.shows(ready)
	return term
}

// prompt enters a text, and returns the model's request for it.
func (u *user) prompt(term *terminal, text string) *request {
	u.t.Helper()
	term.enter(text)
	return u.asked(text)
}

// order enters a command that Codex refuses until a turn is quite over, until the screen loses a text.
func (term *terminal) order(command, gone string) {
	term.t.Helper()
	const question = "Where should" // Its daemon asks that of a new conversation.
	term.insist("have it "+command, func() {
		if !strings.Contains(term.visible(), "› "+command) { // A refusal may leave it there.
			term.draft(command)
		}
		term.press("Enter")
	}, func(screen string) bool {
		if strings.Contains(screen, question) {
			term.pressWhile(question, "Enter")
			rig.Until(term.t, gone+" is gone", func() bool { return !strings.Contains(term.visible(), gone) })
		}
		return !strings.Contains(term.visible(), gone)
	})
	term.shows(codexReady)
}
