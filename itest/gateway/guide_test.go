//go:build unix

package gateway

import (
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
)

func TestTheGuidesCommandsDoWhatItSays(t *testing.T) {
	rig.Long(t, "it needs curl and jq")
	rig.Program(t, "curl")
	rig.Program(t, "jq")
	up, a := start(t)
	term := rig.NewShell(t).Dir(t.TempDir()).With(binary.OnPath(), "NATS_URL="+up.URL, "HOME="+t.TempDir()).Terminal()
	guide := strings.ReplaceAll(rig.ReadFile(t, "../../docs/http.md"), "http://127.0.0.1:4280", a.url)
	blocks := rig.ShellBlocks(guide)
	rig.Same(t, "the blocks", len(blocks), 3)

	rig.Says(t, term.Paste(blocks[0]), `"key":"deploy-2.14"`, "\ndone\n")
	rig.Says(t, term.Paste(blocks[1]), `{"queues":`, "agent ci, over HTTP", "revoked")
	events := term.Paste(blocks[2] + "\nwait $! || test $? = 28\n") // That is curl's code for --max-time.
	rig.HasLine(t, events, "data: {", `"type":"work.added"`, "Deploy 2.15")
}
