//go:build unix

package inbox

import (
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// shell gives each command time to outlast a restart of the mesh.
func (f *fleet) shell() rig.Shell { return f.Shell().Args("--timeout", "30s") }

func (f *fleet) listen(agent wire.Agent, args ...string) *rig.Process {
	f.T.Helper()
	return rig.Muster(f.T, append([]string{"inbox", "listen", "--server", f.URL, "--agent", string(agent)}, args...)...)
}
