package setup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/services/muster/internal/coding/hook"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

func put(t *testing.T, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(content), 0o640))
}

func inOrder(t *testing.T, content string, parts ...string) {
	t.Helper()
	for rest := content; len(parts) > 0; parts = parts[1:] {
		var found bool
		_, rest, found = strings.Cut(rest, parts[0])
		if !found {
			t.Fatalf("%q is missing or out of order in:\n%s", parts[0], content)
		}
	}
}

func write(t *testing.T, files []File, want ...bool) {
	t.Helper()
	changed, err := Write(files)
	check(t, err)
	if changed[0] != want[0] || changed[1] != want[1] {
		t.Fatalf("it changed %v, not %v", changed, want)
	}
}

func TestClaudesFilesKeepWhatTheyHad(t *testing.T) {
	t.Parallel()
	o := Options{Program: "/my tools/it's/muster", Project: t.TempDir()}
	files, target := Claude(o), filepath.Join(t.TempDir(), "settings.json")
	put(t, target,
		"\ufeff{\r\n\t\"z\": 12345678901234567890.10, \"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": "+
			"\"a && b \\u00e9\\ud83d\"},"+
			"{\"command\": \"/old/muster hook\"}, {\"command\": \"muster hook; say done\"}]}]},\r\n\t\"a\": []}")
	put(t, files[1].Path, `{"mcpServers": {"other": {}, "muster": {"env": {"K": "v"}}}}`)
	check(t, os.Mkdir(filepath.Dir(files[0].Path), 0o700))
	check(t, os.Symlink(target, files[0].Path))
	before, err := os.Stat(target)
	check(t, err)

	write(t, files, true, true)
	write(t, files, false, false)
	inOrder(t, read(t, target), "\ufeff{\r\n\t\"z\": 12345678901234567890.10,\r\n", `a && b \u00e9\ud83d`,
		"muster hook; say done",
		`'/my tools/it'\\''s/muster' hook --wait`, `"asyncRewake": true`, `"a": []`)
	inOrder(t, read(t, files[1].Path), `"other": {}`, `"K": "v"`, `"command": "/my tools/it's/muster"`, `"mcp"`)
	if after, err := os.Stat(files[0].Path); err != nil || after.Mode() != before.Mode() {
		t.Errorf("its mode is %v (%v)", after, err)
	}

	o.Program, o.Flags = "/new/muster", []string{"--fleet", "f"}
	write(t, Claude(o), true, true)
	if got := read(t, target); strings.Contains(got, "my tools") || strings.Contains(got, "/old/") ||
		strings.Count(got, "/new/muster hook --fleet f") != 11 {
		t.Errorf("a moved binary left:\n%s", got)
	}
}

func TestCodexsConfigurationKeepsEveryOtherByte(t *testing.T) {
	t.Parallel()
	const mine = "# mine\nmodel = 'x' # why\ntext = " +
		"'''\n[mcp_servers.muster]\n'''\n\n[mcp_servers.other]\ncommand = \"o\""
	o := Options{Program: `/a "b"/muster`, Project: t.TempDir()}
	files := Codex(o)
	put(t, files[1].Path, mine)
	write(t, files, true, true)
	write(t, files, false, false)
	inOrder(t, read(t, files[1].Path),
		mine+"\n\n[mcp_servers.muster]\ncommand = \"/a \\\"b\\\"/muster\"\nargs = [\"mcp\"]\nenv_vars = [\"NATS_URL\"")

	put(t, files[1].Path,
		"[mcp_servers.\"muster\"] # ours\r\nargs = [\r\n 'old',\r\n] # kept\r\nenv_vars = ['MINE']\r\nenabled = "+
			"true\r\n[z]\r\nargs = 1\r\n")
	write(t, files, false, true)
	inOrder(t, read(t, files[1].Path), "# ours\r\ncommand = ",
		"args = [\"mcp\"] # kept\r\nenv_vars = [\"MINE\", \"NATS_URL\"", "]\r\nenabled = true\r\n[z]\r\nargs = 1\r\n")
}

func TestAFileThatCannotBeReadLeavesAllUntouched(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file           int
		content, cause string
	}{
		{0, "{\n// mine\n}", "line 2"}, {0, "{\"a\": 1,\n\"a\": 2}", "line 2"}, {0, "[]", "not a JSON object"},
		{0, "{} {}", "line 1"},
		{0, `{"hooks": {"Stop": {}}}`, "hooks.Stop"}, {0, "\xff\xfe{\x00}\x00", "UTF-8"},
		{1, "a = 1\nb = \n", "line 2"}, {1, "mcp_servers = {}\n", "inline table"},
	} {
		files := Codex(Options{Program: "muster", Project: t.TempDir()})
		put(t, files[c.file].Path, c.content)
		if _, err := Write(files); err == nil || !strings.Contains(err.Error(), c.cause) ||
			!strings.Contains(err.Error(), files[c.file].Path) {
			t.Errorf("%q gave %v", c.content, err)
		}
		if left, _ := os.ReadDir(filepath.Dir(files[0].Path)); len(left) != 1 ||
			read(t, files[c.file].Path) != c.content {
			t.Errorf("%q left %v", c.content, left)
		}
	}
}

func TestOnlyReadingIsAllowedAndTheModeReachesEachHook(t *testing.T) {
	t.Parallel()
	files := Claude(Options{Program: "muster", Project: t.TempDir(), Mode: hook.Worktree})
	put(t, files[0].Path, `{"permissions": {"allow": ["Bash(ls)", "mcp__muster__roster"], "deny": ["Read"]}}`)
	write(t, files, true, true)
	write(t, files, false, false)
	got := read(t, files[0].Path)
	inOrder(t, got, `"Bash(ls)"`, `"mcp__muster__roster"`, `"mcp__muster__work_read"`, `"deny"`)
	if strings.Count(got, "__roster") != 1 || strings.Contains(got, `__work"`) || strings.Contains(got, `hook"`) {
		t.Errorf("it wrote:\n%s", got)
	}
}

func TestCodexsHooksGoToTheMainCheckout(t *testing.T) {
	t.Parallel()
	main, linked := t.TempDir(), t.TempDir()
	put(t, main+"/.git/worktrees/fix/commondir", "../..\n")
	put(t, linked+"/.git", "gitdir: "+main+"/.git/worktrees/fix\n")
	write(t, Codex(Options{Program: "muster", Project: linked}), true, true)
	inOrder(t, read(t, main+"/.codex/hooks.json"), `"Interrupt"`)
	inOrder(t, read(t, linked+"/.codex/config.toml"), "[mcp_servers.muster]")
}
