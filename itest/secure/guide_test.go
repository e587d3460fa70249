//go:build unix

package secure

import (
	"testing"

	"github.com/muster/muster/itest/rig"
)

func TestAgentIsConfinedAndRevokedAsTheGuideSays(t *testing.T) {
	rig.Long(t, "it runs a page of commands")
	t.Parallel()
	g := rig.NewShell(t).Guide("docs/security.md")
	g.StartUp(".", g.Take("muster up --auth"))

	rig.Says(t, g.Paste("creds issue"), "hello\n", "refused with 77", "signed_out")
	g.Shell.Exits(77, "ls", "--creds", "alice.creds")
	rig.Says(t, g.Paste("creds permissions"), "muster.default.agent.alice.")
	rig.HasLine(t, g.Paste("--agent-quota"), "sessions", "500")
}
