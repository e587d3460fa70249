//go:build linux || darwin

package coding

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func startLong(t *testing.T) *rig.Fleet {
	t.Helper()
	rig.Long(t, "it starts many processes")
	t.Parallel()
	return rig.Start(t)
}

func leasesOf(f *rig.Fleet) []wire.Lease { return rig.Must(f.View(f.T.Context()))(f.T).Leases() }

func (a *agent) patch(path string) string {
	a.t.Helper()
	return a.use("apply_patch", "command", "*** Begin Patch\n*** Add File: "+path+"\n+x\n*** End Patch")
}

func TestConversationsOfOneProcessHaveTheirOwnSessions(t *testing.T) {
	f := startLong(t)
	dir, _ := worktrees(t)
	first := startProgram(t, "codex", f.URL, dir)
	first.mcp("")
	first.hook("UserPromptSubmit")
	allowed(t, first.patch("a.go"))
	holder := awaitRoster(f, "working")[0]

	second := first.another()
	tools := second.mcp("")
	rig.Says(t, second.patch("a.go"), holder.ID.Short())
	allowed(t, second.patch("b.go"))
	first.hook("SessionEnd")
	awaitRoster(f, "done working")

	// A subagent's server has no session, and its calls act in its conversation's.
	result := rig.Must(second.mcp("").CallTool(t.Context(), &mcp.CallToolParams{
		Name: "leases", Arguments: map[string]string{"action": "release"},
		Meta: mcp.Meta{"threadId": "subagent", "sessionId": second.conversation},
	}))(t)
	rig.Says(t, result.Content[0].(*mcp.TextContent).Text, "Released", "b.go")
	tools.call("leases_read", `{"action":"who","files":["a.go"]}`, holder.ID.Short())
	awaitRoster(f, "done working")
}

func TestANewConversationHasNothingOfTheOld(t *testing.T) {
	for name, under := range map[string][]string{"mcp": nil, "run": {"run", "--timeout", "1m", "--agent", "a", "--"}} {
		t.Run(name, func(t *testing.T) {
			f := startLong(t)
			old := startAgent(t, f.URL, t.TempDir(), under...)
			s := old.mcp("--agent a")
			allowed(t, old.edit("a.go"))
			s.call("work", `{"action":"add","title":"Tidy","key":"k"}`)
			s.call("work", `{"action":"take"}`, "Tidy")
			before := awaitRoster(f, "working")[0]

			next := old.another()
			next.hook("SessionStart", `"source":"clear"`)
			rig.Until(t, "its file and its item are free", func() bool {
				return len(leasesOf(f)) == 0 && f.Show("k").Item.State == wire.ItemReady
			})
			rig.Same(t, "that the session is the same", awaitRoster(f, "idle")[0].ID == before.ID, name == "run")
			rig.Same(t, "the failures", f.Show("k").Item.Failures, 0)
			next.hook("UserPromptSubmit")
			old.hook("SessionEnd")
			next.hook("SubagentStart")
			awaitRoster(f, "working working")
			f.WantAlarms()
		})
	}
}

func TestAKilledRunsAgentEditsNothingWhileItIsBeingStopped(t *testing.T) {
	f := startLong(t)
	a := startAgent(t, f.URL, t.TempDir(), "run", "--timeout", "1m", "--agent", "a", "--interval", "1s",
		"--stop-timeout", "1m", "--", "env", "STAND_IN_IGNORES_TERM=1")
	allowed(t, a.edit("a.go"))
	allowed(t, a.use("Bash", "command", "ls"))
	f.KillSession(awaitRoster(f, "working")[0].ID)
	rig.Appears(t, func() string { return rig.Peek(a.dir + "/terminated") }, "TERM")
	rig.Says(t, a.edit("b.go"), "operator has stopped")
	rig.Says(t, a.use("Bash", "command", "ls"), "refused this command")
}

