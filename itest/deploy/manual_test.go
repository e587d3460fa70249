//go:build linux

package deploy

import (
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
)

// block returns the first commands under a heading of docs/operations.md that have those words.
// An empty line divides a block of Markdown into several.
func block(t *testing.T, heading, words string) string {
	t.Helper()
	_, section, _ := strings.Cut(read(t, "docs/operations.md"), "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n##")
	for _, fenced := range rig.ShellBlocks(section) {
		for commands := range strings.SplitSeq(fenced, "\n\n") {
			if strings.Contains(commands, words) {
				return commands + "\n"
			}
		}
	}
	t.Fatalf("docs/operations.md has no commands with %q under %q", words, heading)
	return ""
}

// splitAt returns the lines before the first that has those words, and the rest.
func splitAt(t *testing.T, commands, words string) (before, rest string) {
	t.Helper()
	rig.Says(t, commands, words)
	head, _, _ := strings.Cut(commands, words)
	start := strings.LastIndex(head, "\n") + 1
	return commands[:start], commands[start:]
}

// quoted returns text that docs/operations.md must have, between backticks.
func quoted(t *testing.T, text string) string {
	t.Helper()
	if !strings.Contains(read(t, "docs/operations.md"), "`"+text+"`") {
		t.Fatalf("docs/operations.md does not have `%s`", text)
	}
	return text
}
