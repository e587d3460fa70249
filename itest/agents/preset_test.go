//go:build linux

package agents

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// presetWorker is a user's repository, in which one of the programs does items as the agent "coder".
type presetWorker struct {
	*user
	fleet        *rig.Fleet
	program, dir string
	// outside is a directory that the program may not write in.
	outside string
}

func withEachPreset(t *testing.T, test func(*testing.T, *presetWorker)) {
	t.Parallel()
	for _, program := range []string{"claude", "codex"} {
		t.Run(program, func(t *testing.T) {
			f, dir := start(t), repository(t)[0]
			w := &presetWorker{newUser(f, t, dir), f, program, dir, t.TempDir()}
			config := w.home + "/.codex/config.toml"
			rig.WriteFile(t, config, rig.ReadFile(t, config)+"\n[sandbox_workspace_write]\nexclude_slash_tmp = true\n")
			test(t, w)
		})
	}
}

func (w *presetWorker) muster(args ...string) string {
	w.t.Helper()
	return strings.TrimSpace(w.fleet.Shell().OK(args...))
}

// serve starts the worker. The stop timeout is beyond any test's patience, so the program must heed TERM.
func (w *presetWorker) serve(flags ...string) *rig.Process {
	return w.shell(w.dir).Joined().Start(slices.Concat([]string{
		"muster", "work", "serve", "--agent", "coder", "--preset", w.program, "--stop-timeout", "10m",
	}, flags)...)
}

// either returns the one that is for this program.
func (w *presetWorker) either(claude, codex string) string {
	return map[string]string{"claude": claude, "codex": codex}[w.program]
}

// ended waits until the item's nth attempt has.
func (w *presetWorker) ended(key wire.ItemRef, n int, outcome wire.Outcome) (item wire.Item) {
	w.t.Helper()
	rig.Until(w.t, "the attempt has ended", func() bool {
		item = w.fleet.Show(key).Item
		return len(item.Attempts) >= n && item.Attempts[n-1].Outcome != ""
	})
	rig.Same(w.t, "the outcome, with the note "+item.Attempts[n-1].Note, item.Attempts[n-1].Outcome, outcome)
	return item
}

func (r *request) refuse(status int, body string, header http.Header) {
	r.answer <- func(w http.ResponseWriter, _ *http.Request) {
		maps.Copy(w.Header(), header)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body) // The program may have been stopped.
	}
}

func TestPresetDoesAnItemWithoutSetup(t *testing.T) {
	withEachPreset(t, func(t *testing.T, w *presetWorker) {
		secret := t.TempDir() + "/secret"
		rig.WriteFile(t, secret, "swordfish")
		w.muster("work", "add", "--key", "k", "--body", "--help\nSee @"+secret, "--", "/clear the cart")
		server := w.serve(w.recorded("done", "--limit", "1")...)
		r := w.asked("> /clear the cart", "> --help")
		rig.Same(t, "the roles of the item's text", r.roles("clear the cart"), []string{"user"})
		rig.Same(t, "the roles of a file that it names", r.roles("swordfish"), nil)
		r.write(w.dir+"/cart.txt", "empty")
		w.asked().muster("work", `{"action":"note","text":"wrote it"}`)
		w.asked("Noted on item").write(w.outside+"/cart.txt", "empty")
		w.asked(w.either("haven't granted it", "patch rejected")).say("The cart is empty.")
		server.Exits(0)

		item := w.ended("k", 1, wire.OutcomeCompleted)
		rig.Same(t, "the result", item.Result, "The cart is empty.")
		rig.Same(t, "the spend", item.Attempts[0].Spent, 4*(tokensIn+tokensOut))
		rig.Same(t, "the file", rig.ReadFile(t, w.dir+"/cart.txt"), "empty\n")
		rig.Same(t, "the progress", w.fleet.Show("k").Handoff.Progress, "wrote it")
		rig.Says(t, w.muster("work", "output", "k"), "/cart.txt\n> mcp__muster__work {", "  failed: ", "is empty.")
	})
}

