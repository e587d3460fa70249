//go:build linux || darwin

package coding

import (
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
)

func TestAModelReadsTheEndOfWhatItsItemPrinted(t *testing.T) {
	t.Parallel()
	f := rig.Start(t)
	lead := startAgent(t, f.URL, t.TempDir()).mcp("--agent lead")
	lead.call("work", `{"action":"add","title":"Build","key":"build"}`)
	lead.call("output", `{"item":"build"}`, "no attempt")
	a := rig.Must(f.Session("w").Take(f.Ctx, ""))(t)
	_, _ = a.Output().Write([]byte("first\n" + strings.Repeat("busy\n", 10_000) + "\x1b[31mno such file\x05\n"))
	rig.Must(a.GiveUp(f.Ctx, ""))(t)

	lead.call("output", `{"item":"build"}`, "has printed 50025 bytes", `| no such file\x05`)
	lead.call("output", `{"item":"build","offset":0}`, "| first")
	startAgent(t, f.URL, t.TempDir()).mcp("--agent other").refused("output", `{"item":"build"}`, "did not add")
}
