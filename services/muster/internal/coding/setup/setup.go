// Package setup writes the configuration that joins Claude Code or Codex to a fleet.
package setup

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire/shell"
	"github.com/muster/muster/services/muster/internal/coding/hook"
	"github.com/muster/muster/services/muster/internal/worktree"
)

// Options says how the agent is to start Muster, and where that is recorded.
type Options struct {
	// Program is the muster binary, and Flags go to both of its commands.
	Program string
	Flags   []string
	// Agent, if any, is the name for the MCP server's session.
	Agent string
	// Mode is that of the hooks' leases.
	Mode hook.Mode
	// Project is the directory whose files are meant. Without it, they are the user's.
	Project string
	Home    string
}

// File is one of an agent's files, and what Muster needs in it.
type File struct {
	Path string
	// merge returns the content with Muster's part. Both have LF line ends and no byte order mark.
	merge func(old []byte) ([]byte, error)
	mode  os.FileMode // For a new one.
	// events are those that it is to have hooks for. The file of the MCP server has none.
	events []string
}

// Snippet returns Muster's part alone.
func (f File) Snippet() ([]byte, error) { return f.merge(nil) }

// group is an entry in an event's list of hooks.
type group struct {
	Matcher string    `json:"matcher,omitzero"`
	Hooks   []handler `json:"hooks"`
}

type handler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	// Timeout is in seconds.
	Timeout int  `json:"timeout"`
	Rewake  bool `json:"asyncRewake,omitzero"`
	// Preface and Summary replace the words of an error, with which Claude Code would tell its model and its user.
	Preface string `json:"rewakeMessage,omitzero"`
	Summary string `json:"rewakeSummary,omitzero"`
}

type eventHooks struct {
	event string
	group group
}

// week is how long an idle Claude Code can be woken, since it ends a hook at its timeout.
const week = 7 * 24 * 60 * 60

// Claude returns Claude Code's files.
func Claude(o Options) []File {
	hooks := o.hooks("Edit|Write|MultiEdit|NotebookEdit|Bash", "Notification", "StopFailure")
	for i, h := range hooks {
		// The one at a prompt serves if Esc ends that turn, for which no hook runs.
		if slices.Contains([]string{"SessionStart", "UserPromptSubmit", "Stop", "StopFailure"}, h.event) {
			hooks[i].group.Hooks = append(hooks[i].group.Hooks, handler{
				Type: "command", Command: o.command("hook", "--wait"), Timeout: week, Rewake: true,
				Preface: "From Muster:", Summary: "Woken by Muster",
			})
		}
	}
	dir := os.Getenv("CLAUDE_CONFIG_DIR")
	settings, servers := cmp.Or(dir, filepath.Join(o.Home, ".claude")),
		filepath.Join(cmp.Or(dir, o.Home), ".claude.json")
	if o.Project != "" {
		settings, servers = filepath.Join(o.Project, ".claude"), filepath.Join(o.Project, ".mcp.json")
	}
	return []File{
		{
			filepath.Join(settings, "settings.json"),
			func(old []byte) ([]byte, error) {
				merged, err := mergeHooks(old, hooks, o.Program)
				if err != nil {
					return nil, err
				}
				return allowReading(merged)
			}, o.mode(), eventsOf(hooks),
		},
		{
			servers, func(old []byte) ([]byte, error) { return mergeServer(old, o.Program, o.serverArgs()) },
			o.mode(), nil,
		},
	}
}

// Codex returns Codex's files.
func Codex(o Options) []File {
	dir := cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(o.Home, ".codex"))
	hooksDir := dir
	if o.Project != "" { // Codex reads a linked worktree's hooks from the main checkout.
		dir, hooksDir = filepath.Join(o.Project, ".codex"), filepath.Join(worktree.Main(o.Project), ".codex")
	}
	hooks := o.hooks("apply_patch|Bash", "Interrupt")
	return []File{
		{
			filepath.Join(hooksDir, "hooks.json"),
			func(old []byte) ([]byte, error) { return mergeHooks(old, hooks, o.Program) }, o.mode(),
			eventsOf(hooks),
		},
		{
			filepath.Join(dir, "config.toml"),
			func(old []byte) ([]byte, error) { return mergeTOML(old, o.Program, o.serverArgs()) }, o.mode(), nil,
		},
	}
}

// hooks returns those for the events that both agents have, and for more.
func (o Options) hooks(tools string, more ...string) (all []eventHooks) {
	events := []string{
		"SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "SubagentStart",
		"SubagentStop", "Stop", "SessionEnd",
	}
	words := []string{"hook"}
	if o.Mode == hook.Worktree {
		words = append(words, "--leases", string(o.Mode))
	}
	for _, event := range append(events, more...) {
		// Codex allows SessionEnd no longer.
		g := group{Hooks: []handler{{Type: "command", Command: o.command(words...), Timeout: 3}}}
		if event == "PreToolUse" {
			g.Matcher = tools
		}
		all = append(all, eventHooks{event, g})
	}
	return all
}

func eventsOf(hooks []eventHooks) (events []string) {
	for _, h := range hooks {
		for _, one := range h.group.Hooks {
			events = append(events, hookName(h.event, one.Command))
		}
	}
	return events
}

func hookName(event, line string) string {
	if strings.Contains(line, " hook --wait") {
		return "waking after " + event
	}
	return event
}

func (o Options) command(words ...string) string {
	return shell.Line(slices.Concat([]string{o.Program}, words, o.Flags)...)
}

func (o Options) serverArgs() []string {
	args := append([]string{"mcp"}, o.Flags...)
	if o.Agent != "" {
		args = append(args, "--agent", o.Agent)
	}
	return args
}

func (o Options) mode() os.FileMode {
	if o.Project != "" {
		return 0o644
	}
	return 0o600
}
