//go:build linux || darwin

package cli_test

import (
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
)

func TestTimeInTheMeshsTextIsUTCInJSONAndLocalOnTheScreen(t *testing.T) {
	f := startFleet(t)
	item := f.addItem("Later", "--delay", "1d")
	id, east := string(item.ID), f.With("TZ=Etc/GMT-9")
	rig.Says(t, east.OK("work", "show", id, "--json"), "until "+item.NotBefore.UTC().Format(time.RFC3339))
	rig.Says(t, east.OK("work", "show", id), "until "+item.NotBefore.UTC().Add(9*time.Hour).Format(time.DateTime))
}

func TestCronLineIsPreviewedInItsOwnZoneToo(t *testing.T) {
	preview := startFleet(t).With("TZ=Asia/Tokyo").OK("schedule", "set", "weekly", "--title", "Report",
		"--cron", "0 23 * * 1", "--zone", "Asia/Kolkata")
	rig.HasLine(t, preview, " 02:30:00  (Monday ", " 23:00:00 in Asia/Kolkata)")
}
