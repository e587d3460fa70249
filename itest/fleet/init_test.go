//go:build linux || darwin

package fleet

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/muster/muster/itest/rig"
)

func TestInitWritesAFileThatAppliesAsItIsAndNeverOverwritesOne(t *testing.T) {
	t.Parallel()
	f, dir := rig.Start(t), filepath.Join(t.TempDir(), "My Shop")
	rig.Check(t, os.Mkdir(dir, 0o700))
	shell := f.Shell().Dir(dir)

	shell.Prints(0, "muster up -f muster.toml", "init")
	rig.Says(t, rig.ReadFile(t, filepath.Join(dir, "muster.toml")), `name = "my-shop"`)
	rig.Says(t, shell.OK("apply", "--file", "muster.toml"), "schedule hello", "expectation worker")

	mine := rig.WriteFile(t, filepath.Join(dir, "mine.toml"), "# Mine.\n")
	shell.Fails(1, "mine.toml already exists", "init", "mine.toml")
	rig.Same(t, "the file", rig.ReadFile(t, mine), "# Mine.\n")
}