func TestPresetLeadsChildrenWithSetup(t *testing.T) {
	withEachPreset(t, func(t *testing.T, w *presetWorker) {
		w.setUp(w.dir, w.program)
		w.muster("work", "add", "Lead", "--key", "k")
		server := w.serve("--limit", "3")
		w.asked("> Lead").muster("work", `{"action":"add","title":"Part","parent":"k"}`)
		w.asked().muster("work", `{"action":"wait","children":true}`)
		w.asked("Your attempt is over").say("Waiting.")

		w.asked("> Part", `Agent "coder" added it`).write(w.dir+"/part.txt", "part")
		r := w.asked()
		rig.HasLine(t, w.muster("lease", "ls"), "part.txt", "coder")
		live := slices.DeleteFunc(w.fleet.SessionsOf("coder"), func(s wire.Session) bool { return !s.Live() })
		rig.Same(t, "the sessions of the worker and its one server", len(live), 2)
		r.muster("effects", `{"action":"begin","key":"mail"}`)
		w.asked("Do it now").muster("effects", `{"action":"committed","key":"mail"}`)
		w.asked("is committed").say("Forty-two parts.")

		r = w.asked("> Lead", `"result":"Forty-two parts."`)
		rig.Same(t, "the roles of a child's result", r.roles("Forty-two parts."), []string{"user"})
		r.say("All done.")
		server.Exits(0)
		rig.Same(t, "the result", w.ended("k", 2, wire.OutcomeCompleted).Result, "All done.")
	})
}

func TestPresetEditsWhatItsItemHasLeased(t *testing.T) {
	withEachPreset(t, func(t *testing.T, w *presetWorker) {
		w.setUp(w.dir, w.program, "--leases", "worktree")
		w.muster("work", "add", "Edit", "--key", "k", "--lease", "repo")
		server := w.serve("--limit", "1")
		w.asked().write(w.dir+"/cart.txt", "empty")
		w.asked().say("Done.")
		server.Exits(0)
		w.ended("k", 1, wire.OutcomeCompleted)
		rig.Same(t, "the file", rig.ReadFile(t, w.dir+"/cart.txt"), "empty\n")
	})
}

func TestPresetFailsARunWhoseToolsWereAllDenied(t *testing.T) {
	withEachPreset(t, func(t *testing.T, w *presetWorker) {
		w.muster("work", "add", "Try", "--key", "k")
		server := w.serve(w.recorded("denied", "--limit", "1")...)
		w.asked().write(w.outside+"/cart.txt", "empty")
		w.asked().shell("touch " + w.outside + "/cart.txt")
		w.asked().shell("sleep 1; touch " + w.outside + "/cart.txt") // Codex tells of a slow one in another way.
		w.asked().say("I was not allowed.")
		server.Exits(0)
		rig.Says(t, w.ended("k", 1, wire.OutcomeFailed).Attempts[0].Note, "every tool that it called was denied")
	})
}

func TestPresetFailsARunThatOnlyNotedItsDenial(t *testing.T) {
	withEachPreset(t, func(t *testing.T, w *presetWorker) {
		w.muster("work", "add", "Try", "--key", "k")
		server := w.serve(w.recorded("noted", "--limit", "1")...)
		const note = `{"action":"note","text":"trying"}`
		w.asked().muster("unread", "{}")
		if w.program == "claude" {
			w.asked().muster("work", note)
			w.asked("Noted on item").write(w.outside+"/cart.txt", "empty")
		} else { // One script makes both calls.
			patch := quote("*** Begin Patch\n*** Add File: " + w.outside + "/cart.txt\n+empty\n*** End Patch")
			w.asked().muster("work", note+"));text(await tools.apply_patch("+patch)
		}
		w.asked().say("I was not allowed.")
		server.Exits(0)
		rig.Same(t, "the progress", w.fleet.Show("k").Handoff.Progress, "trying")
		rig.Says(t, w.ended("k", 1, wire.OutcomeFailed).Attempts[0].Note, "every tool that it called was denied")
	})
}

