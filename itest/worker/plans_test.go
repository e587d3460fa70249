//go:build linux || darwin

package worker

import (
	"fmt"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestASpreadsheetGivesTheItemsOfTheCleanPlanOrNone(t *testing.T) {
	f := start(t, longGrace)
	sheet := func(key, after, priority string) string {
		return "\ufeffRelease plan;;;;;\r\n;;;;;\r\nTitle;Key;Body;After;Priority;Gate\r\n" +
			"Build;" + key + ";\"Compile;\r\nlink\";;2.0;FALSE\r\n;;;;;\r\n" +
			"Deploy;;;" + after + ";" + priority + ";TRUE\r\n"
	}
	f.write("plan", sheet("007", "007", "1,5"))
	f.fails(64, "muster work add --file plan", "plan, line 7", `"priority"`, `"1,5"`, "nothing was added")
	f.write("plan", sheet("007", "7", ""))
	f.fails(1, "muster work add --file plan", "plan, line 7", `"7"`, "nothing was added")
	rig.Same(t, "items", len(f.list("")), 0)

	for queue, plan := range map[string]string{
		"sheet": sheet("sheet", "sheet", ""),
		"clean": `{"title":"Build","key":"clean","body":"Compile;\nlink","priority":2}` + "\n" +
			`{"title":"Deploy","after":["clean"],"gate":true}`,
	} {
		f.write("plan", plan)
		f.ok("muster work add --file - --priority 9 --queue " + queue + " < plan")
		items := f.list("--queue " + queue)
		rig.Same(t, "items in "+queue, len(items), 2)
		build, deploy := f.Show(wire.ItemRef(items[0].ID)).Item, items[1] // A list leaves out bodies.
		rig.Same(t, queue,
			fmt.Sprintln(build.Title, build.Key, build.Body, build.Priority, len(build.Gates),
				deploy.Title, deploy.After, deploy.Priority, len(deploy.Gates)),
			fmt.Sprintf("Build %s Compile;\nlink 2 0 Deploy [%s] 9 1\n", queue, build.ID))
	}
}
