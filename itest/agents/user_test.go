//go:build linux

package agents

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
)

// user is a home in which both programs have been through their first run, and talk to one scripted model.
type user struct {
	*model
	home string
	env  []string
}

// newUser returns one who trusts those directories, and has not set Muster up.
func newUser(f *rig.Fleet, t *testing.T, trusted ...string) *user {
	home := rig.Must(os.MkdirTemp("", "home"))(t) // Short, since the path of Codex's socket must be.
	u := &user{model: newModel(t), home: home}
	node := filepath.Dir(rig.Must(exec.LookPath("node"))(t))
	// The two programs come first, so that no others of their names are ever found.
	path := []string{installed + "/node_modules/.bin", filepath.Dir(binary.Path()), node, "/usr/bin", "/bin"}
	u.env = []string{
		"HOME=" + home, "PATH=" + strings.Join(path, ":"), "TERM=screen-256color", "LANG=C.UTF-8", "SHELL=/bin/bash",
		"NATS_URL=" + f.URL, "CODEX_HOME=" + home + "/.codex", "CLAUDE_CONFIG_DIR=" + home + "/.claude",
		"ANTHROPIC_BASE_URL=" + u.url, "ANTHROPIC_AUTH_TOKEN=scripted", "SCRIPTED_KEY=scripted",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1",
		"DISABLE_AUTOUPDATER=1",
	}
	for _, program := range []string{"claude", "codex"} {
		rig.Must(os.Stat(filepath.Join(path[0], program)))(t)
	}
	codex, claude := fmt.Sprintf(codexConfig, u.url), []string{}
	for _, dir := range trusted {
		codex += fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", dir)
		claude = append(claude, fmt.Sprintf(`%q:{"hasTrustDialogAccepted":true}`, dir))
	}
	rig.WriteFile(t, home+"/.codex/config.toml", codex)
	rig.WriteFile(t, home+"/.claude/.claude.json",
		`{"hasCompletedOnboarding":true,"theme":"dark","projects":{`+strings.Join(claude, ",")+`}}`)
	t.Cleanup(u.leave)
	return u
}

const codexConfig = `model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
`

// shell runs a program in dir, with this user's environment and nothing else.
func (u *user) shell(dir string) rig.Shell {
	return rig.NewShell(u.t).Program("env").Args(append([]string{"-i"}, u.env...)...).Dir(dir)
}

// processes returns the command line of each that has this user's home, which only this test has handed out.
func (u *user) processes() map[int]string {
	found := map[int]string{}
	for _, dir := range rig.Must(filepath.Glob("/proc/[0-9]*"))(u.t) {
		env, _ := os.ReadFile(dir + "/environ") // It may have ended.
		if slices.ContainsFunc(bytes.Split(env, []byte{0}), func(v []byte) bool { return string(v) == u.env[0] }) {
			pid := rig.Must(strconv.Atoi(filepath.Base(dir)))(u.t)
			found[pid] = strings.ReplaceAll(rig.Peek(dir+"/cmdline"), "\x00", " ")
		}
	}
	return found
}

// leave ends what the user started, since Codex's daemon outlives its terminals.
func (u *user) leave() {
	rig.Until(u.t, "the user's processes have ended", func() bool {
		left := u.processes()
		for pid := range left {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have ended.
		}
		return len(left) == 0
	})
	rig.Check(u.t, os.RemoveAll(u.home))
}

// repository returns a new one's main checkout, and then a linked worktree for each name.
func repository(t *testing.T, linked ...string) []string {
	trees := []string{filepath.Join(t.TempDir(), "shop")}
	rig.WriteFile(t, trees[0]+"/README.md", "A shop.\n")
	git := rig.NewShell(t).Program("git").Dir(trees[0]).With("GIT_CONFIG_GLOBAL=/dev/null").
		Args("-c", "user.name=test", "-c", "user.email=test@example.com")
	git.OK("init")
	git.OK("add", ".")
	git.OK("commit", "-m", "Begin")
	for _, name := range linked {
		trees = append(trees, trees[0]+"-"+name)
		git.OK("worktree", "add", trees[len(trees)-1])
	}
	return trees
}