func TestALeaseForDailyUseHoldsOneCopyForOneTurn(t *testing.T) {
	f := startLong(t)
	main, second := worktrees(t)
	a, beside, b, released := startAgent(t, f.URL, main), startAgent(t, f.URL, main), startAgent(t, f.URL, second),
		startAgent(t, f.URL, second)
	servers := map[string]tools{}
	for name, agent := range map[string]*agent{"a": a, "beside": beside, "b": b} {
		agent.flags, servers[name] = "--leases worktree", agent.mcp("--agent "+name)
	}
	s := released.mcp("--agent released")
	allowed(t, a.edit("a.go"))
	rig.Says(t, beside.edit("a.go"), `held by agent "a"`)
	rig.Says(t, released.edit("a.go"), `held by agent "a"`)
	allowed(t, b.edit("a.go"))

	changed := func(agent *agent) string {
		return agent.hook("PostToolUse", fmt.Sprintf(`"tool_input":{"file_path":%q}`, agent.dir+"/a.go"))
	}
	rig.Same(t, "what the first is told", changed(a), "")
	a.hook("SubagentStart", `"agent_id":"1"`)
	allowed(t, a.edit("delegated.go", `"agent_id":"1"`))
	a.hook("Stop", `"background_tasks":[{}]`)
	allowed(t, beside.edit("a.go"))
	rig.Says(t, beside.edit("delegated.go"), `held by agent "a"`)
	a.hook("SubagentStop", `"agent_id":"1"`)
	allowed(t, beside.edit("delegated.go"))
	rig.Says(t, changed(b), `agent \"a\" has changed the same file`)
	rig.Says(t, a.hook("UserPromptSubmit"), `agent \"b\" has changed the same file`, "shop-fix/a.go")
	rig.Same(t, "what they are told again", changed(a)+changed(b), "")
	allowed(t, b.use("apply_patch", "command", "*** Add File: one.go\n*** Add File: two.go"))
	servers["b"].call("leases", `{"action":"release","files":["one.go"]}`, "one.go")
	b.hook("StopFailure")
	beside.hook("SessionEnd")
	rig.Same(t, "the leases", len(leasesOf(f)), 0)

	// What is held or claimed on purpose is so in every worktree.
	s.call("leases", `{"action":"acquire","files":["src"]}`)
	s.call("claims", `{"action":"take","files":["docs"]}`)
	rig.Says(t, a.edit("src/a.go"), `held by agent "released"`)
	rig.Says(t, a.edit("docs/a.md"), "claimed")
	allowed(t, a.edit(strings.Repeat("long/", 200)+"a.go"))
}

func TestAMessageIsClosedOnlyOnceTheModelHasAnswered(t *testing.T) {
	f := startLong(t)
	a := startAgent(t, f.URL, t.TempDir())
	s := a.mcp("--agent a")
	send := func(text string) (state func() string) {
		id := rig.Must(f.Mail("").Send(t.Context(), wire.Draft{To: "a", Text: text, FYI: true}))(t).Message.ID
		return func() string { return string(rig.Must(f.Mail("").Show(t.Context(), id.Ref()))(t).Message.State) }
	}
	woken := func(waiter job) string {
		said := waiter.expect(2).read("err")
		rig.Says(t, a.hook("UserPromptSubmit", fmt.Sprintf(`"prompt":%q`, said)), "messages from the fleet's operator")
		return said
	}

	a.hook("PermissionRequest")
	waiter, first := a.start("muster hook --wait", a.event("Stop")), send("first")
	s.call("inbox_read", `{"action":"list"}`, "first", "pending")
	awaitRoster(f, "blocked")
	a.hook("Stop")
	rig.Says(t, woken(waiter), `"first"`)
	a.hook("StopFailure")
	rig.Same(t, "its state", first(), "accepted")

	// A prompt gets only a notice, since what a hook adds to it outranks the user.
	if notice := a.hook("UserPromptSubmit"); strings.Contains(notice, "first") || !strings.Contains(notice, "unread") {
		t.Errorf("it said %s", notice)
	}
	a.hook("Stop")
	waiter, second := a.start("muster hook --wait", a.event("Stop")), send("second")
	rig.Says(t, woken(waiter), `"first"`, `"second"`)
	a.hook("PostToolUse")
	rig.Appears(t, first, "closed")
	rig.Appears(t, second, "closed")
	s.call("unread", `{}`, "nothing new")
}

func TestOnlyAMentionWakesAndTheBacklogFollows(t *testing.T) {
	f := startLong(t)
	a := startAgent(t, f.URL, t.TempDir())
	s := a.mcp("--agent a")
	s.call("channels", `{"action":"join","channel":"Team"}`, "#team")
	waiter := a.start("muster hook --wait", a.event("Stop"))
	for i := range 30 {
		rig.Must(f.Channels("").Post(t.Context(), "team", fmt.Sprintf("<%d>%s", i, strings.Repeat("x", 3000))))(t)
	}
	rig.Must(f.Channels("").Post(t.Context(), "team", "@a look"))(t)
	shown := waiter.expect(2).read("err")
	rig.Says(t, shown, `"@a look"`, "There is more")
	if len(shown) > 10_000 {
		t.Errorf("Claude Code would cut these %d bytes", len(shown))
	}
	for more := ""; !strings.Contains(more, "nothing new"); shown += more {
		more = s.call("unread", `{}`)
	}
	for i := range 30 {
		rig.Same(t, fmt.Sprint("the showings of post ", i), strings.Count(shown, fmt.Sprintf(`\u003c%d>`, i)), 1)
	}
	rig.Same(t, "the showings of the mention", strings.Count(shown, "@a look"), 1)
	s.call("channels_read", `{"action":"read","channel":"team","post":1}`, strings.Repeat("x", 3000))
	s.call("channels_read", `{"action":"list"}`, "team")
	s.call("inbox", `{"action":"send","to_operator":true,"text":"help"}`, "the operator")
	f.AwaitAlarm(wire.AlarmOperatorMessaged)
}

