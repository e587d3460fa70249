package preset

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Name is a preset's, and also that of its program.
type Name string

// The presets.
const (
	Claude Name = "claude"
	Codex  Name = "codex"
)

// Parse reads a preset's name.
func Parse(text string) (Name, error) {
	if name := Name(text); name == Claude || name == Codex {
		return name, nil
	}
	return "", fmt.Errorf("it must be %s or %s", Claude, Codex)
}

// Command returns a user's words with a program first. That is the preset's own, unless they begin with another.
func (n Name) Command(words []string) ([]string, error) {
	isFlag := func(word string) bool { return strings.HasPrefix(word, "-") }
	switch {
	case len(words) == 0 || isFlag(words[0]):
		return slices.Concat([]string{string(n)}, words), nil
	case len(words) > 1 && !isFlag(words[1]):
		return nil, fmt.Errorf("a preset takes only its program's path and flags, not %q; the item is the prompt",
			words[1])
	}
	return words, nil
}

// Args returns what to run, for a result of [Name.Command]. The user's flags come last, and so override the
// preset's. Muster is the path of that program.
func (n Name) Args(command []string, muster string) []string {
	if n == Codex {
		return slices.Concat(command[:1], codexArgs(muster), codexSettings(command[1:]))
	}
	return slices.Concat(command[:1], claudeArgs(muster), command[1:])
}

// Variables returns those to add to the program's environment, as NAME=VALUE.
func (n Name) Variables() []string {
	if n == Codex {
		return nil
	}
	// After its answer, Claude Code would wait for what it has left running or scheduled, which may never end.
	return []string{"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1", "CLAUDE_CODE_DISABLE_CRON=1"}
}

// Suggest returns the preset that would do better than a plain command, if there is one.
func Suggest(command []string) Name {
	has := func(short, long string) bool {
		return slices.Contains(command[1:], short) || slices.Contains(command[1:], long)
	}
	switch name := Name(filepath.Base(command[0])); {
	case name == Claude && has("-p", "--print"), name == Codex && has("e", "exec"):
		return name
	}
	return ""
}
