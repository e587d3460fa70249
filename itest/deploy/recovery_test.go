//go:build linux

package deploy

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
)

func TestBackupIsRestoredAndDamageIsRepairedAsTheManualSays(t *testing.T) {
	rig.Long(t, "it starts a mesh three times")
	t.Parallel()
	up := rig.StartUp(t)
	rig.Ready(t, rig.Connect(t, up.URL))
	shell := rig.NewShell(t).Dir(t.TempDir()).With(binary.OnPath(), "NATS_URL="+up.URL)
	paste := func(heading, words string) string {
		t.Helper()
		return shell.Program("bash").OK("-ec", strings.ReplaceAll(block(t, heading, words), "/var/lib/muster", up.Data))
	}
	stop := func() {
		up.Signal(syscall.SIGTERM)
		up.Exits(0)
	}

	shell.OK("work", "add", "Before", "--key", "before")
	paste("Backups", "muster backup")
	shell.OK("work", "add", "After", "--key", "after")
	stop()
	paste("Restoring", "muster restore")
	up.Start()
	rig.Until(t, "the restored item waits", func() bool {
		return strings.Contains(shell.Run("work", "ls").Stdout, "waiting:operator")
	})
	shell.Exits(1, "work", "show", "after")

	stop()
	ledgers := rig.Must(filepath.Glob(up.Data + "/jetstream/*/streams/MUSTER_default_LEDGER"))(t)
	rig.Same(t, "ledgers", len(ledgers), 1)
	rig.Check(t, os.RemoveAll(ledgers[0]))
	rig.Says(t, paste("Damaged data", "muster repair"), "the ledger is missing")
	up.Start()
	rig.Ready(t, rig.Connect(t, up.URL))
}
