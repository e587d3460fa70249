//go:build linux || darwin

package fleet

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestStuckReleaseIsExplainedAndAlarmsAreSentAsTheGuideSays(t *testing.T) {
	rig.Long(t, "it starts a mesh twice, and needs openssl")
	rig.Program(t, "openssl")
	t.Parallel()
	g := rig.NewShell(t).Guide("docs/watching.md")
	up := g.StartUp(".", "muster up --data data")
	f := g.Join()
	followWhy(t, g, f)

	seen := g.Paste("muster history")
	rig.HasLine(t, seen, "work.added", "Deploy")
	rig.HasLine(t, seen, "session.opened", "migrator")
	rig.HasLine(t, seen, "leases", "live")
	g.Paste("muster freeze")
	rig.Says(t, g.Shell.OK("log", "--agent", "migrator"), "runaway spend")
	g.Shell.OK("run", "--agent", "migrator", "--", "true")

	up.Signal(os.Interrupt)
	up.Exits(0)
	followWebhook(t, g)
}

func followWhy(t *testing.T, g *rig.Guide, f *rig.Fleet) {
	g.Paste("--key migrate --gate")
	rig.Until(t, "the holder waits at the gate, and a worker for the lease", func() bool {
		return strings.Contains(g.Shell.OK("why", "v2.14"), "muster work approve")
	})
	rig.Says(t, g.Run(g.Take("muster why")), "deploy/prod", "migrator", "muster work approve")
	g.Paste("work approve")
	rig.Same(t, "the release", f.Show("v2.14").Item.State, wire.ItemDone)
	g.Run("wait\n") // The holder and the worker end by themselves.
}

func followWebhook(t *testing.T, g *rig.Guide) {
	var signed atomic.Int32
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Header.Get("webhook-signature") != "" {
			signed.Add(1)
		}
	}))
	t.Cleanup(receiver.Close)
	const placeholder = "https://example.com"
	g.StartUp(".", strings.Replace(g.Take("_URL="+placeholder), placeholder, receiver.URL, 1))

	rig.HasLine(t, g.Paste("notify test"), "ops", "accepted")
	rig.Same(t, "signed notifications", signed.Load(), 1)
	g.Paste("muster mute")
	rig.Says(t, g.Shell.OK("log", "--type", "mute"), "moving racks")
}
