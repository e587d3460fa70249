//go:build linux || darwin

package coding

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "stand-in" {
		// Like a coding agent, it starts each command through a shell.
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			go exec.Command("sh", "-c", lines.Text()).Run() //nolint:errcheck // The command records how it ended.
		}
		return
	}
	_ = flag.Set("test.parallel", "8") // These tests mostly wait. The command line can still say otherwise.
	binary.Main(m)
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func contains(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Fatalf("%q is not in %q", part, got)
		}
	}
}

// fleet is a mesh and its operator.
type fleet struct {
	*muster.Client
	t   *testing.T
	url string
}

func startFleet(t *testing.T) *fleet {
	t.Parallel()
	mesh := mustertest.Start(t)
	return &fleet{Client: mesh.Client(t), t: t, url: mesh.URL()}
}

// roster waits until the live sessions, oldest first, have these statuses.
func (f *fleet) roster(statuses string) (sessions []wire.Session) {
	f.t.Helper()
	rig.Eventually(f.t, "the roster is "+statuses, func() error {
		sessions = must(f.View(f.t.Context()))(f.t).Sessions()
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

func (f *fleet) expectNoAlarm() {
	f.t.Helper()
	if alarms := must(f.Alarms(f.t.Context(), wire.AlarmsRequest{}))(f.t).Alarms; len(alarms) > 0 {
		f.t.Errorf("there are alarms: %+v", alarms)
	}
}

// worktrees returns two of one repository, laid out as Git does.
func worktrees(t *testing.T) (main, second string) {
	main, second = filepath.Join(t.TempDir(), "shop"), filepath.Join(t.TempDir(), "shop-fix")
	for path, content := range map[string]string{
		main + "/.git/HEAD": "ref: refs/heads/main\n", main + "/.git/worktrees/fix/commondir": "../..\n",
		second + "/.git": "gitdir: " + main + "/.git/worktrees/fix\n",
	} {
		must(0, os.MkdirAll(filepath.Dir(path), 0o700))(t)
		must(0, os.WriteFile(path, []byte(content), 0o600))(t)
	}
	return main, second
}

// agent is a process that stands in for Claude Code or Codex.
type agent struct {
	t        *testing.T
	dir      string
	commands *os.File
}

func fifo(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "fifo")
	must(0, syscall.Mkfifo(path, 0o600))(t)
	return path
}

// startAgent starts a stand-in, under the given arguments of muster if there are any.
func startAgent(t *testing.T, url, dir string, under ...string) *agent {
	args := []string{must(os.Executable())(t), "stand-in"}
	if len(under) > 0 {
		args = append(append([]string{binary.Path()}, under...), args...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	cmd.Env = []string{"NATS_URL=" + url, "HOME=" + t.TempDir(), "PATH=" + filepath.Dir(binary.Path()) + ":" + os.Getenv("PATH")}
	in, commands, err := os.Pipe()
	cmd.Stdin = must(in, err)(t)
	must(0, cmd.Start())(t)
	_ = in.Close()
	t.Cleanup(func() { _, _ = commands.Close(), cmd.Wait() })
	return &agent{t: t, dir: dir, commands: commands}
}

// nested starts another stand-in from this one's shell.
func (a *agent) nested() *agent {
	path := fifo(a.t)
	fmt.Fprintf(a.commands, "'%s' stand-in <'%s'\n", must(os.Executable())(a.t), path)
	inner := &agent{t: a.t, dir: a.dir, commands: must(os.OpenFile(path, os.O_WRONLY, 0))(a.t)}
	a.t.Cleanup(inner.exit)
	return inner
}

func (a *agent) exit() { _ = a.commands.Close() }

// job is a command that an agent has started.
type job struct {
	t   *testing.T
	dir string
}

func (a *agent) start(command, input string) job {
	j := job{a.t, a.t.TempDir()}
	must(0, os.WriteFile(j.dir+"/in", []byte(input), 0o600))(a.t)
	fmt.Fprintf(a.commands, `d='%s'; <"$d/in" >"$d/out" 2>"$d/err" %s & echo $! >"$d/pid"; wait $!; echo $? >"$d/code"`+"\n", j.dir, command)
	return j
}

func (j job) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(j.dir, name))
	return string(content)
}

func (j job) number(name string) int {
	j.t.Helper()
	for deadline := time.Now().Add(rig.Patience); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if line, whole := strings.CutSuffix(j.read(name), "\n"); whole {
			return must(strconv.Atoi(line))(j.t)
		}
	}
	j.t.Fatalf("the command has no %s; it said %q", name, j.read("err"))
	return 0
}

func (j job) expect(code int) job {
	j.t.Helper()
	if got := j.number("code"); got != code {
		j.t.Fatalf("it exited with %d, not %d: %q %q", got, code, j.read("out"), j.read("err"))
	}
	return j
}

func (a *agent) event(name string, fields ...string) string {
	return fmt.Sprintf(`{%s}`, strings.Join(append(fields, fmt.Sprintf(`"session_id":"s","cwd":%q,"hook_event_name":%q`, a.dir, name)), ","))
}

// hook returns what the hook printed. It is given time, so that a loaded machine cannot make it give up.
func (a *agent) hook(name string, fields ...string) string {
	a.t.Helper()
	return a.start("muster hook --timeout 1m", a.event(name, fields...)).expect(0).read("out")
}

// use returns why a tool was refused, or nothing.
func (a *agent) use(tool, field, value string, more ...string) string {
	a.t.Helper()
	out := a.hook("PreToolUse", append(more, fmt.Sprintf(`"tool_name":%q,"tool_input":{%q:%q}`, tool, field, value))...)
	if out == "" {
		return ""
	}
	var answer struct{ HookSpecificOutput map[string]string }
	must(0, json.Unmarshal([]byte(out), &answer))(a.t)
	if got := answer.HookSpecificOutput; got["permissionDecision"] != "deny" || got["hookEventName"] != "PreToolUse" {
		a.t.Fatalf("a hook may only refuse, but said %s", out)
	}
	return answer.HookSpecificOutput["permissionDecisionReason"]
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
	j := a.start(fmt.Sprintf(`env -i PATH="$PATH" NATS_URL="$NATS_URL" muster mcp --timeout 1m %s <'%s' >'%s'`, flags, in, out), "")
	transport := &mcp.IOTransport{Writer: must(os.OpenFile(in, os.O_WRONLY, 0))(a.t), Reader: must(os.Open(out))(a.t)}
	session := must(mcp.NewClient(&mcp.Implementation{Name: "stand-in"}, nil).Connect(context.Background(), transport, nil))(a.t)
	a.t.Cleanup(func() { _ = session.Close(); j.number("code") })
	return tools{session, j}
}

func (s tools) try(name, arguments string) (text string, failed bool) {
	s.t.Helper()
	result := must(s.CallTool(s.t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)}))(s.t)
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

func (s tools) call(name, arguments string, parts ...string) string {
	s.t.Helper()
	text, failed := s.try(name, arguments)
	if failed {
		s.t.Fatalf("%s %s: %s", name, arguments, text)
	}
	contains(s.t, text, parts...)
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
