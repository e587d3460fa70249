//go:build linux

package agents

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
)

func TestDoctorFollowsTheHooksFromSetupToFiring(t *testing.T) {
	f, dir := start(t), repository(t)[0]
	u := newUser(f, t, dir)
	says := func(parts ...string) {
		t.Helper()
		rig.HasLine(t, u.shell(dir).OK("muster", "doctor", "--timeout", "1m"), parts...)
	}
	says("skip", "codex: Muster is not set up")
	u.shell(dir).OK("muster", "setup", "codex", "--write")
	says("warn", "codex:", "not all trusted")
	u.trustHooks(dir)
	u.setUp(dir, "claude")
	for _, program := range []string{"claude", "codex"} {
		says("warn", program+":", "not been seen to fire")
		u.prompt(u.launch(dir, program), "Hello").say("Hello.")
		says("ok", program+":", "last fired")
	}
	u.shell(dir).OK("muster", "setup", "codex", "--write", "--leases", "worktree")
	says("warn", "codex:", "not all trusted")
}

// hookEvent is what a program gives a hook.
type hookEvent map[string]json.RawMessage

// kind tells it from others of another shape.
func (e hookEvent) kind() string {
	return fmt.Sprintf("%s %s %v", e["hook_event_name"], e["tool_name"], slices.Sorted(maps.Keys(e)))
}

// The stand-ins in itest/coding replay the first event of each kind. With -record, this writes those.
func TestHooksSendWhatTheStandInsReplay(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"claude", "codex"} {
		t.Run(program, func(t *testing.T) {
			f, dir := start(t), repository(t)[0]
			u := newUser(f, t, dir)
			sent := u.recordHooks(dir, program)
			u.goThroughEveryEvent(dir, program, sent)
			var kinds, lines []string
			for line := range strings.Lines(sent()) {
				if kind := rig.Decode[hookEvent](t, line).kind(); !slices.Contains(kinds, kind) {
					kinds, lines = append(kinds, kind), append(lines, line)
				}
			}
			file := "../coding/testdata/" + program + ".jsonl"
			if *record {
				scrubbed := strings.NewReplacer(dir, "/shop", u.home, "/home").Replace(strings.Join(lines, ""))
				rig.WriteFile(t, file, regexp.MustCompile(`/-[^/]*-shop/`).ReplaceAllString(scrubbed, "/-shop/"))
			}
			for _, replayed := range rig.DecodeLines[hookEvent](t, rig.ReadFile(t, file)) {
				if !slices.Contains(kinds, replayed.kind()) {
					t.Errorf("it no longer sends %s, but only:\n%s", replayed.kind(), strings.Join(kinds, "\n"))
				}
			}
		})
	}
}

// recordHooks installs one for each event that Muster has one for, and returns a reader of what they were given.
func (u *user) recordHooks(dir, program string) (sent func() string) {
	u.shell(dir).OK("muster", "setup", program, "--write")
	file, log := u.home+"/.claude/settings.json", u.home+"/events"
	if program == "codex" {
		file = u.home + "/.codex/hooks.json"
	}
	recorder := rig.WriteFile(u.t, u.home+"/record.sh", `printf '%s\n' "$(cat)" >>`+log)
	hooks := regexp.MustCompile(`"[^"]*muster hook"`).ReplaceAllString(rig.ReadFile(u.t, file), `"sh `+recorder+`"`)
	rig.WriteFile(u.t, file, hooks)
	if program == "codex" {
		u.trustHooks(dir)
	}
	return func() string { return rig.Peek(log) }
}

func (u *user) goThroughEveryEvent(dir, program string, sent func() string) {
	command, ready := []string{"claude", "--permission-mode", "default"}, claudeReady
	if program == "codex" {
		command, ready = []string{"codex", "--no-daemon"}, codexReady
	}
	term := u.open(dir, command...)
	term.shows(ready)
	u.prompt(term, "Write it").write(dir+"/a.go", "package a")
	if program == "claude" {
		term.pressWhile("Do you want", "Enter")
	}
	u.asked().shell("ls")
	u.asked().say("Written.")
	term.shows("Written.")

	u.prompt(term, "Delegate").delegate("Look around")
	parent, child := u.parentAndChild()
	child.say("I have looked.")
	rig.Appears(u.t, sent, "SubagentStop")
	if program == "claude" {
		u.requests <- parent
		rig.Until(u.t, "the turn has failed", func() bool { // It tries other ways of asking first.
			for len(u.requests) > 0 {
				(<-u.requests).refuse(400, `{"type":"error","error":{"type":"invalid_request_error"}}`, nil)
			}
			return strings.Contains(sent(), "StopFailure")
		})
	} else {
		term.pressWhile("esc to interrupt", "Escape")
		rig.Appears(u.t, sent, `"Interrupt"`)
	}
	term.enter("/exit")
	rig.Appears(u.t, sent, "SessionEnd")
}
