//go:build linux || darwin

package fleet

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestNewcomerGetsATeamRunningAsTheGuideSays(t *testing.T) {
	rig.Long(t, "it runs a host, and needs jq")
	rig.Program(t, "jq")
	t.Parallel()
	g := rig.NewShell(t).Guide("docs/team.md")
	shop := filepath.Join(g.Dir, "shop")

	g.Paste("muster init")
	g.Paste("[agent.builder]")
	up, f := g.PasteUp("shop")
	rig.Until(t, "four replicas are live", func() bool {
		return len(rig.Must(f.View(rig.Context(t)))(t).Sessions()) == 4
	})
	rig.Says(t, g.Paste("muster ls"), "builder", "worker")
	rig.AwaitHTTP(t, "http://"+g.HTTP+"/", http.StatusOK)

	g.Paste("plan.csv")
	rig.Until(t, "the plan is at its gate", func() bool {
		return f.Show("test").Item.State == wire.ItemDone && f.Show("lint").Item.State == wire.ItemDone
	})
	g.Paste("work tree")
	g.Paste("work output")
	rig.Says(t, g.Run(g.Take("muster why")), "Ship it", "muster work approve")
	rig.Same(t, "what is shipped before the approval", rig.Peek(filepath.Join(shop, "shipped.txt")), "")
	rig.Says(t, g.Paste("work approve"), "version 1")
	rig.Same(t, "the goal", f.Show("release").Item.State, wire.ItemDone)

	up.Signal(os.Interrupt)
	up.Exits(0)
	g.Paste("rm -r data")
	rig.Is(t, rig.ErrorOf(os.Stat(filepath.Join(shop, "data"))), fs.ErrNotExist)
}