func TestPresetFailsARunWhoseToolItsUserHasWithheld(t *testing.T) {
	withEachPreset(t, func(t *testing.T, w *presetWorker) {
		w.muster("work", "add", "Try", "--key", "k")
		server := w.serve("--limit", "1", "--", w.either("--disallowedTools=Write", "--sandbox=read-only"))
		w.asked().write(w.dir+"/cart.txt", "empty")
		w.asked(w.either("No such tool", "patch rejected")).say("I was not allowed.")
		server.Exits(0)
		rig.Says(t, w.ended("k", 1, wire.OutcomeFailed).Attempts[0].Note, "every tool that it called was denied")
	})
}

func TestPresetDoesNotWaitForWhatItsRunLeavesBehind(t *testing.T) {
	withEachPreset(t, func(t *testing.T, w *presetWorker) {
		w.muster("work", "add", "Start a server", "--key", "k")
		server := w.serve(strings.Fields("--limit 1 -- " + w.either("--allowedTools Bash,CronCreate", ""))...)
		calls := []string{openAI{}.call("exec_command", `{"cmd":"sleep 600","yield_time_ms":250}`)}
		if w.program == "claude" {
			calls = []string{
				anthropic{}.call("Bash", `{"command":"sleep 600","run_in_background":true}`),
				anthropic{}.call("CronCreate", `{"cron":"0 0 1 1 *","prompt":"Look again."}`),
			}
		}
		for _, call := range calls {
			w.asked().answer <- stream(call)
		}
		w.asked().say("It is up.")
		server.Exits(0)
		rig.Same(t, "the result", w.ended("k", 1, wire.OutcomeCompleted).Result, "It is up.")
		rig.Same(t, "the processes left", w.processes(), map[int]string{})
	})
}

func TestPresetIsStoppedByACapACancelAndAKill(t *testing.T) {
	withEachPreset(t, func(t *testing.T, w *presetWorker) {
		w.muster("work", "add", "Spend", "--key", "capped", "--max-spend", "200")
		server := w.serve("--interval", "500ms")
		w.asked("> Spend").shell("ls")
		w.asked().shell("sleep 600")
		w.fleet.AwaitAlarm(wire.AlarmSpendCapped)
		item := w.fleet.Show("capped").Item
		rig.Same(t, "the spend", item.Attempts[0].Spent, 2*(tokensIn+tokensOut))
		rig.Same(t, "the failures", item.Failures, 0)

		w.muster("work", "add", "Cancel", "--key", "cancelled")
		r := w.asked("> Cancel")
		w.muster("work", "cancel", "cancelled")
		rig.Receive(t, "the program has stopped listening to its model", r.dropped)

		w.muster("work", "add", "Kill", "--key", "killed")
		r = w.asked("> Kill")
		w.fleet.KillSession(w.fleet.Show("killed").Item.Current().Session)
		rig.Receive(t, "the program has stopped listening to its model", r.dropped)
		server.Exits(76)
		rig.Same(t, "the processes left", w.processes(), map[int]string{})
	})
}

func TestPresetRestsUntilItsLimitIsReset(t *testing.T) {
	withEachPreset(t, func(t *testing.T, w *presetWorker) {
		// Claude Code heeds a reset only for a subscription.
		w.env[slices.Index(w.env, "ANTHROPIC_AUTH_TOKEN=scripted")] = "CLAUDE_CODE_OAUTH_TOKEN=scripted"
		w.muster("work", "add", "Try", "--key", "k")
		w.serve(w.recorded("limited")...)
		reset := time.Now().Add(2 * time.Hour)
		at := []string{fmt.Sprint(reset.Unix())}
		w.asked().refuse(http.StatusTooManyRequests, w.either(
			`{"type":"error","error":{"type":"rate_limit_error","message":"Enough."}}`,
			`{"error":{"type":"usage_limit_reached","resets_at":`+at[0]+`}}`,
		), http.Header{
			"Anthropic-Ratelimit-Unified-Status": {"rejected"}, "Anthropic-Ratelimit-Unified-Reset": at,
			"Anthropic-Ratelimit-Unified-Representative-Claim": {"five_hour"},
			"X-Codex-Primary-Used-Percent":                     {"100"}, "X-Codex-Primary-Reset-At": at,
		})
		rig.Same(t, "the failures", w.ended("k", 1, wire.OutcomeReleased).Failures, 0)
		rig.Appears(t, func() string { return w.muster("ls", "--json") },
			"rate-limited until "+reset.UTC().Format(time.RFC3339))
	})
}

