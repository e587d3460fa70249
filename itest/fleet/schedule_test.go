//go:build linux || darwin

package fleet

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

func TestScheduleSetPrintsThreeTimesInItsZoneOrSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	f := rig.Start(t)
	set := f.Shell().Args("schedule", "set", "Leap")
	printed := set.OK("--cron", "30 9 29 FEB *", "--zone", "Asia/Kolkata", "--lease", "gpu", "--slots", "2")
	rig.Same(t, "times", strings.Count(printed, "-02-29 09:30:00 in Asia/Kolkata)\n"), 3)
	item := f.Show(wire.ItemRef(strings.TrimSpace(f.Shell().OK("schedule", "run", "leap")))).Item
	rig.Same(t, "title", item.Title, "leap")
	rig.Same(t, "slots", item.Leases[0].Slots, 2)

	set.Fails(64, "never fire", "--cron", "0 0 30 2 *")
	set.Fails(64, "either cron or every")
	set.Fails(64, "takes no key", "--every", "1h", "--key", "k")
	set.Reading(`{"title":"a"}`+"\n"+`{"title":"b","after":["c"]}`).Fails(1, "line 2", "--every", "1h", "--file", "-")
	rig.HasLine(t, f.Shell().OK("schedule", "ls"), "leap", "Asia/Kolkata", item.ID.Short(), "ready")
}

func TestRestoreSaysThatSchedulesArePausedAndWhatHoldsThem(t *testing.T) {
	t.Parallel()
	f := rig.Start(t)
	for _, name := range []string{"first", "second"} {
		f.Shell().OK("schedule", "set", name, "--cron", "0 0 29 2 *")
	}
	f.Shell().OK("schedule", "run", "second")
	backup, data := filepath.Join(t.TempDir(), "fleet.backup"), t.TempDir()
	f.Shell().OK("backup", backup)
	rig.Says(t, rig.NewShell(t).OK("restore", backup, "--data", data), "Paused schedules: 2", "resume --all")

	restored := rig.Start(t, func(c *mesh.Config) { c.Data = data }).Shell()
	rig.HasLine(t, restored.OK("schedule", "ls"), "second", "paused", "waiting:operator")
	rig.Says(t, restored.OK("schedule", "resume", "--all"), "Schedule first", "Schedule second", "None runs until")
	rig.Same(t, "any is paused", strings.Contains(restored.OK("schedule", "ls"), "paused"), false)
}
