package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/coding/codex"
	"github.com/muster/muster/services/muster/internal/coding/news"
	"github.com/muster/muster/services/muster/internal/coding/socket"
	"github.com/muster/muster/services/muster/internal/worktree"
)

// event has the fields that matter here. Claude Code and Codex give them the same names.
type event struct {
	Name         string              `json:"hook_event_name"`
	Dir          string              `json:"cwd"`
	Conversation socket.Conversation `json:"session_id"`
	Transcript   string              `json:"transcript_path"`
	// Turn is only Codex's.
	Turn   codex.TurnID `json:"turn_id"`
	Prompt string       `json:"prompt"`
	// Subagent is set on whatever happens inside one.
	Subagent     string `json:"agent_id"`
	SubagentType string `json:"agent_type"`
	Source       string `json:"source"`
	Reason       string `json:"reason"`
	Notification string `json:"notification_type"`
	Tool         string `json:"tool_name"`
	// Input has a shape of its own for each tool.
	Input json.RawMessage `json:"tool_input"`
	// Background is nil unless the agent says what is still running.
	Background []json.RawMessage `json:"background_tasks"`
}

func readEvent(in io.Reader) (e event, err error) {
	if err = json.NewDecoder(in).Decode(&e); err == nil && e.Name == "" {
		err = errors.New("it has no hook_event_name")
	}
	if err != nil {
		return e, fmt.Errorf("standard input is not a hook event of Claude Code or Codex: %w", err)
	}
	return e, nil
}

// known reports whether it is Claude Code's or Codex's, and not that of another program with hooks of their form.
func (e event) known() bool { return e.Transcript != "" || e.Turn != "" }

// request says what the event means for the session. Notes never quote a prompt or a command, since
// the whole fleet sees them.
func (e event) request(mode Mode) socket.Request {
	r := socket.Request{Conversation: e.Conversation, Turn: e.Turn, Known: e.known(), Subagent: e.Subagent}
	switch e.Name {
	case "SessionStart":
		if e.Source != "compact" { // That comes in the middle of a turn.
			r.Step, r.Status = socket.Opened, wire.StatusIdle
		}
	case "UserPromptSubmit":
		r.Step, r.Status, r.Mail = socket.Prompted, wire.StatusWorking, true
		if news.SummaryOf(e.Prompt) != "" {
			r.Step, r.Mail = socket.Woken, false
		}
	case "PreToolUse":
		r.Step, r.Status, r.Command, r.ForTurn = socket.Acted, wire.StatusWorking, e.Tool == "Bash", mode == Worktree
		r.Edits = e.edits(mode)
	case "PostToolUse":
		r.Step, r.Status = socket.Acted, wire.StatusWorking
		if mode == Worktree {
			r.Changed = e.changes()
		}
	case "PostToolUseFailure":
		r.Step, r.Status = socket.Acted, wire.StatusWorking
	case "PermissionRequest":
		r.Step, r.Status, r.Note = socket.Acted, wire.StatusBlocked, "needs permission for "+e.Tool
	case "Notification":
		switch e.Notification {
		case "permission_prompt", "elicitation_dialog":
			r.Status, r.Note = wire.StatusBlocked, "needs an answer"
		case "idle_prompt":
			r.Step, r.Status = socket.Broken, wire.StatusIdle
		}
	case "Stop", "StopFailure", "Interrupt":
		r.Step, r.Status, r.Alone = socket.Broken, wire.StatusIdle, e.Background != nil && len(e.Background) == 0
		if e.Name == "Stop" {
			r.Step = socket.Completed
		}
	case "SessionEnd":
		r.Step, r.Status, r.Alone = socket.Closed, wire.StatusDone, true
		if e.Reason == "clear" || e.Reason == "resume" {
			r.Status = wire.StatusIdle
		}
	case "SubagentStart":
		r.Started, r.Title = e.Subagent, e.SubagentType
	case "SubagentStop":
		r.Stopped = e.Subagent
	}
	// A subagent's parent may be idle meanwhile, and its messages are its own. But both ask the same person.
	if e.Subagent != "" {
		r.Step, r.Turn, r.Mail, r.Alone = "", "", false, false
		if r.Status != wire.StatusBlocked {
			r.Status, r.Unblocked = "", r.Status == wire.StatusWorking
		}
	}
	return r
}

// edits returns what is to be leased for the files that a tool is about to change.
func (e event) edits(mode Mode) (files []wire.Resource) {
	name := worktree.Resource
	if mode == Worktree {
		name = worktree.Copy
	}
	for _, path := range e.paths() {
		files = append(files, name(e.Dir, path))
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// changes returns the files that a tool changes.
func (e event) changes() (changes []socket.Change) {
	for _, path := range e.paths() {
		changes = append(changes, socket.Change{
			File: worktree.Resource(e.Dir, path), Copy: worktree.Copy(e.Dir, path), Path: worktree.Locate(e.Dir, path),
		})
	}
	return changes
}

// paths returns those that a tool writes, as it names them.
func (e event) paths() []string {
	var input struct {
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
		Patch    string `json:"command"`
	}
	_ = json.Unmarshal(e.Input, &input) // A tool refuses input of the wrong shape by itself.
	var paths []string
	switch e.Tool {
	case "Edit", "Write", "MultiEdit", "NotebookEdit":
		paths = []string{cmp.Or(input.File, input.Notebook)}
	case "apply_patch":
		paths = patched(input.Patch)
	}
	own := worktree.Resource(e.Dir, claudeDir()) // Plans and memories, which an agent's sessions share by design.
	return slices.DeleteFunc(paths, func(path string) bool {
		return path == "" || own.Covers(worktree.Resource(e.Dir, path))
	})
}

func claudeDir() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
}

// patched returns every path that a patch of Codex's adds, deletes, changes or moves to.
func patched(patch string) (paths []string) {
	updating := false
	for line := range strings.Lines(patch) {
		if !updating { // Inside an update, an indented header is a line of the file.
			line = strings.TrimSpace(line)
		}
		for _, header := range []string{"*** Add File: ", "*** Delete File: ", "*** Update File: ", "*** Move to: "} {
			if path, ok := strings.CutPrefix(line, header); ok {
				paths = append(paths, strings.TrimSpace(path))
				updating = header == "*** Update File: " || header == "*** Move to: "
			}
		}
	}
	return paths
}
