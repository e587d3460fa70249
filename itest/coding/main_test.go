//go:build linux || darwin

package coding

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/wire"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "stand-in" {
		if os.Getenv("STAND_IN_IGNORES_TERM") != "" {
			signals := make(chan os.Signal, 1)
			signal.Notify(signals, syscall.SIGTERM)
			go func() {
				<-signals
				_ = os.WriteFile("terminated", []byte("TERM"), 0o600) // Its test waits for this.
			}()
		}
		// Like a coding agent, it starts each command through a shell.
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			go exec.Command("sh", "-c", lines.Text()).Run() //nolint:errcheck // The command records how it ended.
		}
		return
	}
	rig.Main(m)
}

// awaitRoster waits until the live sessions, oldest first, have these statuses.
func awaitRoster(f *rig.Fleet, statuses string) (sessions []wire.Session) {
	f.T.Helper()
	rig.Eventually(f.T, "the roster is "+statuses, func() error {
		sessions = rig.Must(f.View(f.T.Context()))(f.T).Sessions()
		var got []string
		for _, session := range sessions {
			got = append(got, string(session.Status))
		}
		if strings.Join(got, " ") != statuses {
			return fmt.Errorf("it is %v", got)
		}
		return nil
	})
	return sessions
}

// worktrees returns two of one repository, laid out as Git does.
func worktrees(t *testing.T) (main, second string) {
	main, second = filepath.Join(t.TempDir(), "shop"), filepath.Join(t.TempDir(), "shop-fix")
	for path, content := range map[string]string{
		main + "/.git/HEAD": "ref: refs/heads/main\n", main + "/.git/worktrees/fix/commondir": "../..\n",
		second + "/.git": "gitdir: " + main + "/.git/worktrees/fix\n",
	} {
		rig.WriteFile(t, path, content)
	}
	return main, second
}

// agent is a process that stands in for Claude Code or Codex.
type agent struct {
	t        *testing.T
	dir      string
	commands *os.File
	// program names the recording whose events it replays. Without one, they have only what a test gives.
	program      string
	conversation string
	// flags go to its hooks.
	flags string
}

func fifo(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "fifo")
	rig.Check(t, syscall.Mkfifo(path, 0o600))
	return path
}

// startAgent starts a stand-in for Claude Code, under the given arguments of muster if there are any.
func startAgent(t *testing.T, url, dir string, under ...string) *agent {
	return startProgram(t, "claude", url, dir, under...)
}

