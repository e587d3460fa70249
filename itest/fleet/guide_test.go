//go:build linux || darwin

package fleet

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
)

func TestCronAndFlockAreReplacedAsTheGuideSays(t *testing.T) {
	rig.Long(t, "it waits for an absence")
	t.Parallel()
	dir := t.TempDir()
	term := rig.NewShell(t).Dir(dir).With(binary.OnPath(), "XDG_STATE_HOME="+t.TempDir()).Terminal()
	guide := rig.ReadFile(t, "../../docs/cron.md")
	blocks := rig.ShellBlocks(strings.ReplaceAll(guide, "127.0.0.1:4222", rig.FreeAddr(t)))
	rig.Same(t, "blocks", len(blocks), 5)

	rig.HasLine(t, term.Paste(blocks[0]), "backup", "30 2 * * * Europe/Berlin", "to backups")
	tried := term.Paste(blocks[1])
	rig.Says(t, tried, "backed up at")
	rig.HasLine(t, tried, "backup", "1 live and a success every 1d", "s ago", "ok for 1d")
	rig.Says(t, term.Paste(blocks[2]), "migrating", "reading", "training on GPU 0")
	rig.HasLine(t, term.Paste(blocks[3]), "agent_absent", "rotate", "cleared")
	term.Paste(blocks[4])
	rig.Same(t, "backups", strings.Count(rig.ReadFile(t, filepath.Join(dir, "backups.log")), "\n"), 1)
}
