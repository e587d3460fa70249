//go:build linux || darwin

package fleet

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/wire"
)

var goBlock = regexp.MustCompile("(?s)```go\n(.*?)```")

func TestGoProgramOutsideTheCloneDeploysAndWorksAsTheGuideSays(t *testing.T) {
	rig.Long(t, "it builds a module of its own")
	t.Parallel()
	home := "HOME=" + os.Getenv("HOME") // Go keeps its caches there.
	g := rig.NewShell(t).With(home, "clone="+binary.Root()).Guide("docs/programs.md#Go")
	f := g.Up()
	source := rig.ReadFile(t, "testdata/program/main.go.txt")
	for _, block := range goBlock.FindAllStringSubmatch(rig.ReadFile(t, "../../docs/programs.md"), -1) {
		source += "\n" + block[1]
	}
	rig.WriteFile(t, filepath.Join(g.Dir, "main.go"), source)
	g.Run("go mod init shop\n")
	g.Paste("go mod tidy")

	g.Shell.OK("work", "add", "Release 2.14", "--key", "release", "--queue", "releases")
	g.Shell.Program("go").Within(5 * rig.Patience).OK("build")
	program := g.Shell.Program(filepath.Join(g.Dir, "shop")).Start()
	program.Await("deployed under fence")
	g.Shell.OK("work", "await", "release")
	effects := f.Show("release").Effects
	rig.Same(t, "effects", len(effects), 1)
	rig.Same(t, "the receipt", effects[0].Receipt, "published")
	rig.Same(t, "how the deployer ended", f.SessionsOf("deployer")[0].Reason, wire.ReasonSignedOut)
}

func TestNATSCommandIsAnAgentAsTheGuideSays(t *testing.T) {
	rig.Long(t, "it needs jq and the nats CLI")
	rig.Program(t, "jq")
	nats := rig.Program(t, "nats")
	t.Parallel()
	g := rig.NewShell(t).With("PATH="+filepath.Dir(nats)+":"+binary.OnPath()[len("PATH="):], "XDG_CONFIG_HOME=").
		Guide("docs/programs.md#NATS")
	f := g.Up()

	g.Paste("session.open")
	rig.Same(t, "the record", g.Shell.OK("record", "get", "deploy/prod"), "\"v42\"\n")
	rig.Same(t, "how the session ended", f.SessionsOf("alice")[0].Reason, wire.ReasonSignedOut)
}