func TestMentionsThatDoNotFitWakeAFailingAgentOnlyOnce(t *testing.T) {
	f := startLong(t)
	a := startAgent(t, f.URL, t.TempDir())
	a.mcp("--agent a").call("channels", `{"action":"join","channel":"team"}`)
	for i := range 6 {
		rig.Must(f.Channels("").Post(t.Context(), "team", fmt.Sprintf("@a %d %s", i, strings.Repeat("x", 1700))))(t)
	}
	wait := func() job { return a.start("muster hook --wait", a.event("Stop")) }
	wait().expect(2)
	a.hook("StopFailure")
	// Only the later of two hooks waits, so one's exit shows that the other has had its chance to wake the agent.
	both := []job{wait(), wait()}
	rig.Until(t, "one has been relieved", func() bool { return both[0].read("code")+both[1].read("code") != "" })
	waiter := both[0]
	if waiter.read("code") == "0\n" {
		waiter = both[1]
	}
	rig.Must(f.Mail("").Send(t.Context(), wire.Draft{To: "a", Text: "a word"}))(t)
	rig.Says(t, waiter.expect(2).read("err"), "a word", "@a 0")
	a.hook("Stop")
	rig.Says(t, wait().expect(2).read("err"), "@a 5")
}

func TestAWakeThatClaudeCodePutsAsideIsShownAsBlocked(t *testing.T) {
	f := startLong(t)
	a, home := startAgent(t, f.URL, t.TempDir()), t.TempDir()
	a.mcp("--agent a")
	pid := strings.TrimSpace(a.start(`echo $PPID`, "").expect(0).read("out"))
	rig.WriteFile(t, home+"/sessions/"+pid+".json", `{"status":"idle"}`)
	hook := func(name string) {
		a.start("env CLAUDE_CONFIG_DIR="+home+" muster hook --timeout 1m", a.event(name)).expect(0)
	}
	hook("PermissionRequest") // As after Esc, no hook follows.
	awaitRoster(f, "idle")
	rig.Must(f.Mail("").Send(t.Context(), wire.Draft{To: "a", Text: "a word"}))(t)
	a.start("muster hook --wait", a.event("Stop")).expect(2)
	rig.Says(t, awaitRoster(f, "blocked")[0].Note, "until its user types")
	hook("UserPromptSubmit")
	awaitRoster(f, "idle")
}

func TestNoToolThatSaysItOnlyReadsWrites(t *testing.T) {
	f := startLong(t)
	s := startAgent(t, f.URL, t.TempDir()).mcp("--agent a")
	s.call("work", `{"action":"add","title":"Tidy","key":"k"}`)
	s.call("channels", `{"action":"join","channel":"team"}`)
	rig.Must(f.Channels("").Post(t.Context(), "team", "hello"))(t)
	message := rig.Must(f.Mail("").Send(t.Context(), wire.Draft{To: "a", Text: "hello"}))(t).Message.ID
	awaitRoster(f, "idle")
	before, arguments := len(f.Facts()), map[string]string{
		"roster": `"agent":"a"`, "leases_read": `"files":["a"]`, "work_read": `"item":"k"`, "output": `"item":"k"`,
		"inbox_read": fmt.Sprintf(`"message":%q`, message), "channels_read": `"channel":"team"`, "why": `"item":"k"`,
	}
	for _, tool := range rig.Must(s.ListTools(t.Context(), nil))(t).Tools {
		rig.Same(t, "that "+tool.Name+" only reads", tool.Annotations.ReadOnlyHint, arguments[tool.Name] != "")
		if !tool.Annotations.ReadOnlyHint {
			continue
		}
		var schema struct {
			Properties struct{ Action struct{ Enum []string } }
		}
		rig.Check(t, json.Unmarshal(rig.Must(json.Marshal(tool.InputSchema))(t), &schema))
		actions := schema.Properties.Action.Enum
		if actions == nil {
			s.call(tool.Name, "{"+arguments[tool.Name]+"}")
		}
		for _, action := range actions {
			s.call(tool.Name, fmt.Sprintf(`{"action":%q,%s}`, action, arguments[tool.Name]))
		}
	}
	rig.Same(t, "the facts", len(f.Facts()), before)
}

func TestDoctorSaysWhatTheHooksLack(t *testing.T) {
	f := startLong(t)
	dir, _ := worktrees(t)
	a := startAgent(t, f.URL, dir)
	doctor := func() string { return a.start("muster doctor --timeout 1m", "").expect(0).read("out") }
	if said := doctor(); strings.Contains(said, "hooks") {
		t.Errorf("with no coding agent, it said:\n%s", said)
	}
	a.start("muster setup claude --write --project", "").expect(0)
	rig.HasLine(t, doctor(), "warn", "claude:", "not been seen to fire")
	a.hook("SessionStart")
	rig.HasLine(t, doctor(), "ok", "claude:", "last fired")
	settings := dir + "/.claude/settings.json"
	rig.WriteFile(t, settings, strings.Replace(rig.ReadFile(t, settings), `"StopFailure"`, `"Other"`, 1))
	rig.HasLine(t, doctor(), "warn", "no hook is installed for StopFailure, waking after StopFailure")
	rig.WriteFile(t, dir+"/.claude/settings.local.json", `{"disableAllHooks": true}`)
	rig.HasLine(t, doctor(), "warn", "turned off", "settings.local.json")
	rig.WriteFile(t, settings, "{")
	rig.HasLine(t, doctor(), "warn", "settings.json cannot be read")
}