func startProgram(t *testing.T, program, url, dir string, under ...string) *agent {
	args := []string{filepath.Join(t.TempDir(), cmp.Or(program, "other")), "stand-in"}
	rig.Check(t, os.Symlink(rig.Must(os.Executable())(t), args[0]))
	if len(under) > 0 {
		args = append(append([]string{binary.Path()}, under...), args...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	cmd.Env = []string{"NATS_URL=" + url, "HOME=" + t.TempDir(), binary.OnPath()}
	in, commands, err := os.Pipe()
	cmd.Stdin = rig.Must(in, err)(t)
	rig.Check(t, cmd.Start())
	_ = in.Close()
	t.Cleanup(func() { _, _ = commands.Close(), cmd.Wait() })
	return &agent{t: t, dir: dir, commands: commands, program: program, conversation: rand.Text()}
}

// nested starts another stand-in from this one's shell.
func (a *agent) nested() *agent {
	path := fifo(a.t)
	fmt.Fprintf(a.commands, "'%s' stand-in <'%s'\n", rig.Must(os.Executable())(a.t), path)
	inner := a.another()
	inner.commands = rig.Must(os.OpenFile(path, os.O_WRONLY, 0))(a.t)
	a.t.Cleanup(inner.exit)
	return inner
}

// another returns the same process, in a new conversation.
func (a *agent) another() *agent {
	other := *a
	other.conversation = rand.Text()
	return &other
}

func (a *agent) exit() { _ = a.commands.Close() }

// job is a command that an agent has started.
type job struct {
	t   *testing.T
	dir string
}

func (a *agent) start(command, input string) job {
	j := job{a.t, a.t.TempDir()}
	rig.WriteFile(a.t, j.dir+"/in", input)
	fmt.Fprintf(a.commands, `d='%s'; <"$d/in" >"$d/out" 2>"$d/err" %s & echo $! >"$d/pid"; wait $!; echo $? >"$d/code"`+
		"\n", j.dir, command)
	return j
}

func (j job) read(name string) string { return rig.Peek(filepath.Join(j.dir, name)) }

func (j job) number(name string) int {
	j.t.Helper()
	rig.Eventually(j.t, "the command has its "+name, func() error {
		if !strings.HasSuffix(j.read(name), "\n") {
			return fmt.Errorf("it said %q", j.read("err"))
		}
		return nil
	})
	return rig.Must(strconv.Atoi(strings.TrimSpace(j.read(name))))(j.t)
}

func (j job) expect(code int) job {
	j.t.Helper()
	if got := j.number("code"); got != code {
		j.t.Fatalf("it exited with %d, not %d: %q %q", got, code, j.read("out"), j.read("err"))
	}
	return j
}

// event returns the first of that name that the real program sent, with these fields in place of its own.
func (a *agent) event(name string, fields ...string) string {
	type event map[string]json.RawMessage
	e := event{}
	if a.program != "" {
		recorded := rig.DecodeLines[event](a.t, rig.ReadFile(a.t, "testdata/"+a.program+".jsonl"))
		e["transcript_path"] = recorded[0]["transcript_path"]
		for _, sent := range slices.Backward(recorded) {
			if string(sent["hook_event_name"]) == strconv.Quote(name) {
				e = sent
			}
		}
	}
	own := fmt.Sprintf(`"session_id":%q,"cwd":%q,"hook_event_name":%q`, a.conversation, a.dir, name)
	rig.Check(a.t, json.Unmarshal([]byte("{"+strings.Join(append(fields, own), ",")+"}"), &e))
	return string(rig.Must(json.Marshal(e))(a.t))
}

// hook returns what the hook printed. It is given time, so that a loaded machine cannot make it give up.
func (a *agent) hook(name string, fields ...string) string {
	a.t.Helper()
	return a.start("muster hook --timeout 1m "+a.flags, a.event(name, fields...)).expect(0).read("out")
}

// use returns why a tool was refused, or nothing.
func (a *agent) use(tool, field, value string, more ...string) string {
	a.t.Helper()
	out := a.hook("PreToolUse", append(more, fmt.Sprintf(`"tool_name":%q,"tool_input":{%q:%q}`, tool, field, value))...)
	return parseAnswer(a.t, out).refusal(a.t)
}

// answer is what a hook prints.
type answer struct {
	SystemMessage      string
	HookSpecificOutput map[string]string
}

func parseAnswer(t *testing.T, out string) (a answer) {
	t.Helper()
	if out != "" {
		rig.Check(t, json.Unmarshal([]byte(out), &a))
	}
	return a
}

func (a answer) refusal(t *testing.T) string {
	t.Helper()
	got := a.HookSpecificOutput
	if got != nil && (got["permissionDecision"] != "deny" || got["hookEventName"] != "PreToolUse") {
		t.Fatalf("a hook may only refuse, but said %v", got)
	}
	return got["permissionDecisionReason"]
}

func (a *agent) edit(path string, more ...string) string {
	a.t.Helper()
	return a.use("Edit", "file_path", filepath.Join(a.dir, path), more...)
}

func allowed(t *testing.T, refusal string) {
	t.Helper()
	if refusal != "" {
		t.Fatal(refusal)
	}
}

// tools is an agent's MCP client.
type tools struct {
	*mcp.ClientSession
	job
}

// mcp starts the server, as Codex does, with next to no environment.
func (a *agent) mcp(flags string) tools {
	in, out := fifo(a.t), fifo(a.t)
	j := a.start(fmt.Sprintf(`env -i PATH="$PATH" NATS_URL="$NATS_URL" muster mcp --timeout 1m %s <'%s' >'%s'`,
		flags, in, out), "")
	transport := &mcp.IOTransport{
		Writer: rig.Must(os.OpenFile(in, os.O_WRONLY, 0))(a.t), Reader: rig.Must(os.Open(out))(a.t),
	}
	session := rig.Must(mcp.NewClient(&mcp.Implementation{Name: "stand-in"}, nil).Connect(context.Background(),
		transport, nil))(a.t)
	a.t.Cleanup(func() { _ = session.Close(); j.number("code") })
	return tools{session, j}
}

func (s tools) try(name, arguments string) (text string, failed bool) {
	s.t.Helper()
	result := rig.Must(s.CallTool(s.t.Context(), &mcp.CallToolParams{
		Name: name, Arguments: json.RawMessage(arguments),
	}))(s.t)
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

func (s tools) call(name, arguments string, parts ...string) string {
	s.t.Helper()
	text, failed := s.try(name, arguments)
	if failed {
		s.t.Fatalf("%s %s: %s", name, arguments, text)
	}
	rig.Says(s.t, text, parts...)
	return text
}

// refused waits until a call fails with those words.
func (s tools) refused(name, arguments, words string) {
	s.t.Helper()
	rig.Eventually(s.t, name+" is refused with "+words, func() error {
		if text, failed := s.try(name, arguments); !failed || !strings.Contains(text, words) {
			return fmt.Errorf("it said %q", text)
		}
		return nil
	})
}
