package viewer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyACodexThatWouldUseTheDaemonGetsAServer(t *testing.T) {
	codex := filepath.Join(t.TempDir(), "codex")
	if err := os.WriteFile(codex, nil, 0o700); err != nil {
		t.Fatal(err)
	}
	const viewed = Name + " --reopen -- codex "
	for given, want := range map[string]string{
		"": viewed, "resume --last": viewed + "resume --last", "-m review fix review": viewed + "-m review fix review",
		"-- exec": viewed + "-- exec", "--model=m exec x": "--model=m exec x", "-m m e x": "-m m e x", "-V": "-V",
		"--remote=unix://s": "--remote=unix://s", "--add-dir /a": "--no-daemon --add-dir /a",
	} {
		got := Command(append([]string{codex}, strings.Fields(given)...), true)[1:]
		if line := strings.ReplaceAll(strings.Join(got, " "), codex, "codex"); line != strings.TrimSpace(want) {
			t.Errorf("codex %s gave %q", given, line)
		}
	}
}

func TestFlagsGoToTheServerAndToALaterViewerButThePromptDoesNot(t *testing.T) {
	got := parse(strings.Fields("-c a=1 -cb=2 --enable=x -m m --search -i a.png resume --last fix -- -c"))
	if server := strings.Join(got.configuration, " "); server != "-c a=1 -cb=2 --enable=x" {
		t.Errorf("the server gets %q", server)
	}
	if later := strings.Join(got.lasting, " "); later != "-c a=1 -cb=2 --enable=x -m m --search" {
		t.Errorf("a later viewer gets %q", later)
	}
}
