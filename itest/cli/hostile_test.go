package cli_test

import (
	"strings"
	"testing"
	"unicode"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// hostile clears the screen, sets the title, forges a line and reverses the text.
const hostile = "a\x1b[2J\x1b]0;x\a\r\nforged\t\x7f\u009b\u0085\u2028\u202ez"

func TestAgentsControlCharactersNeverReachTheTerminal(t *testing.T) {
	f := startFleet(t)
	value, err := wire.Marshal(hostile)
	rig.Check(t, err)
	evil, inEvil := f.open(muster.SessionConfig{
		Agent: "evil", Title: hostile, Labels: map[string]string{hostile: hostile},
	})
	_, inOther := f.open(muster.SessionConfig{Agent: "other"})
	fence := strings.TrimSpace(inEvil.OK("lease", "acquire", hostile))
	inEvil.OK("beat", "--status", "working", "--note", hostile)

	// Each command must show the text, or its silence would pass for safety.
	harmless := func(output string) {
		t.Helper()
		raw := func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Bidi_Control) }
		if !strings.Contains(output, "forged") || strings.Contains(output, "\nforged") ||
			strings.ContainsFunc(output, raw) {
			t.Errorf("the text is missing or raw in %q", output)
		}
	}
	bothWays := func(s rig.Shell, code int, args ...string) {
		t.Helper()
		for _, format := range []string{"--json=false", "--json"} {
			p := s.Start(append(args, format)...).Exits(code)
			harmless(p.Stdout + p.Stderr)
		}
	}
	bothWays(inEvil, 0, "claim", "take", hostile)
	bothWays(inEvil, 0, "record", "put", "--fence", fence, hostile, string(value))
	bothWays(inOther, 75, "lease", "acquire", hostile)
	for _, args := range [][]string{
		{"ls"}, {"lease", "ls"}, {"lease", "who", hostile}, {"claim", "ls"}, {"record", "get", hostile},
	} {
		bothWays(f.Shell, 0, args...)
	}
	watch := f.Start("watch")
	rig.Appears(t, watch.Stdout.String, evil.ID().Short())
	harmless(watch.Stdout.String())

	harmless(inEvil.OK("lease", "release", fence))
	f.OK("freeze", "evil", "--by", hostile, "--note", hostile)
	for _, args := range [][]string{{"history", "evil"}, {"status"}, {"log"}} {
		bothWays(f.Shell, 0, args...)
	}
	rig.Same(t, "the title, read back from JSON",
		rig.JSON[wire.History](f.Shell, "history", "evil").Sessions[0].Title, hostile)
}
