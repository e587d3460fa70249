//go:build unix

package deploy

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/wire"
)

func TestAnotherModuleCanUseTheSDKAndMustertest(t *testing.T) {
	rig.Long(t, "it compiles and links another module")
	t.Parallel()
	const module = "github.com/muster/muster"
	dir := t.TempDir()
	clone, err := filepath.Abs(root)
	rig.Check(t, err)
	rig.Check(t, os.CopyFS(dir, os.DirFS("testdata/user")))
	rig.Check(t, os.WriteFile(filepath.Join(dir, "go.sum"), []byte(read(t, "go.sum")), 0o600))
	goCommand := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOFLAGS=-mod=mod", "GOWORK=off")
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("go %q: %v\n%s", args, err, out)
		}
		return string(out)
	}
	goCommand("mod", "init", "example.com/user")
	goCommand("mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+clone)

	if out := goCommand("test", "-v", "-vet=off", "-ldflags=-w", "."); !strings.Contains(out,
		"--- PASS: TestOnlyOneDeploys") {
		t.Errorf("its test did not run:\n%s", out)
	}
	linked := strings.Fields(goCommand("list", "-deps", "."))
	if !slices.Contains(linked, module+"/pkg/muster") {
		t.Fatalf("it links only %q", linked)
	}
	for _, path := range linked {
		if strings.Contains(path, "nats-server") || strings.Contains(path, "prometheus") ||
			strings.HasPrefix(path, module+"/services") {
			t.Errorf("the SDK links %s", path)
		}
	}
}

func TestVersionSaysWhatWasBuilt(t *testing.T) {
	t.Parallel()
	var built struct {
		Version, Go, Platform string
		Server                string `json:"nats_server"`
	}
	rig.Check(t, json.Unmarshal([]byte(rig.NewShell(t).OK("version", "--json")), &built))
	if built.Version == "" || built.Go != runtime.Version() || built.Platform != runtime.GOOS+"/"+runtime.GOARCH ||
		built.Server != matches(t, `nats-server/v2 (\S+)`, read(t, "go.mod"))[0] {
		t.Errorf("it says %+v", built)
	}
	if line := rig.NewShell(t).OK("version"); !strings.HasPrefix(line, "muster "+built.Version+" ") ||
		line != rig.NewShell(t).OK("--version") {
		t.Errorf("version says %q, and --version %q", line, rig.NewShell(t).OK("--version"))
	}
}

func TestBashCompletesCommandsAgentsAndChoices(t *testing.T) {
	t.Parallel()
	m := mustertest.Start(t)
	client := m.Client(t)
	open(t, client, "alice")
	_, err := client.Freeze(rig.Context(t), wire.FreezeRequest{Agent: "albert"})
	rig.Check(t, err)
	// The function is all that cobra's script takes from the package bash-completion.
	const script = `
		_get_comp_words_by_ref() { words=("${COMP_WORDS[@]}") cword=$COMP_CWORD
			cur=${COMP_WORDS[COMP_CWORD]} prev=${COMP_WORDS[COMP_CWORD-1]}; }
		eval "$("$1" completion bash --no-descriptions)"
		COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
		__start_muster 2>/dev/null
		echo "${COMPREPLY[@]}"`
	for typed, want := range map[string]string{
		"doc": "doctor", "serve leases sw": "sweeper", "up --log-format j": "json", "beat --status w": "working",
		"work ls --state r": "ready running", "history al": "albert alice", "ls --agent ali": "alice",
		"history alice al": "",
	} {
		cmd := exec.CommandContext(rig.Context(t), "bash",
			append([]string{"-c", script, "bash", binary.Path()}, strings.Fields(typed)...)...)
		cmd.Env = append(os.Environ(), "NATS_URL="+m.URL())
		if out, err := cmd.Output(); err != nil || strings.TrimSpace(string(out)) != want {
			t.Errorf("%q is completed with %q (%v), want %q", typed, out, err, want)
		}
	}
}