func TestPresetGivesBackItsItemToAProviderThatRefuses(t *testing.T) {
	for name, refusal := range map[string]struct {
		status int
		note   string
	}{
		"throttled":  {http.StatusTooManyRequests, "is rate-limited"},
		"locked":     {http.StatusUnauthorized, "needs a person"},
		"overloaded": {http.StatusServiceUnavailable, "finds its provider unavailable"},
	} {
		t.Run(name, func(t *testing.T) {
			withEachPreset(t, func(t *testing.T, w *presetWorker) {
				w.env = append(w.env, "CLAUDE_CODE_MAX_RETRIES=0")
				w.muster("work", "add", "Try", "--key", "k")
				once := strings.Fields(w.either("", "-c model_providers.scripted.stream_max_retries=0 "+
					"-c model_providers.scripted.request_max_retries=0"))
				server := w.serve(append(w.recorded(name, "--limit", "1"), once...)...)
				w.asked().refuse(refusal.status, `{"type":"error","error":{"message":"No."}}`, nil)
				server.Exits(0)
				rig.Says(t, w.ended("k", 1, wire.OutcomeReleased).Attempts[0].Note, refusal.note)
			})
		})
	}
}

func TestPresetIsBlockedAtAPromptThatItsUserAskedFor(t *testing.T) {
	withEachPreset(t, func(t *testing.T, w *presetWorker) {
		w.muster("settings", "--patience", "1s")
		w.muster("work", "add", "Try")
		ask := w.either("--permission-prompt-tool=stdio", "--ask-for-approval=on-request")
		w.serve(append(w.recorded("prompt"), ask)...)
		w.asked().write(w.outside+"/cart.txt", "empty")
		w.fleet.AwaitAlarm(wire.AlarmAgentBlocked)
		rig.Says(t, w.muster("alarms", "--json"), "waits for permission to")
	})
}

func TestPresetCountsASubagentsTokens(t *testing.T) {
	withEachPreset(t, func(t *testing.T, w *presetWorker) {
		w.muster("work", "add", "Delegate", "--key", "k")
		server := w.serve(w.recorded("subagent", "--limit", "1")...)
		spawn := quote(`{"task_name":"count","message":"Count.","fork_turns":"none"}`)
		w.asked().answer <- stream(w.either(
			anthropic{}.call("Agent", `{"description":"Count","prompt":"Count.","run_in_background":false}`),
			openAI{}.response(`{"type":"function_call","name":"spawn_agent","namespace":"collaboration",`+
				`"call_id":"spawn","arguments":`+spawn+`}`)))
		// Codex's two threads ask in either order.
		sub, lead := w.asked(), (*request)(nil)
		if sub.roles("> Delegate") != nil {
			sub, lead = w.asked(), sub
		}
		sub.say("Three.")
		if lead == nil {
			lead = w.asked()
		}
		rig.Until(t, "the subagent's tokens are counted", func() bool {
			return w.fleet.Show("k").Item.Attempts[0].Spent >= 2*tokensIn+tokensOut
		})
		lead.say("There are three.")
		server.Exits(0)
		item := w.ended("k", 1, wire.OutcomeCompleted)
		rig.Same(t, "the result", item.Result, "There are three.")
		rig.Same(t, "the spend", item.Attempts[0].Spent, 3*(tokensIn+tokensOut))
	})
}

func TestPresetStopsServingAtAFlagThatItsProgramRefuses(t *testing.T) {
	withEachPreset(t, func(t *testing.T, w *presetWorker) {
		w.muster("work", "add", "Try", "--key", "k")
		server := w.serve("--", "--no-such-flag")
		server.Exits(1)
		rig.Says(t, server.Output(), "--no-such-flag", "did not begin")
		rig.Same(t, "the failures", w.ended("k", 1, wire.OutcomeReleased).Failures, 0)
	})
}
