//go:build unix

package gateway

import (
	"testing"

	"github.com/muster/muster/itest/rig"
)

func TestTheGuidesCommandsDoWhatItSays(t *testing.T) {
	rig.Long(t, "it needs curl and jq")
	rig.Program(t, "curl")
	rig.Program(t, "jq")
	t.Parallel()
	g := rig.NewShell(t).Guide("docs/programs.md#HTTP")
	g.Up()

	rig.Says(t, g.Paste("work/add"), `"key":"deploy-2.14"`, "\ndone\n")
	rig.Says(t, g.Paste("creds issue"), `{"queues":`, "agent ci, over HTTP", "revoked")
	events := g.Run(g.Take("events") + "wait $! || test $? = 28\n") // That is curl's code for --max-time.
	rig.HasLine(t, events, "data: {", `"type":"work.added"`, "Deploy 2.15")
}
