//go:build linux || darwin

package coding

import (
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestAModelReadsTheEndOfWhatItsItemPrinted(t *testing.T) {
	t.Parallel()
	f := rig.Start(t)
	lead := startAgent(t, f.URL, t.TempDir()).mcp("--agent lead")
	lead.call("work", `{"action":"add","title":"Build","key":"build"}`)
	lead.call("output", `{"item":"build"}`, "no attempt")
	a := rig.Must(f.Session("w").Take(f.Ctx, ""))(t)
	swelling := strings.Repeat("\x00\x00\x00\x00\n", 10_000) // It grows as it is spelled out.
	_, _ = a.Output().Write([]byte("first\n" + swelling + "\x1b[31mno such file\x05\n"))
	rig.Must(a.GiveUp(f.Ctx, ""))(t)

	lead.call("output", `{"item":"build"}`, "has printed 50025B", `| no such file\x05`)
	lead.call("output", `{"item":"build","offset":0}`, "| first")
	startAgent(t, f.URL, t.TempDir()).mcp("--agent other").refused("output", `{"item":"build"}`, "did not add")
}

func TestACallOfAToolIsProgress(t *testing.T) {
	t.Parallel()
	f := rig.Start(t)
	model := startAgent(t, f.URL, t.TempDir()).mcp("--agent model")
	model.call("work", `{"action":"add","title":"Build","stall_seconds":60}`)
	model.call("work", `{"action":"take"}`, "Build")
	beats := rig.Overhear(t, f.Conn, wire.Beat.Subject(wire.DefaultFleet, "model"))
	rig.Until(t, "a beat tells of progress", func() bool {
		model.call("roster", `{}`)
		return rig.Decode[wire.BeatRequest](t, string(rig.Next(t, beats).Data)).Progress
	})
}
